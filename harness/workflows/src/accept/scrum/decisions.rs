//! The log of decisions. It is only ever appended to.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::json;
use uat_lang::source::{Diagnostic, Diagnostics, Node};
use uat_record::Verdict;
use uat_text::{show_duration, write_atomically};

use super::{Json, LOCKS, Scrum, digits_after, list, text};

const DECISIONS: &str = ".scrum/po/decisions.json";
const LOCK: &str = "decisions.json.lock.d";
const LOCK_PATIENCE: Duration = Duration::from_secs(10);

const REQUIRED_KEYS: [&str; 5] = ["id", "timestamp", "kind", "decision", "rationale"];
const OPTIONAL_KEYS: [&str; 7] = [
    "sprint_id",
    "pbi_id",
    "request",
    "evidence",
    "assumption",
    "audit_identity",
    "audit_severity",
];

#[derive(Debug)]
pub struct Decision {
    /// The backlog item whose criterion this is about; nothing for a story.
    pub item: Option<String>,
    /// Never a skip.
    pub verdict: Verdict,
    pub rationale: String,
    /// The transcript's path and anchor.
    pub evidence: String,
}

impl Decision {
    pub(super) fn kind(&self) -> &'static str {
        if self.item.is_some() { "demo_acceptance" } else { "uat_item" }
    }
}

/// Why the decisions, or the later ones, are not in the log.
#[derive(Debug)]
pub struct Unrecorded {
    /// The ids of those that are.
    pub recorded: Vec<String>,
    pub cause: String,
}

impl Scrum {
    /// Refuses a log that cannot be appended to, and warns of one that maul-team may refuse.
    pub fn check_decisions(&self, found: &mut Diagnostics) {
        let Some(file) = found.keep(Json::read(&self.root, DECISIONS)).flatten() else { return };
        let records = found.keep(records(&file)).unwrap_or_default();
        let is_known = |key: &str| REQUIRED_KEYS.contains(&key) || OPTIONAL_KEYS.contains(&key);
        let mut entries = records.iter().flat_map(|(record, _)| record.entries());
        if let Some((key, value)) = entries.find(|(key, _)| !is_known(key)) {
            let message = format!("maul-team may refuse this file for its key `{}`", key.value);
            found.push(Diagnostic::warning(message).at(&file.at(value)));
        }
    }

    /// Appends the decisions, through the team's script if it has one. Gives their ids.
    pub fn record(&self, decisions: &[Decision]) -> Result<Vec<String>, Unrecorded> {
        let none = |cause| Unrecorded { recorded: Vec::new(), cause };
        let locks = self.root.join(LOCKS);
        fs::create_dir_all(&locks).map_err(|it| none(format!("cannot create {LOCKS}: {it}")))?;
        if let Some(script) = self.script() {
            return self.record_through(&script, decisions);
        }
        let _lock = Lock::take(locks.join(LOCK)).map_err(none)?;
        self.append(decisions).map_err(none)
    }

    /// Puts the new records behind the last one, leaving the text of the others as it is.
    fn append(&self, decisions: &[Decision]) -> Result<Vec<String>, String> {
        let unreadable = |found: Diagnostics| {
            let causes: Vec<_> = found.into_sorted().into_iter().map(|it| it.message).collect();
            format!("{DECISIONS} was spoiled during the run: {}", causes.join("; "))
        };
        let file = Json::read(&self.root, DECISIONS).map_err(unreadable)?;
        let (head, tail, earlier) = match &file {
            Some(file) => {
                let earlier = records(file).map_err(|it| unreadable(it.into()))?;
                let end = file.tree.get("decisions").map_or(1, |it| it.span.end as usize);
                let (head, tail) = file.source.text.split_at(end - "]".len());
                (head.trim_end(), tail, earlier)
            }
            None => ("{\n  \"decisions\": [", "]\n}\n", Vec::new()),
        };
        let highest = earlier.iter().map(|(_, number)| u128::from(*number)).max().unwrap_or(0);
        let ids: Vec<_> =
            (highest + 1..).take(decisions.len()).map(|it| format!("dec-{it:04}")).collect();
        let records: Vec<_> = ids.iter().zip(decisions).map(|(id, it)| self.json(id, it)).collect();
        let comma = if earlier.is_empty() || records.is_empty() { "" } else { "," };
        let text = format!("{head}{comma}\n    {}\n  {tail}", records.join(",\n    "));
        replace(&self.root.join(DECISIONS), &text)
            .map_err(|error| format!("cannot write {DECISIONS}: {error}"))?;
        Ok(ids)
    }

    fn json(&self, id: &str, decision: &Decision) -> String {
        let record = json!({
            "id": id,
            "timestamp": format!("{:.0}", jiff::Timestamp::now()),
            "kind": decision.kind(),
            "decision": decision.verdict,
            "rationale": decision.rationale,
            "sprint_id": self.sprint.0,
            "pbi_id": decision.item,
            "evidence": [decision.evidence],
            "assumption": false,
        });
        format!("{record:#}").replace('\n', "\n    ")
    }
}

/// Each record, with the number in its id.
fn records(file: &Json) -> Result<Vec<(&Node, u64)>, Diagnostic> {
    let corrupt = |node, cause: &str| {
        file.error(node, format!("{DECISIONS} is corrupt: {cause}"))
            .help("mend it, or restore it from version control; uat has not touched it")
    };
    let nodes = list(&file.tree, "decisions")
        .ok_or_else(|| corrupt(&file.tree, "it has no list of `decisions`"))?;
    let numbered = |node| {
        if let Some(key) = REQUIRED_KEYS.iter().find(|key| text(node, key).is_none()) {
            return Err(corrupt(node, &format!("this record has no text for `{key}`")));
        }
        let digits = text(node, "id").and_then(|id| digits_after("dec-", id));
        let number = digits.filter(|it| it.len() >= 4).and_then(|it| it.parse().ok());
        let wrong = || corrupt(node.get("id").unwrap_or(node), "this id is not like dec-0001");
        Ok((node, number.ok_or_else(wrong)?))
    };
    nodes.iter().map(numbered).collect()
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions = path.metadata().map(|it| it.permissions());
    write_atomically(&path, |out: &mut dyn Write| out.write_all(text.as_bytes()))?;
    // The records are in place, whatever becomes of these two.
    let _ = permissions.and_then(|it| fs::set_permissions(&path, it));
    let _ = fs::File::open(&path).and_then(|file| file.sync_all());
    Ok(())
}

/// maul-team's lock: a folder that exists while somebody writes.
struct Lock(PathBuf);

impl Lock {
    fn take(path: PathBuf) -> Result<Self, String> {
        let began = Instant::now();
        loop {
            match fs::create_dir(&path) {
                Ok(()) => return Ok(Self(path)),
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(format!("cannot create {LOCKS}/{LOCK}: {error}"));
                }
                Err(_) if began.elapsed() > LOCK_PATIENCE => {
                    return Err(format!(
                        "{LOCKS}/{LOCK} stayed locked for {}; if nothing is writing, remove that folder",
                        show_duration(LOCK_PATIENCE)
                    ));
                }
                Err(_) => std::thread::sleep(Duration::from_millis(fastrand::u64(5..40))),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
