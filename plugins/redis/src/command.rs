//! One Redis command, of the sort that gets one reply.

use uat_plugin_api::Error;

/// Commands after which replies would no longer pair up with checks, or would change their form.
const UNPAIRED: [&str; 16] = [
    "CLIENT REPLY",
    "CLIENT TRACKING",
    "HELLO",
    "MONITOR",
    "PSUBSCRIBE",
    "PSYNC",
    "PUNSUBSCRIBE",
    "QUIT",
    "REPLCONF",
    "RESET",
    "SCRIPT DEBUG",
    "SSUBSCRIBE",
    "SUBSCRIBE",
    "SUNSUBSCRIBE",
    "SYNC",
    "UNSUBSCRIBE",
];

pub struct Command {
    /// The name and the arguments; never empty.
    pub words: Vec<Vec<u8>>,
}

impl Command {
    pub fn new(words: Vec<Vec<u8>>) -> Result<Self, Error> {
        if words.is_empty() {
            return Err(Error::invalid("give a Redis command as `text`, such as `GET key`"));
        }
        let command = Self { words };
        match UNPAIRED.iter().find(|name| command.is(name)) {
            Some(name) => Err(Error::invalid(format!(
                "{name} takes over the connection, and a check is one command with one reply; \
                 run redis-cli in a `command` check instead"
            ))),
            None => Ok(command),
        }
    }

    /// Whether this is `name`, given as `GET` or as `CONFIG GET`.
    pub fn is(&self, name: &str) -> bool {
        name.split(' ').enumerate().all(|(index, name)| {
            self.words.get(index).is_some_and(|word| word.eq_ignore_ascii_case(name.as_bytes()))
        })
    }

    pub fn is_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is(name))
    }

    /// The first `count` words, in capitals.
    pub fn name(&self, count: usize) -> String {
        let words = &self.words[..count.min(self.words.len())];
        String::from_utf8_lossy(&words.join(&b' ')).to_ascii_uppercase()
    }

    /// The password that an `AUTH` gives.
    pub fn password(&self) -> Option<String> {
        if !self.is("AUTH") {
            return None;
        }
        let password = self.words[1..].last()?;
        Some(String::from_utf8_lossy(password).into_owned())
    }
}
