//! Tells a second signal from the first one arriving twice.
//!
//! Ctrl-C goes to the whole process group. A parent that passes signals on, as `npx` does, then
//! sends its own copy, which must not skip the grace.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

/// How long a parent on a busy machine may take to pass a signal on.
const WINDOW: Duration = Duration::from_secs(1);

/// The last signal that counted. It is one word, since two threads may be in the handler at once.
static LAST: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
struct Arrival {
    signal: u8,
    from_parent: bool,
    /// Milliseconds since 1970, which 48 bits hold.
    at: u64,
}

impl Arrival {
    fn to_word(self) -> u64 {
        self.at << 16 | u64::from(self.from_parent) << 8 | u64::from(self.signal)
    }

    fn from_word(word: u64) -> Self {
        let [signal, from_parent, ..] = word.to_le_bytes();
        Self { signal, from_parent: from_parent == 1, at: word >> 16 }
    }

    /// The two copies may be handled in either order.
    fn echoes(self, earlier: Self) -> bool {
        self.signal == earlier.signal
            && self.from_parent != earlier.from_parent
            && Duration::from_millis(self.at.abs_diff(earlier.at)) < WINDOW
    }
}

/// Notes a signal, and returns whether it is a copy of the last. A signal handler may call this.
pub fn is_echo(signal: i32, sender: libc::pid_t) -> bool {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let arrival = Arrival {
        signal: u8::try_from(signal).unwrap_or(u8::MAX),
        from_parent: rustix::process::getppid().is_some_and(|it| it.as_raw_pid() == sender),
        at: now.as_secs() * 1000 + u64::from(now.subsec_millis()),
    };
    let counted = |last| (!arrival.echoes(Arrival::from_word(last))).then(|| arrival.to_word());
    LAST.fetch_update(SeqCst, SeqCst, counted).is_err()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CTRL_C: Arrival = Arrival { signal: 2, from_parent: false, at: 9_000_000_000 };
    const PASSED_ON: Arrival = Arrival { from_parent: true, at: CTRL_C.at + 5, ..CTRL_C };

    #[test]
    fn the_parents_copy_is_an_echo_in_either_order() {
        assert!(PASSED_ON.echoes(Arrival::from_word(CTRL_C.to_word())));
        assert!(CTRL_C.echoes(Arrival::from_word(PASSED_ON.to_word())));
    }

    #[test]
    fn a_repeat_another_signal_and_a_late_one_all_count() {
        assert!(!CTRL_C.echoes(CTRL_C));
        assert!(!PASSED_ON.echoes(PASSED_ON));
        assert!(!Arrival { signal: 15, ..PASSED_ON }.echoes(CTRL_C));
        assert!(!Arrival { at: CTRL_C.at + 1000, ..PASSED_ON }.echoes(CTRL_C));
    }
}
