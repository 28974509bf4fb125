//! SIGINT, SIGTERM and SIGHUP as facts to ask about: the first ends the run in good order, and a
//! second skips the grace.

use std::cell::Cell;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::time::{Duration, Instant};

use crate::{echo, pipe, signals};

/// How long a wait of [sheltered] work may take in all, once the second signal has come.
const SHELTERED_WAIT: Duration = Duration::from_secs(2);

static FIRST: AtomicU8 = AtomicU8::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);
/// One pipe for the first signal and one for the second. Neither is ever read, so each stays
/// readable from then on, for every thread that waits.
static SIGNAL_PIPES: OnceLock<Vec<(PipeReader, PipeWriter)>> = OnceLock::new();

thread_local! {
    static IS_SHELTERED: Cell<bool> = const { Cell::new(false) };
}

/// Starts listening. Call it on the main thread, before other threads start.
pub fn install() {
    SIGNAL_PIPES.get_or_init(|| {
        signals::stop_ignoring(libc::SIGCHLD);
        let pipes = (0..2).map_while(|_| io::pipe().ok()).collect();
        for number in signals::ENDING {
            let under_nohup = number == libc::SIGHUP && signals::is_ignored(number);
            if !under_nohup {
                listen_for(number);
            }
        }
        pipes
    });
    signals::unblock_all();
}

#[expect(unsafe_code, reason = "a signal handler")]
fn listen_for(number: i32) {
    let handler = move |info: &libc::siginfo_t| {
        // SAFETY: for these signals the field holds the sender, which is 0 for the kernel.
        let sender = unsafe { info.si_pid() };
        if !echo::is_echo(number, sender) {
            record(number);
        }
    };
    // SAFETY: the handler only uses atomics, the clock, `getppid` and `write`, as a handler may.
    unsafe { signal_hook_registry::register_sigaction(number, handler) }
        .expect("these signals can be handled");
}

fn record(number: i32) {
    let _ = FIRST.compare_exchange(0, u8::try_from(number).unwrap_or(u8::MAX), SeqCst, SeqCst);
    let earlier = COUNT.fetch_add(1, SeqCst);
    if let Some((_, writer)) = SIGNAL_PIPES.get().and_then(|pipes| pipes.get(earlier)) {
        let _ = rustix::io::write(writer, b"!");
    }
}

/// The first signal received.
pub fn signal() -> Option<u8> {
    Some(FIRST.load(SeqCst)).filter(|number| *number != 0)
}

/// Whether a second signal came.
pub fn hurried() -> bool {
    COUNT.load(SeqCst) > 1
}

/// Sleeps, unless a signal has come or comes meanwhile. Returns whether one has.
pub fn sleep(duration: Duration) -> bool {
    let deadline = Instant::now().checked_add(duration);
    let left = || deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
    while signal().is_none() && !left().is_zero() {
        pipe::await_readable(signal_pipe(0).as_slice(), Some(left()));
    }
    signal().is_some()
}

/// Does brief work whose waits on a pipe outlast the first signal, and the second by a moment.
pub fn sheltered<T>(work: impl FnOnce() -> T) -> T {
    let was = IS_SHELTERED.replace(true);
    let done = work();
    IS_SHELTERED.set(was);
    done
}

fn signal_pipe(index: usize) -> Option<BorrowedFd<'static>> {
    Some(SIGNAL_PIPES.get()?.get(index)?.0.as_fd())
}

/// Watches for the next signal. Work that begins after the first, such as a teardown, is thus
/// abandoned only by the second.
#[derive(Clone, Copy)]
pub(super) struct Watch {
    earlier: usize,
    sheltered_since: Option<Instant>,
}

impl Watch {
    pub fn begin() -> Self {
        let sheltered_since = IS_SHELTERED.get().then(Instant::now);
        let earlier = usize::from(sheltered_since.is_some() || COUNT.load(SeqCst) > 0);
        Self { earlier, sheltered_since }
    }

    pub fn fired(self) -> bool {
        COUNT.load(SeqCst) > self.earlier
            && self.sheltered_since.is_none_or(|it| it.elapsed() > SHELTERED_WAIT)
    }

    /// Readable once it has fired. Sheltered work has none, and has to ask.
    pub fn signal_pipe(self) -> Option<BorrowedFd<'static>> {
        signal_pipe(self.earlier).filter(|_| self.sheltered_since.is_none())
    }
}
