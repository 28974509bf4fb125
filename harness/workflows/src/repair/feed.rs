//! Turns an agent's output into lines for a person: JSON events become activities, and the rest
//! passes through.

use serde_json::Value;
use uat_lang::check::Masker;
use uat_text::text;

const WIDTH: usize = 200;
/// A line that grows past this is dropped: any part of it might end within a secret.
const LINE_BYTES: usize = 16 << 20;

/// The arguments that best say what a tool call is about.
const TELLING: [&str; 9] = [
    "command",
    "file_path",
    "filePath",
    "path",
    "url",
    "pattern",
    "query",
    "description",
    "element",
];

/// Cuts a stream into lines.
#[derive(Default)]
pub struct Lines {
    pending: Vec<u8>,
    overlong: bool,
}

impl Lines {
    pub fn push(&mut self, bytes: &[u8], each: &mut dyn FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.overlong |= self.pending.len() > LINE_BYTES;
            if !self.overlong {
                self.pending.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.finish(each);
            }
        }
    }

    pub fn finish(&mut self, each: &mut dyn FnMut(&str)) {
        let Self { pending, overlong } = std::mem::take(self);
        if overlong {
            each("(a line too long to show)");
        } else if !pending.is_empty() {
            each(String::from_utf8_lossy(&pending).trim_end_matches(['\n', '\r']));
        }
    }
}

/// What to show for one line of output, masked.
pub fn describe(line: &str, masker: &Masker) -> Vec<String> {
    match serde_json::from_str::<Value>(line) {
        Ok(event) if event["type"].is_string() => {
            let shorten = |it: &String| text::head(&text::one_line(&masker.mask(it)), WIDTH).into();
            activities(&event).iter().filter(|it| !it.trim().is_empty()).map(shorten).collect()
        }
        _ => vec![masker.mask(&text::clean(line)).into_owned()],
    }
}

/// Knows the events of Claude Code, Codex and Gemini CLI, and takes the text of any other.
fn activities(event: &Value) -> Vec<String> {
    let first = |value: &Value, keys: &[&str]| {
        keys.iter().find_map(|key| value[key].as_str()).unwrap_or_default().to_owned()
    };
    let all = |list: &Value, each: &dyn Fn(&Value) -> Vec<String>| {
        list.as_array().into_iter().flatten().flat_map(each).collect()
    };
    vec![match event["type"].as_str().unwrap_or_default() {
        "assistant" => return all(&event["message"]["content"], &activities),
        "item.completed" => return activities(&event["item"]),
        "file_change" => {
            return all(&event["changes"], &|it| vec![format!("Edit: {}", first(it, &TELLING))]);
        }
        "command_execution" => format!("Run: {}", first(event, &TELLING)),
        "tool_use" | "mcp_tool_call" => {
            let arguments =
                ["input", "parameters", "arguments"].map(|key| first(&event[key], &TELLING));
            format!("{}: {}", first(event, &["name", "tool_name", "tool"]), arguments.concat())
        }
        "error" | "turn.failed" => {
            format!("Error: {}{}", first(event, &["message"]), first(&event["error"], &["message"]))
        }
        "result" if event["is_error"] == true => {
            format!("Error: {}", first(event, &["result", "subtype"]))
        }
        "result" | "turn.completed" => "Done".to_owned(),
        "user" | "tool_result" | "reasoning" => return Vec::new(),
        _ if event["role"] == "user" => return Vec::new(),
        _ => first(event, &["text", "content", "message"]),
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_events_of_the_common_agents_become_activities() {
        let lines = [
            r#"{"type":"system","subtype":"init"}"#,
            r#"{"type":"assistant","message":{"content":[{"type":"text","text":"Looking\nround"},{"type":"tool_use","name":"Read","input":{"file_path":"a.py"}}]}}"#,
            r#"{"type":"item.completed","item":{"type":"command_execution","command":"ls"}}"#,
            r#"{"type":"item.completed","item":{"type":"file_change","changes":[{"path":"b.py"}]}}"#,
            r#"{"type":"message","role":"user","content":"the prompt"}"#,
            r#"{"type":"tool_use","tool_name":"write_file","parameters":{"file_path":"c.py"}}"#,
            r#"{"type":"turn.failed","error":{"message":"no quota"}}"#,
            r#"{"total": 3}"#,
        ];
        let shown: Vec<_> = lines.iter().flat_map(|it| describe(it, &Masker::default())).collect();
        let expected = [
            "Looking round",
            "Read: a.py",
            "Run: ls",
            "Edit: b.py",
            "write_file: c.py",
            "Error: no quota",
            lines[7],
        ];
        assert_eq!(shown, expected);
    }

    #[test]
    fn a_line_is_whole_however_it_arrives() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        let mut keep = |line: &str| seen.push(line.to_owned());
        lines.push(b"one\r\ntw", &mut keep);
        lines.push(b"o\nthree", &mut keep);
        lines.finish(&mut keep);
        assert_eq!(seen, ["one", "two", "three"]);
    }
}
