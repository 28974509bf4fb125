//! A `uat` at a terminal, as a terminal emulator shows it.

use std::fs::File;
use std::io::Read;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

const ROWS: u16 = 20;
const COLUMNS: u16 = 70;

pub struct Terminal {
    child: Child,
    sent: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Terminal {
    pub fn start(mut command: Command) -> Self {
        let window = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        fcntl_setfd(&window, FdFlags::CLOEXEC).unwrap();
        grantpt(&window).and_then(|()| unlockpt(&window)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let name = ptsname(&window, Vec::new()).unwrap();
        let line = rustix::fs::open(name, flags, Mode::empty()).unwrap();
        let size = Winsize { ws_row: ROWS, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&line, size).unwrap();
        command.env("TERM", "xterm").stdout(line.try_clone().unwrap()).stderr(line);
        let (child, sent) = (command.spawn().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let (mut window, all) = (File::from(window), sent.clone());
        let reader = std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = window.read(&mut chunk) {
                all.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { child, sent, reader }
    }

    /// What is in the window and above it.
    pub fn text(&self) -> String {
        shown(&self.sent.lock().unwrap())
    }

    /// Waits for a run that passes. Gives the text that is left, and all that was ever sent.
    pub fn finish(mut self) -> (String, String) {
        let status = self.child.wait().unwrap();
        self.reader.join().unwrap();
        let sent = self.sent.lock().unwrap();
        assert!(status.success(), "{}", shown(&sent));
        (shown(&sent), String::from_utf8_lossy(&sent).into_owned())
    }
}

fn shown(sent: &[u8]) -> String {
    let [rows, columns] = [ROWS, COLUMNS].map(|it| it.try_into().unwrap());
    let mut emulator = vt100::Parser::new(rows, columns, 10_000);
    emulator.process(sent);
    let screen = emulator.screen_mut();
    screen.set_scrollback(usize::MAX);
    let mut lines = Vec::new();
    while screen.scrollback() > 0 {
        lines.extend(screen.rows(0, COLUMNS).take(1));
        screen.set_scrollback(screen.scrollback() - 1);
    }
    lines.extend(screen.rows(0, COLUMNS));
    lines.join("\n")
}
