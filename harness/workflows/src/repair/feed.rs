//! Turns an agent's output into lines for a person: JSON events become activities, and the rest
//! passes through.

use serde_json::Value;
use uat_lang::check::Masker;
use uat_text::text;

const WIDTH: usize = 200;
/// How much speech is held. Only its first line's worth is shown, so the rest can go.
const HELD_BYTES: usize = 1 << 20;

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

enum Activity {
    /// What the agent says. It may go on in the next event, even in the middle of a secret.
    Speech(String),
    Tool(String),
    /// An error that the turn may outlive.
    Trouble(String),
    /// The end of the turn, with its error.
    End(Option<String>),
}

/// The output of one turn. All that it gives is masked.
pub struct Feed<'a> {
    masker: &'a Masker,
    /// What has been said, and not shown yet.
    speech: Vec<String>,
    speech_bytes: usize,
    /// The speech came in chunks of one message.
    is_chunked: bool,
    pub used_a_tool: bool,
    /// The agent's own last word is that the turn failed.
    pub ended_in_error: bool,
    /// As in `$0.12` or `5400 tokens`, if the agent tells.
    pub cost: Option<String>,
}

impl<'a> Feed<'a> {
    pub fn new(masker: &'a Masker) -> Self {
        Self {
            masker,
            speech: Vec::new(),
            speech_bytes: 0,
            is_chunked: false,
            used_a_tool: false,
            ended_in_error: false,
            cost: None,
        }
    }

    /// What to show now, after one more line of output.
    pub fn push(&mut self, line: &str) -> Vec<String> {
        let event = match serde_json::from_str::<Value>(line) {
            Ok(event) if event["type"].is_string() => event,
            _ => return vec![self.masker.mask(&text::clean(line)).into_owned()],
        };
        let mut shown = Vec::new();
        for activity in activities(&event) {
            match activity {
                Activity::Speech(words) => self.hold(words, event["delta"] == true),
                Activity::Trouble(message) => shown.push(self.line(&format!("Error: {message}"))),
                Activity::Tool(call) => {
                    self.used_a_tool = true;
                    if !self.masker.may_end_within_a_secret(&self.speech.concat()) {
                        shown.extend(self.flush());
                    }
                    shown.push(self.line(&call));
                }
                Activity::End(error) => {
                    (self.ended_in_error, self.cost) = (error.is_some(), cost(&event));
                    shown.extend(self.flush());
                    shown
                        .push(self.line(&error.map_or("Done".into(), |it| format!("Error: {it}"))));
                }
            }
        }
        let no_secret_is_known = self.masker.longest() == 0;
        if no_secret_is_known && !self.is_chunked {
            shown.extend(self.flush());
        }
        shown
    }

    fn hold(&mut self, words: String, is_chunk: bool) {
        if !words.is_empty() && self.speech_bytes < HELD_BYTES {
            self.speech_bytes += words.len();
            self.is_chunked |= is_chunk;
            self.speech.push(words);
        }
    }

    /// The speech that is held: a line for each message, or one for all if a secret spans two.
    pub fn flush(&mut self) -> Vec<String> {
        let mut speech = std::mem::take(&mut self.speech);
        self.speech_bytes = 0;
        let (whole, apart) = (speech.concat(), speech.iter().map(|it| self.masker.mask(it)));
        if std::mem::take(&mut self.is_chunked)
            || self.masker.mask(&whole) != apart.collect::<String>()
        {
            speech = vec![whole];
        }
        speech.iter().filter(|it| !it.trim().is_empty()).map(|it| self.line(it)).collect()
    }

    fn line(&self, words: &str) -> String {
        text::head(&text::one_line(&self.masker.mask(words)), WIDTH).into()
    }
}

/// Knows the events of Claude Code, Codex and Gemini CLI, and takes the text of any other.
fn activities(event: &Value) -> Vec<Activity> {
    let first = |value: &Value, keys: &[&str]| {
        keys.iter().find_map(|key| value[key].as_str()).unwrap_or_default().to_owned()
    };
    let all = |list: &Value, each: &dyn Fn(&Value) -> Vec<Activity>| {
        list.as_array().into_iter().flatten().flat_map(each).collect()
    };
    let message = || first(event, &["message"]) + &first(&event["error"], &["message"]);
    vec![match event["type"].as_str().unwrap_or_default() {
        "assistant" => return all(&event["message"]["content"], &activities),
        "item.completed" => return activities(&event["item"]),
        "file_change" => {
            let edit = |it: &Value| vec![Activity::Tool(format!("Edit: {}", first(it, &TELLING)))];
            return all(&event["changes"], &edit);
        }
        "command_execution" => Activity::Tool(format!("Run: {}", first(event, &TELLING))),
        "tool_use" | "mcp_tool_call" => {
            let name = first(event, &["name", "tool_name", "tool"]);
            let arguments =
                ["input", "parameters", "arguments"].map(|key| first(&event[key], &TELLING));
            Activity::Tool(format!("{name}: {}", arguments.concat()))
        }
        "error" => Activity::Trouble(message()),
        "turn.failed" => Activity::End(Some(message())),
        "result" if event["status"] == "error" => Activity::End(Some(message())),
        "result" if event["is_error"] == true => {
            Activity::End(Some(first(event, &["result", "subtype"])))
        }
        "result" | "turn.completed" => Activity::End(None),
        "user" | "tool_result" | "reasoning" => return Vec::new(),
        _ if event["role"] == "user" => return Vec::new(),
        _ => Activity::Speech(first(event, &["text", "content", "message"])),
    }]
}

/// Claude Code's last event has a price. Those of Codex and Gemini CLI count tokens.
fn cost(event: &Value) -> Option<String> {
    if let Some(dollars) = event["total_cost_usd"].as_f64() {
        return Some(format!("${dollars:.2}"));
    }
    let usage = |key: &str| event["usage"][key].as_u64();
    let sum = || usage("input_tokens")?.checked_add(usage("output_tokens")?);
    event["stats"]["total_tokens"].as_u64().or_else(sum).map(|count| format!("{count} tokens"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(feed: &mut Feed<'_>, lines: &[impl ToString]) -> Vec<String> {
        let mut shown: Vec<_> = lines.iter().flat_map(|it| feed.push(&it.to_string())).collect();
        shown.extend(feed.flush());
        shown
    }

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
            r#"{"type":"result","status":"error","error":{"type":"Error","message":"bad key"}}"#,
            r#"{"type":"result","status":"success"}"#,
        ];
        let expected = [
            "Looking round",
            "Read: a.py",
            "Run: ls",
            "Edit: b.py",
            "write_file: c.py",
            "Error: no quota",
            lines[7],
            "Error: bad key",
            "Done",
        ];
        assert_eq!(shown(&mut Feed::new(&Masker::default()), &lines), expected);
    }

    #[test]
    fn a_secret_is_masked_wherever_two_events_split_it() {
        let (masker, words) = (Masker::default(), "It is hunter2-key.");
        masker.add("hunter2-key");
        for (delta, at) in [true, false].into_iter().flat_map(|it| (7..17).map(move |at| (it, at)))
        {
            let say = |content| json!({"type": "message", "content": content, "delta": delta});
            let events = [say(&words[..at]), json!({"type": "tool_result"}), say(&words[at..])];
            assert_eq!(shown(&mut Feed::new(&masker), &events), ["It is [REDACTED]."]);
        }
    }

    #[test]
    fn speech_that_may_end_within_a_secret_waits_until_after_a_tool_call() {
        let masker = Masker::default();
        masker.add("hunter2 a/key");
        let call = json!({"type": "tool_use", "name": "ls", "input": {"path": "."}});
        for (words, delta) in [("So hunter2 a/key.", true), ("So hunter2%20a%2Fkey.", false)] {
            let say = |content| json!({"type": "message", "content": content, "delta": delta});
            for at in 4..words.len() - 1 {
                let events = [say(&words[..at]), call.clone(), say(&words[at..]), call.clone()];
                let shown = shown(&mut Feed::new(&masker), &events);
                assert_eq!(shown, ["ls: .", "So [REDACTED].", "ls: ."], "{at} of {words}");
            }
        }
    }

    #[test]
    fn the_cost_is_a_price_or_a_count_of_tokens() {
        let usage = json!({"input_tokens": 30, "output_tokens": 12});
        assert_eq!(cost(&json!({"total_cost_usd": 0.1234, "usage": usage})).unwrap(), "$0.12");
        assert_eq!(cost(&json!({"usage": usage})).unwrap(), "42 tokens");
        assert_eq!(cost(&json!({"stats": {"total_tokens": 7}})).unwrap(), "7 tokens");
        assert_eq!(cost(&json!({})), None);
    }
}
