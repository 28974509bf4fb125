//! Turns what a command wrote into an observation that fits the size limit.

use std::borrow::Cow;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use serde::Serialize;
use serde_json::value::RawValue;
use uat_plugin_api::{Error, Evidence, Observation};

use crate::capture::Captured;
use crate::json::Json;
use crate::junit::Results;

/// The names in [`Observed`].
pub const FIELDS: &[&str] = &[
    "exit_code",
    "signal",
    "stdout",
    "stderr",
    "json",
    "duration_ms",
    "passed",
    "failed",
    "skipped",
    "failures",
    "tests",
];

/// Room for the observation's keys and numbers.
const FRAME: usize = 128;

#[derive(Serialize)]
struct Observed<'a> {
    exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    signal: Option<i32>,
    stdout: &'a str,
    stderr: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<&'a RawValue>,
    duration_ms: u128,
    #[serde(flatten)]
    results: Option<Results>,
}

pub struct Output<'a> {
    stdout: Stream<'a>,
    stderr: Stream<'a>,
    json: Json<'a>,
}

impl<'a> Output<'a> {
    /// `json` comes first, since a part of it is of no use. The streams share what is left.
    pub fn within(limit: usize, stdout: &'a Captured, stderr: &'a Captured) -> Self {
        let mut room = limit.saturating_sub(FRAME);
        let json = if stdout.cut { Json::Cut } else { Json::read(&stdout.bytes, room) };
        room -= json.value().map_or(0, |json| json.get().len());

        let (mut stdout, mut stderr) = (Stream::new(stdout), Stream::new(stderr));
        let stderr_share = fitting(&stderr.text, room / 2).1;
        let stdout_size = stdout.shorten(room - stderr_share);
        stderr.shorten(room - stdout_size);
        Self { stdout, stderr, json }
    }

    /// Adds the output, and what could not be kept of it.
    pub fn describe(&self, evidence: &mut Evidence) {
        let (stdout, stderr) = (self.stdout.kept(), self.stderr.kept());
        let between = if stdout.is_empty() || stderr.is_empty() { "" } else { "\n" };
        evidence.output = Some([stdout, between, stderr].concat());
        for (name, stream) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if stream.cut {
                evidence.truncated.push(name.into());
            } else if matches!(stream.text, Cow::Owned(_)) {
                evidence
                    .notes
                    .push(format!("{name} is not UTF-8; U+FFFD stands for the bad bytes"));
            }
        }
        match &self.json {
            Json::Read { repeated: None, .. } => {}
            Json::Read { repeated: Some(key), .. } => evidence.notes.push(format!(
                "an object in the JSON has the key `{key}` more than once; the last value is judged"
            )),
            Json::Cut => evidence.truncated.push("json".into()),
            Json::Unread(why) => *evidence = std::mem::take(evidence).unread("json", why),
        }
    }

    pub fn observation(
        &self,
        status: ExitStatus,
        duration: Duration,
        results: Option<Results>,
    ) -> Result<Observation, Error> {
        Observation::new(&Observed {
            exit_code: status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)),
            signal: status.signal(),
            stdout: self.stdout.kept(),
            stderr: self.stderr.kept(),
            json: self.json.value(),
            duration_ms: duration.as_millis(),
            results,
        })
    }
}

struct Stream<'a> {
    text: Cow<'a, str>,
    length: usize,
    cut: bool,
}

impl<'a> Stream<'a> {
    fn new(captured: &'a Captured) -> Self {
        let bytes = captured.bytes.strip_suffix(b"\n").unwrap_or(&captured.bytes);
        let text = String::from_utf8_lossy(bytes);
        Self { length: text.len(), text, cut: captured.cut }
    }

    fn kept(&self) -> &str {
        &self.text[..self.length]
    }

    /// Cuts the text to `room` bytes of JSON, and says how many it takes at most.
    fn shorten(&mut self, room: usize) -> usize {
        let (length, size) = fitting(&self.text, room);
        if length < self.length {
            self.cut = true;
            // Half of a secret would not be masked, so the cut falls between words if it can.
            let near = self.text.floor_char_boundary(length.saturating_sub(4096));
            let space = self.text[near..length].rfind(char::is_whitespace);
            self.length = space.map_or(length, |space| near + space);
        }
        size
    }
}

/// The length of the longest start of `text` that takes at most `room` bytes as JSON, and at most
/// how many it takes.
fn fitting(text: &str, room: usize) -> (usize, usize) {
    let mut size = 0;
    for (index, byte) in text.bytes().enumerate() {
        let escaped = match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            0..0x20 => 6,
            _ => 1,
        };
        if size + escaped > room {
            return (text.floor_char_boundary(index), size);
        }
        size += escaped;
    }
    (text.len(), size)
}
