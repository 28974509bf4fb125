//! Signal dispositions and masks, which a process inherits from whoever started it.
#![expect(unsafe_code, reason = "the standard library has no calls for these")]

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ptr;

/// The signals that ask a process to end.
pub const ENDING: [c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

pub fn is_ignored(signal: c_int) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: a null action only queries, and all zeroes are a valid `sigaction`.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

pub fn stop_ignoring(signal: c_int) {
    if is_ignored(signal) {
        // SAFETY: the default disposition runs no code of ours, and replaces no handler.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

/// Unblocks every signal for this thread, and the threads and processes that it goes on to start.
pub fn unblock_all() {
    let mut none = MaybeUninit::<libc::sigset_t>::uninit();
    // SAFETY: `sigemptyset` initialises the set before it is read.
    unsafe {
        libc::sigemptyset(none.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, none.as_ptr(), ptr::null_mut());
    }
}
