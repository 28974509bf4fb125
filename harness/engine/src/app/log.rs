//! What an app or a service prints. It is kept raw and in private, and masked on the way out,
//! since a secret may be learned after it was logged.

use std::io::{self, PipeWriter, Write};
use std::ops::Range;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use uat_lang::check::Masker;
use uat_process::{Follower, Sink};
use uat_text::write_atomically;

use super::spool::{Piece, Spool};

/// How much is kept of a log's start, and of its end.
const KEEP: u64 = 32 << 20;
/// How much is masked at a time.
const PIECE: u64 = 1 << 20;
/// How far from an end an excerpt looks for its lines.
const EXCERPT: u64 = 64 << 10;
/// Where an excerpt cuts a line, in characters.
const LINE: usize = 1000;
/// Opens each line from the harness.
const NOTE: &str = "[uat] ";

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("the pattern is valid"));

#[derive(Clone)]
pub struct Log {
    spool: Arc<Follower<Spool>>,
    inlet: Arc<PipeWriter>,
}

impl Log {
    pub fn new() -> io::Result<Self> {
        Self::keeping(KEEP)
    }

    fn keeping(keep: u64) -> io::Result<Self> {
        let spool = Spool::new(keep).map_err(|error| {
            let folder = std::env::temp_dir();
            let message = format!("cannot create a log file in {}: {error}", folder.display());
            io::Error::new(error.kind(), message)
        })?;
        let (outlet, inlet) = io::pipe()?;
        Ok(Self { spool: Follower::start(outlet, spool), inlet: Arc::new(inlet) })
    }

    /// A stream for a child to write to.
    pub(super) fn stdio(&self) -> io::Result<Stdio> {
        Ok(self.inlet.try_clone()?.into())
    }

    pub(super) fn append(&self, bytes: &[u8]) {
        self.spool.drained().accept(bytes);
    }

    /// Adds a line from the harness.
    pub fn note(&self, text: &str) {
        let mut spool = self.spool.drained();
        let lead = if spool.mid_line() { "\n" } else { "" };
        let text = text.replace('\n', &format!("\n{NOTE}"));
        spool.accept(format!("{lead}{NOTE}{text}\n").as_bytes());
    }

    /// The place that the log has reached, counting all that the app has written so far.
    pub fn mark(&self) -> u64 {
        self.spool.drained().len()
    }

    /// The lines between two marks. Of many, `each_end` from the start and as many from the end,
    /// with a line between them that says so: a stack trace names its error first or last.
    pub fn between(&self, from: u64, to: u64, each_end: usize, mask: &Masker) -> String {
        if to.saturating_sub(from) > 2 * EXCERPT {
            let mut first = self.lines(from..from + EXCERPT, mask);
            first.truncate(each_end);
            let last = self.last_lines(to, each_end, mask);
            return format!(
                "{}\n[uat] the middle of {} kB left out\n{last}",
                first.join("\n"),
                (to - from) / 1000
            );
        }
        let mut lines = self.lines(from..to, mask);
        let left_out = lines.len().saturating_sub(2 * each_end);
        if left_out > 1 {
            let sign = format!("[uat] {left_out} lines left out");
            lines.splice(each_end..each_end + left_out, [sign]);
        }
        lines.join("\n")
    }

    /// What the app itself has written since a mark, unmasked and without colours. Nothing if that
    /// is over `limit` bytes, or part of it is lost.
    pub fn written_since(&self, mark: u64, limit: usize) -> io::Result<Option<String>> {
        let (piece, is_whole) = {
            let mut spool = self.spool.drained();
            let wanted = mark..spool.len();
            let piece = spool.piece(wanted.clone(), limit as u64, 0)?;
            let is_whole = piece.span == wanted && spool.failure().is_none();
            (piece, is_whole)
        };
        Ok(is_whole.then(|| {
            let text = String::from_utf8_lossy(&piece.bytes);
            let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(NOTE));
            COLOUR.replace_all(&lines.collect::<String>(), "").into_owned()
        }))
    }

    pub fn tail(&self, max_lines: usize, mask: &Masker) -> String {
        self.last_lines(self.mark(), max_lines, mask)
    }

    fn last_lines(&self, to: u64, max_lines: usize, mask: &Masker) -> String {
        let lines = self.lines(to.saturating_sub(EXCERPT)..to, mask);
        lines[lines.len().saturating_sub(max_lines)..].join("\n")
    }

    fn lines(&self, range: Range<u64>, mask: &Masker) -> Vec<String> {
        let mut bytes = Vec::new();
        match self.copy(range, mask, &mut bytes) {
            Ok(()) => String::from_utf8_lossy(&bytes).trim_end().lines().map(cut).collect(),
            Err(error) => vec![format!("[uat] cannot read the log: {error}")],
        }
    }

    /// Writes the masked log, replacing an older file only once the new one is whole.
    pub fn save(&self, path: &Path, mask: &Masker) -> io::Result<()> {
        self.save_until(self.mark(), path, mask)
    }

    /// The same, up to a mark.
    pub fn save_until(&self, end: u64, path: &Path, mask: &Masker) -> io::Result<()> {
        write_atomically(path, |file| {
            self.copy(0..end, mask, file)?;
            if let Some(error) = self.spool.drained().failure() {
                writeln!(file, "\n[uat] the rest of this log could not be stored: {error}")?;
            }
            Ok(())
        })
    }

    fn copy(&self, mut range: Range<u64>, mask: &Masker, out: &mut dyn Write) -> io::Result<()> {
        let margin = 2 * mask.longest() as u64;
        while !range.is_empty() {
            let piece = self.spool.drained().piece(range.clone(), PIECE.max(margin), margin)?;
            if piece.span.start > range.start {
                writeln!(out, "\n[uat] {} bytes left out", piece.span.start - range.start)?;
            }
            write_masked(&piece, mask, out)?;
            range.start = piece.span.end;
        }
        Ok(())
    }
}

/// Masks the body along with its surroundings, then takes away what those come to on their own. A
/// secret that straddles an edge of the body thus leaves a marker, and none of itself.
fn write_masked(piece: &Piece, mask: &Masker, out: &mut dyn Write) -> io::Result<()> {
    let whole = mask.mask_bytes(&piece.bytes);
    let before = mask.mask_bytes(&piece.bytes[..piece.body.start]);
    let after = mask.mask_bytes(&piece.bytes[piece.body.end..]);
    let same = |(one, other): &(&u8, &u8)| one == other;
    let rest = &whole[whole.iter().zip(before.iter()).take_while(same).count()..];
    let trailing = rest.iter().rev().zip(after.iter().rev()).take_while(same).count();
    out.write_all(&rest[..rest.len() - trailing])
}

fn cut(line: &str) -> String {
    match line.char_indices().nth(LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRET: &str = "QZXJKVWQ7731";

    fn masker() -> Masker {
        let mask = Masker::default();
        mask.add(SECRET);
        mask
    }

    fn saved(log: &Log, mask: &Masker) -> String {
        let folder = tempfile::tempdir().unwrap();
        log.save(&folder.path().join("app.log"), mask).unwrap();
        std::fs::read_to_string(folder.path().join("app.log")).unwrap()
    }

    #[track_caller]
    fn assert_nothing_of_the_secret(text: &str) {
        assert!(!text.contains(['Q', 'Z', 'X', 'J', 'K', 'V', 'W']), "{text}");
        assert!(!text.contains("731"), "{text}");
    }

    #[test]
    fn a_mark_counts_what_is_still_in_the_pipe() {
        let log = Log::new().unwrap();
        for round in 0..200 {
            let from = log.mark();
            writeln!(&*log.inlet, "line {round}").unwrap();
            assert_eq!(log.between(from, log.mark(), 5, &masker()), format!("line {round}"));
        }
    }

    #[test]
    fn a_note_starts_a_line_of_its_own() {
        let log = Log::new().unwrap();
        log.append(b"one\ntwo\nthr\xffee");
        log.note("stopped");
        assert_eq!(log.tail(3, &masker()), "two\nthr\u{fffd}ee\n[uat] stopped");
    }

    #[test]
    fn an_excerpt_keeps_both_ends_and_says_what_it_left_out() {
        let excerpt = |count: usize| {
            let log = Log::new().unwrap();
            log.append(b"earlier\n");
            let from = log.mark();
            (1..=count).for_each(|line| log.append(format!("{line}\n").as_bytes()));
            let to = log.mark();
            log.append(b"later\n");
            log.between(from, to, 2, &masker())
        };
        assert_eq!(excerpt(0), "");
        assert_eq!(excerpt(5), "1\n2\n3\n4\n5");
        assert_eq!(excerpt(6), "1\n2\n[uat] 2 lines left out\n5\n6");
        assert_eq!(excerpt(30_000), "1\n2\n[uat] the middle of 168 kB left out\n29999\n30000");
    }

    #[test]
    fn a_secret_cut_by_the_middle_of_an_excerpt_leaves_no_remnant() {
        for shift in 0..=SECRET.len() {
            let log = Log::new().unwrap();
            let edge = "\n".repeat(shift);
            log.append(format!("{edge}{}{edge}", format!("{SECRET}\n").repeat(11_000)).as_bytes());
            assert_nothing_of_the_secret(&log.between(0, log.mark(), usize::MAX / 2, &masker()));
        }
    }

    #[test]
    fn a_long_log_keeps_both_ends_and_counts_the_rest() {
        let log = Log::keeping(10).unwrap();
        log.append(b"0123456789abcdefghij");
        assert_eq!(saved(&log, &Masker::default()), "0123456789abcdefghij");
        log.append(b"klmnopqrstuvw");
        let expected = "0123456789\n[uat] 13 bytes left out\nnopqrstuvw";
        assert_eq!(saved(&log, &Masker::default()), expected);
    }

    #[test]
    fn a_secret_cut_by_a_mark_shows_on_neither_side() {
        let log = Log::new().unwrap();
        log.append(format!("key {SECRET} end").as_bytes());
        for mark in 5..16 {
            assert_eq!(log.between(0, mark, 5, &masker()), "key [REDACTED]");
            assert_eq!(log.between(mark, log.mark(), 5, &masker()), "[REDACTED] end");
        }
    }

    #[test]
    fn a_secret_across_two_pieces_is_masked() {
        let log = Log::new().unwrap();
        log.append(&vec![b'.'; usize::try_from(PIECE).unwrap() - 5]);
        log.append(format!("{SECRET} end").as_bytes());
        let text = saved(&log, &masker());
        assert!(text.ends_with("[REDACTED] end"));
        assert_nothing_of_the_secret(text.trim_start_matches('.'));
    }

    #[test]
    fn a_secret_cut_by_the_dropped_middle_leaves_no_remnant() {
        for shift in 0..=SECRET.len() {
            let log = Log::keeping(4096).unwrap();
            log.append(".".repeat(shift).as_bytes());
            log.append(format!("{SECRET} ").repeat(1000).as_bytes());
            log.append(".".repeat(shift).as_bytes());
            let text = saved(&log, &masker());
            assert!(text.contains("bytes left out") && text.contains("[REDACTED]"));
            assert_nothing_of_the_secret(&text);
        }
    }
}
