//! Reads a command's output as JSON.

use std::collections::HashSet;

use serde_json::value::RawValue;

/// Readers of JSON stop at 128 levels, and the messages around `json` take some of those.
const MAX_NESTING: usize = 120;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub enum Json<'a> {
    /// With the first key that an object has twice.
    Read { value: &'a RawValue, repeated: Option<String> },
    /// It is JSON, but too large or too odd to pass on.
    Cut,
    /// Why it is not JSON.
    Unread(String),
}

impl<'a> Json<'a> {
    /// Takes a value of up to `room` bytes.
    pub fn read(stdout: &'a [u8], room: usize) -> Self {
        let bytes = stdout.strip_prefix(BYTE_ORDER_MARK).unwrap_or(stdout);
        match serde_json::from_slice::<&RawValue>(bytes) {
            Ok(value) if value.get().len() <= room => Self::scan(value).unwrap_or(Self::Cut),
            Ok(_) => Self::Cut,
            Err(_) if bytes.trim_ascii().is_empty() => Self::Unread("stdout is empty".into()),
            Err(error) => Self::Unread(format!("stdout is not JSON: {error}")),
        }
    }

    pub fn value(&self) -> Option<&'a RawValue> {
        if let Self::Read { value, .. } = self { Some(value) } else { None }
    }

    /// Nothing unless well-formed JSON can also be read into values: it nests within the limit, and
    /// no string holds half a surrogate pair. Otherwise it would cost the check its observation.
    fn scan(value: &'a RawValue) -> Option<Self> {
        let mut rest = value.get();
        // The keys so far of each open array or object.
        let mut open: Vec<HashSet<String>> = Vec::new();
        let mut repeated = None;
        while let Some(at) = rest.find(['"', '[', '{', ']', '}']) {
            rest = &rest[at..];
            let mut length = 1;
            match rest.as_bytes()[0] {
                b'"' => {
                    let mut strings = serde_json::Deserializer::from_str(rest).into_iter();
                    let string: String = strings.next()?.ok()?;
                    length = strings.byte_offset();
                    if repeated.is_none() && rest[length..].trim_start().starts_with(':') {
                        repeated = open.last_mut()?.replace(string);
                    }
                }
                b'[' | b'{' if open.len() == MAX_NESTING => return None,
                b'[' | b'{' => open.push(HashSet::new()),
                _ => drop(open.pop()),
            }
            rest = &rest[length..];
        }
        Some(Self::Read { value, repeated })
    }
}
