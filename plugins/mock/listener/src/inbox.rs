//! What has arrived since a recipe or story began, and before that for a teardown.

use std::collections::VecDeque;

use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::value::{RawValue, to_raw_value};
use uat_plugin_api::{Error, Evidence, Observation};

/// The most of one request or message that is held in memory to be read.
pub const LARGEST_ARRIVAL: usize = 32 << 20;
/// Past this, only the keys are kept. It is half of the usual limit on an observation.
const CONTENT_BYTES: usize = 32 << 20;
/// Past either of these, nothing is kept.
const ARRIVALS: usize = 100_000;
const KEY_BYTES: usize = 16 << 20;

/// `K` is what a check selects by: a request's line, or a message's recipients.
pub struct Inbox<K> {
    /// Since the last reset.
    current: Batch<K>,
    /// Oldest first, and none that is empty. Together they are held to the limits of one.
    earlier: VecDeque<Batch<K>>,
    earlier_size: Size,
    /// The number of the newest batch that had to make room.
    forgotten: Option<u32>,
    /// The number of the oldest batch that checks see.
    shown_from: u32,
}

/// What arrived between two resets.
struct Batch<K> {
    /// That of the reset with which it began.
    number: u32,
    arrivals: Vec<(K, Result<Box<RawValue>, String>)>,
    key_bytes: usize,
    content_bytes: usize,
    /// Why something arrived of which not even the key is known.
    lost: Option<String>,
}

#[derive(Default)]
struct Size {
    arrivals: usize,
    key_bytes: usize,
    content_bytes: usize,
}

impl<K> Batch<K> {
    fn new(number: u32) -> Self {
        Self { number, arrivals: Vec::new(), key_bytes: 0, content_bytes: 0, lost: None }
    }

    /// A loss alone counts as one.
    fn count(&self) -> usize {
        self.arrivals.len().max(self.lost.is_some().into())
    }

    fn add(&mut self, key: K, key_bytes: usize, content: Result<impl Serialize, String>) {
        if self.arrivals.len() == ARRIVALS || self.key_bytes + key_bytes > KEY_BYTES {
            return self.lose(&format!("more arrived than the {} that fit", self.arrivals.len()));
        }
        self.key_bytes += key_bytes;
        let content = content.and_then(|content| {
            let json = to_raw_value(&content).map_err(|error| error.to_string())?;
            if self.content_bytes + json.get().len() > CONTENT_BYTES {
                return Err(format!("the limit of {} MiB in all was reached", CONTENT_BYTES >> 20));
            }
            self.content_bytes += json.get().len();
            Ok(json)
        });
        self.arrivals.push((key, content));
    }

    fn lose(&mut self, why: &str) {
        self.lost.get_or_insert_with(|| why.to_owned());
    }
}

impl<K> Default for Inbox<K> {
    fn default() -> Self {
        Self {
            current: Batch::new(0),
            earlier: VecDeque::new(),
            earlier_size: Size::default(),
            forgotten: None,
            shown_from: 0,
        }
    }
}

impl<K> Inbox<K> {
    /// Keeps an arrival, whose content is given or else the reason why it could not be read.
    pub fn add(&mut self, key: K, key_bytes: usize, content: Result<impl Serialize, String>) {
        self.current.add(key, key_bytes, content);
    }

    /// Notes that something arrived and is unknown. No check that would see it can be made.
    pub fn lose(&mut self, why: &str) {
        self.current.lose(why);
    }

    /// Puts what has arrived out of sight.
    pub fn reset(&mut self) {
        self.shown_from = self.current.number.saturating_add(1);
        let ended = std::mem::replace(&mut self.current, Batch::new(self.shown_from));
        if ended.count() == 0 {
            return;
        }
        let size = &mut self.earlier_size;
        size.arrivals += ended.count();
        size.key_bytes += ended.key_bytes;
        size.content_bytes += ended.content_bytes;
        self.earlier.push_back(ended);
        while (size.arrivals > ARRIVALS
            || size.key_bytes > KEY_BYTES
            || size.content_bytes > CONTENT_BYTES)
            && let Some(oldest) = self.earlier.pop_front()
        {
            size.arrivals -= oldest.count();
            size.key_bytes -= oldest.key_bytes;
            size.content_bytes -= oldest.content_bytes;
            self.forgotten = Some(oldest.number);
        }
    }

    /// Shows all that has arrived since the reset of this number, until the next.
    pub fn recall(&mut self, reset: u32) {
        self.shown_from = reset;
    }

    fn shown(&self) -> impl Iterator<Item = &Batch<K>> {
        let first = self.earlier.partition_point(|it| it.number < self.shown_from);
        self.earlier.range(first..).chain([&self.current])
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.shown().flat_map(|it| &it.arrivals).map(|(key, _)| key)
    }

    /// Observes `count`, and the selected arrivals under the name `list`. If the content of one was
    /// not kept, that list is marked as cut, so no expectation on it holds.
    pub fn observe(
        &self,
        list: &str,
        is_selected: impl Fn(&K) -> bool,
        mut evidence: Evidence,
    ) -> Result<Observation, Error> {
        if self.forgotten.is_some_and(|it| it >= self.shown_from) {
            return Err(Error::other(format!(
                "the {list} of earlier cases were too many to keep, so none can be judged here: check them in those cases"
            )));
        }
        if let Some(why) = self.shown().find_map(|it| it.lost.as_ref()) {
            let message = format!("some {list} were not recorded, so none can be judged: {why}");
            return Err(Error::other(message));
        }
        let arrivals = self.shown().flat_map(|it| &it.arrivals);
        let selected: Vec<_> = arrivals.filter(|(key, _)| is_selected(key)).collect();
        if let Some(why) = selected.iter().find_map(|(_, content)| content.as_ref().err()) {
            evidence.truncated.push(list.to_owned());
            evidence.notes.push(format!("some of the {list} were counted, but not kept: {why}"));
        }
        let kept = selected.iter().filter_map(|(_, content)| content.as_deref().ok()).collect();
        Ok(Observation::new(&Fields { count: selected.len(), list, kept })?.with(evidence))
    }
}

struct Fields<'a> {
    count: usize,
    list: &'a str,
    kept: Vec<&'a RawValue>,
}

impl Serialize for Fields<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry(self.list, &self.kept)?;
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn observe(inbox: &Inbox<u8>, key: u8) -> Result<Observation, Error> {
        inbox.observe("items", |it| *it == key, Evidence::new())
    }

    #[test]
    fn what_is_past_the_bound_on_content_is_counted_and_marks_its_list_as_cut() {
        let mut inbox = Inbox::default();
        inbox.add(1, 1, Ok("small"));
        inbox.add(2, 1, Ok("x".repeat(CONTENT_BYTES)));
        assert_eq!(observe(&inbox, 1).unwrap().evidence, Evidence::new());
        let cut = observe(&inbox, 2).unwrap();
        assert_eq!(cut.as_json(), r#"{"count":1,"items":[]}"#);
        assert_eq!(cut.evidence.truncated, ["items"]);
    }

    #[test]
    fn a_recall_shows_what_came_since_that_reset_until_the_next() {
        let mut inbox = Inbox::default();
        for content in ["start", "first", "second"] {
            inbox.add(1, 1, Ok(content));
            inbox.reset();
        }
        inbox.recall(1);
        assert_eq!(
            observe(&inbox, 1).unwrap().as_json(),
            r#"{"count":2,"items":["first","second"]}"#
        );
        inbox.reset();
        assert_eq!(observe(&inbox, 1).unwrap().json()["count"], 0);
    }

    #[test]
    fn a_recall_of_what_was_lost_or_has_made_room_cannot_be_observed() {
        let mut inbox = Inbox::default();
        for _ in 0..2 {
            inbox.add(1, KEY_BYTES, Ok(0));
            inbox.reset();
        }
        inbox.recall(0);
        assert!(observe(&inbox, 2).unwrap_err().message.contains("too many to keep"));
        inbox.recall(1);
        assert_eq!(observe(&inbox, 1).unwrap().json()["count"], 1);
        inbox.lose("noise");
        inbox.reset();
        inbox.recall(2);
        assert!(observe(&inbox, 2).unwrap_err().message.contains("noise"));
    }

    #[test]
    fn past_the_bound_on_arrivals_or_their_keys_nothing_can_be_observed() {
        for (fitting, key_bytes) in [(ARRIVALS, 1), (1, KEY_BYTES)] {
            let mut inbox = Inbox::default();
            (0..fitting).for_each(|_| inbox.add(1, key_bytes, Ok(0)));
            assert_eq!(observe(&inbox, 2).unwrap().json()["count"], 0);
            inbox.add(2, 1, Ok(0));
            assert!(observe(&inbox, 2).unwrap_err().message.contains("were not recorded"));
        }
    }
}
