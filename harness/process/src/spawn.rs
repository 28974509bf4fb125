//! Describes a child process, and starts it under a keeper.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::io::FdFlags;

use crate::link::Link;
use crate::protocol::{self, ChildSpec, KEEPER_ARGUMENT, SpawnRefusal};
use crate::tree::MARK_VARIABLE;
use crate::{Cleanup, Kept, own_exe, signals};

const SHELL: &str = "/bin/sh";

#[must_use]
pub struct Spawn {
    spec: ChildSpec,
    keeper: Command,
}

impl Spawn {
    /// A program and its arguments. All three standard streams start out as `/dev/null`.
    pub fn program(argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let mut keeper = Command::new(own_exe());
        keeper.arg0("uat").arg(KEEPER_ARGUMENT);
        keeper.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let spec = ChildSpec {
            argv: argv.into_iter().map(Into::into).collect(),
            dir: None,
            env: Vec::new(),
            user: None,
            grace: Duration::from_secs(5),
            if_abandoned: None,
        };
        Self { spec, keeper }
    }

    pub fn shell(line: &str) -> Self {
        Self::program([SHELL, "-c", line])
    }

    pub fn dir(mut self, dir: &Path) -> Self {
        self.spec.dir = Some(dir.into());
        self
    }

    /// Adds to the environment that `uat` has.
    pub fn envs(
        mut self,
        pairs: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        self.spec.env.extend(pairs.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Runs it with these ids of a user and a group, which only root can do. The keeper stays root.
    pub fn user(mut self, ids: Option<(u32, u32)>) -> Self {
        self.spec.user = ids;
        self
    }

    pub fn stdin(mut self, stdin: Stdio) -> Self {
        self.keeper.stdin(stdin);
        self
    }

    pub fn stdout(mut self, stdout: Stdio) -> Self {
        self.keeper.stdout(stdout);
        self
    }

    pub fn stderr(mut self, stderr: Stdio) -> Self {
        self.keeper.stderr(stderr);
        self
    }

    /// How long the tree has between SIGTERM and SIGKILL.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.spec.grace = grace;
        self
    }

    /// A program for the keeper to run, ahead of the signals, should `uat` die without stopping
    /// the child. It reaches what no signal does, such as a container.
    pub fn if_abandoned(mut self, cleanup: Cleanup) -> Self {
        self.spec.if_abandoned = Some(cleanup);
        self
    }

    pub fn start(mut self) -> io::Result<Kept> {
        let mark = format!("{:032x}", fastrand::u128(..));
        self.spec.env.push((MARK_VARIABLE.into(), mark.clone().into()));
        let (control, keepers_end) = UnixStream::pair()?;
        let mut reports = BufReader::new(control.try_clone()?);
        // While SIGCHLD is ignored, the kernel reaps children and frees their pids behind our back.
        signals::stop_ignoring(libc::SIGCHLD);
        let mut keeper = start_keeper(self.keeper, keepers_end).map_err(no_keeper)?;
        let answer = protocol::send(&control, &self.spec)
            .and_then(|()| protocol::receive::<Option<SpawnRefusal>>(&mut reports));
        // From here on, dropping it cleans up whatever did start.
        let kept = Kept {
            stdin: keeper.stdin.take(),
            stdout: keeper.stdout.take(),
            stderr: keeper.stderr.take(),
            link: Link::open(keeper, control, reports, mark, self.spec.grace),
        };
        match answer.map_err(no_keeper)? {
            None => Ok(kept),
            Some(SpawnRefusal { errno, message }) => {
                let kind = errno.map(|errno| io::Error::from_raw_os_error(errno).kind());
                Err(io::Error::new(kind.unwrap_or(io::ErrorKind::InvalidInput), message))
            }
        }
    }
}

/// Takes both by value, to close our copies of the keeper's socket and of the child's streams.
#[expect(clippy::needless_pass_by_value)]
fn start_keeper(mut command: Command, socket: UnixStream) -> io::Result<Child> {
    let fd = socket.as_raw_fd();
    command.arg(fd.to_string());
    // SAFETY: between fork and exec this makes two system calls and allocates nothing, and `socket`
    // stays open until the spawn has returned.
    #[expect(unsafe_code, reason = "only this one child may inherit the socket")]
    unsafe {
        command.pre_exec(move || {
            // A session of its own: out of reach of the terminal, and of signals to our group.
            rustix::process::setsid()?;
            Ok(rustix::io::fcntl_setfd(BorrowedFd::borrow_raw(fd), FdFlags::empty())?)
        });
    }
    command.spawn()
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn no_keeper(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot start a keeper process: {error}"))
}
