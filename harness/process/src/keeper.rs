//! The keeper process: starts one child, adopts its orphans, and ends them all when told to or when
//! `uat` is gone.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::fd::{AsFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::io::{Errno, FdFlags};
use rustix::process::{Pid, Signal, WaitOptions};

use crate::pipe::{await_readable, is_transient};
use crate::protocol::{
    self, ChildSpec, KEEPER_ARGUMENT, KILL, REPORT, STOP, SpawnRefusal, Swept, TreeStatus,
};
use crate::{Cleanup, Ending, own_exe, platform, signals, tree};

/// How often to look for what no signal announces, such as a newly adopted orphan.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Acts as a keeper, if that is what this process was started as.
pub fn keeper_main() -> Option<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != KEEPER_ARGUMENT {
        return None;
    }
    let fd = args.next()?.to_str()?.parse().ok()?;
    Some(if keep(fd).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn keep(fd: RawFd) -> io::Result<()> {
    let control = inherited_socket(fd)?;
    let spec: ChildSpec = protocol::receive(&mut BufReader::new(&control))?;
    match Keeper::start(control.try_clone()?, spec) {
        Ok(keeper) => {
            // If `uat` has died meanwhile, the keeper finds out when it next listens.
            let _ = protocol::send(&control, &None::<SpawnRefusal>);
            keeper.run();
            Ok(())
        }
        Err(refusal) => {
            protocol::send(&control, &Some(refusal))?;
            protocol::send(
                &control,
                &TreeStatus { over: Some(Swept::default()), ..TreeStatus::default() },
            )
        }
    }
}

#[expect(unsafe_code, reason = "an inherited descriptor is known only by its number")]
fn inherited_socket(fd: RawFd) -> io::Result<UnixStream> {
    // SAFETY: asking for a descriptor's flags is harmless, whatever the number.
    if fd <= libc::STDERR_FILENO || unsafe { libc::fcntl(fd, libc::F_GETFD) } < 0 {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: it is open, and nothing in this process has opened or claimed a descriptor yet.
    let socket = unsafe { UnixStream::from_raw_fd(fd) };
    rustix::io::fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
    Ok(socket)
}

/// Why the tree is to end, from the least urgent to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// The keeper itself was signalled.
    Signalled,
    /// `uat` is gone.
    Abandoned,
    Stop,
    Kill,
}

struct Keeper {
    spec: ChildSpec,
    control: UnixStream,
    connected: bool,
    /// Readable after any signal that we handle.
    signal_socket: UnixStream,
    signalled: Arc<AtomicBool>,
    cause: Option<Cause>,
    leader: Pid,
    /// The running `if_abandoned` line.
    cleanup: Option<Pid>,
    childless: bool,
    asked: usize,
    status: TreeStatus,
}

impl Keeper {
    fn start(control: UnixStream, spec: ChildSpec) -> Result<Self, SpawnRefusal> {
        let refuse = |what: String| {
            move |error: io::Error| SpawnRefusal {
                errno: error.raw_os_error(),
                message: format!("cannot {what}: {error}"),
            }
        };
        let signalled = Arc::new(AtomicBool::new(false));
        let (signal_socket, null) =
            prepare(&signalled).map_err(refuse("set up a keeper".to_owned()))?;
        if let Some(dir) = &spec.dir {
            std::env::set_current_dir(dir).map_err(refuse(format!("enter {}", dir.display())))?;
        }
        let program = spec.argv.first().cloned().unwrap_or_default();
        let leader = launch(&spec, &program, spec.argv.get(1..).unwrap_or_default())
            .map_err(refuse(format!("run `{}`", program.display())))?;
        // With no copy of the child's pipes here, its death shows as end-of-file.
        let _ = rustix::stdio::dup2_stdin(&null);
        let _ = rustix::stdio::dup2_stdout(&null);
        let _ = rustix::stdio::dup2_stderr(&null);
        Ok(Self {
            spec,
            control,
            connected: true,
            signal_socket,
            signalled,
            cause: None,
            leader,
            cleanup: None,
            childless: false,
            asked: 0,
            status: TreeStatus::default(),
        })
    }

    fn run(mut self) {
        // What the `if_abandoned` line stops may outlive the tree, so then we wait for an order.
        while self.cause.is_none()
            && (self.status.over.is_none() || self.spec.if_abandoned.is_some())
        {
            let unwatched = self.childless && self.status.over.is_none();
            self.attend(unwatched.then_some(POLL_INTERVAL));
        }
        if self.cause == Some(Cause::Abandoned) {
            self.run_if_abandoned();
        }
        if self.cause != Some(Cause::Kill) {
            self.terminate();
        }
        self.kill();
    }

    fn run_if_abandoned(&mut self) {
        let Some(Cleanup { argv, env, timeout }) = self.spec.if_abandoned.take() else { return };
        self.spec.env.extend(env.into_iter().map(|(name, value)| (name.into(), value.into())));
        let argv: Vec<OsString> = argv.into_iter().map(Into::into).collect();
        self.cleanup =
            argv.split_first().and_then(|(program, args)| launch(&self.spec, program, args).ok());
        self.status.over = None;
        let began = Instant::now();
        while self.cleanup.is_some() && began.elapsed() < timeout {
            self.attend(Some(POLL_INTERVAL));
        }
    }

    /// Sends SIGTERM, once to each process, and waits out the grace.
    fn terminate(&mut self) {
        // A suspended process acts on SIGTERM only once it is continued.
        const SIGNALS: &[Signal] = &[Signal::TERM, Signal::CONT];
        if self.status.over.is_some() {
            return;
        }
        let began = Instant::now();
        let mut told: HashSet<_> = self.signal_tree(SIGNALS).into_iter().collect();
        loop {
            let left = self.spec.grace.saturating_sub(began.elapsed());
            self.attend(Some(left.min(POLL_INTERVAL)));
            if self.status.over.is_some() || left.is_zero() || self.cause == Some(Cause::Kill) {
                return;
            }
            // A process born since is part of its parent's shutdown, until that parent is gone.
            for process in tree::members(std::process::id()) {
                if process.parent == std::process::id() && told.insert(process.pid) {
                    platform::signal(&process, SIGNALS);
                }
            }
        }
    }

    /// Sends SIGKILL until nothing is left.
    fn kill(&mut self) {
        let began = Instant::now();
        while self.status.over.is_none() {
            self.signal_tree(&[Signal::KILL]);
            self.await_event(Some(POLL_INTERVAL));
            let mut status = self.reap();
            if status.over.is_some() || began.elapsed() > tree::KILL_TIMEOUT {
                let survivors = tree::living(&tree::members(std::process::id()));
                status.over = Some(Swept { killed: true, survivors });
            }
            self.report(status);
        }
    }

    /// Signals every process of the tree, and returns their pids.
    fn signal_tree(&self, signals: &[Signal]) -> Vec<u32> {
        let members = tree::members(std::process::id());
        // A signal to the group also reaches a child that is being forked. The group's id is surely
        // ours only until the leader is reaped.
        let group = self.status.leader.is_none().then_some(self.leader);
        if let Some(group) = group {
            for signal in signals {
                let _ = rustix::process::kill_process_group(group, *signal);
            }
        }
        let group = group.map(|group| group.as_raw_pid().unsigned_abs());
        for process in members.iter().filter(|process| Some(process.group) != group) {
            platform::signal(process, signals);
        }
        members.iter().map(|process| process.pid).collect()
    }

    /// Waits for something to happen, and tells `uat` what became of the tree.
    fn attend(&mut self, timeout: Option<Duration>) {
        self.await_event(timeout);
        let status = self.reap();
        self.report(status);
    }

    fn await_event(&mut self, timeout: Option<Duration>) {
        let fds = [self.signal_socket.as_fd(), self.control.as_fd()];
        await_readable(&fds[..=usize::from(self.connected)], timeout);
        let mut bytes = [0; 256];
        let _ = self.signal_socket.read(&mut bytes);
        let order = rustix::net::recv(&self.control, &mut bytes, rustix::net::RecvFlags::DONTWAIT);
        let cause = match order.map_err(io::Error::from) {
            Err(error) if is_transient(&error) => None,
            Ok((0, _)) | Err(_) => {
                self.connected = false;
                Some(Cause::Abandoned)
            }
            Ok((count, _)) => bytes[..count].iter().filter_map(|order| self.obey(*order)).max(),
        };
        let signalled = self.signalled.load(Ordering::SeqCst).then_some(Cause::Signalled);
        self.cause = self.cause.max(cause).max(signalled);
    }

    fn obey(&mut self, order: u8) -> Option<Cause> {
        self.asked += usize::from(order == REPORT);
        match order {
            STOP => Some(Cause::Stop),
            KILL => Some(Cause::Kill),
            _ => None,
        }
    }

    /// Reaps every child that has ended, adopted ones too, and returns the new status.
    fn reap(&mut self) -> TreeStatus {
        let mut status = TreeStatus { asked: self.asked, ..self.status.clone() };
        self.childless = loop {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Ok(Some((pid, _))) if Some(pid) == self.cleanup => self.cleanup = None,
                Ok(Some((pid, how))) if pid == self.leader && status.leader.is_none() => {
                    let signal = how.terminating_signal().map(Ending::Signal);
                    status.leader = signal.or(how.exit_status().map(Ending::Code));
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => break false,
                Err(_) => break true,
            }
        };
        // Where orphans come to us, having no child proves that the tree is empty.
        if self.childless && tree::living(&tree::members(std::process::id())).is_empty() {
            status.over.get_or_insert_default();
        }
        status
    }

    fn report(&mut self, status: TreeStatus) {
        if status != self.status {
            let _ = protocol::send(&self.control, &status);
            self.status = status;
        }
    }
}

/// Makes this process a keeper. Returns a socket that each signal makes readable, and `/dev/null`.
fn prepare(signalled: &Arc<AtomicBool>) -> io::Result<(UnixStream, File)> {
    platform::become_keeper();
    // An ignored or blocked signal is inherited: the app would ignore SIGTERM without
    // having asked to. `Command` restores SIGPIPE for the child.
    (1..32).filter(|signal| *signal != libc::SIGPIPE).for_each(signals::stop_ignoring);
    let (signal_socket, writing_end) = UnixStream::pair()?;
    signal_socket.set_nonblocking(true)?;
    for signal in signals::ENDING {
        signal_hook::flag::register(signal, Arc::clone(signalled))?;
        signal_hook::low_level::pipe::register(signal, writing_end.try_clone()?)?;
    }
    signal_hook::low_level::pipe::register(libc::SIGCHLD, writing_end)?;
    signals::unblock_all();
    Ok((signal_socket, File::options().read(true).write(true).open("/dev/null")?))
}

/// Starts a child in a process group of its own, where its `kill 0` cannot reach the keeper.
fn launch(spec: &ChildSpec, program: &OsString, args: &[OsString]) -> io::Result<Pid> {
    let mut command = Command::new(program);
    if *program == own_exe() {
        command.arg0("uat");
    }
    if let Some((user, group)) = spec.user {
        command.uid(user).gid(group);
    }
    command.args(args).envs(spec.env.iter().cloned()).process_group(0);
    Ok(Pid::from_child(&command.spawn()?))
}
