//! Serves the tester's page on loopback, saves its answers, and checks each write.
//!
//! Each connection gets a thread, which talks to the [`PageApi`] and never waits for a verifier. The
//! calling thread owns the verifiers, and makes the checks that the API asks for.

mod api;
mod deaths;
mod http;
mod rivals;
mod run_checks;

use std::collections::{BTreeSet, HashMap};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use uat_process::interrupt;
use uat_record::Exit;

use self::api::PageApi;
use self::http::{Reply, Request};
use self::rivals::OpenRuns;
use self::run_checks::RunChecks;
use super::{LiveApp, LiveError, Sheet, Store};

/// How often a wait for work looks for a signal, and at the app.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Who may come in.
struct Access {
    port: u16,
    token: String,
}

/// Serves until a signal comes, even if the app dies: the tester has that to report. `announce` is
/// given the page's link.
pub fn serve(
    live: &mut LiveApp,
    (sheet, store): (&Arc<Sheet>, Store),
    listener: TcpListener,
    announce: impl FnOnce(&str),
    tell: fn(String),
) -> Result<Exit, LiveError> {
    live.lead_in(sheet)?;
    let address =
        listener.local_addr().map_err(|it| LiveError::new(Exit::Harness, it.to_string()))?;
    let access = Access { port: address.port(), token: uuid::Uuid::new_v4().simple().to_string() };
    let link = format!("http://{address}/{}/", access.token);
    let (sender, wanted) = mpsc::channel();
    let api = Arc::new(PageApi::new(sheet, store, live, sender, tell));
    let shared = Arc::new((access, api.clone()));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let shared = shared.clone();
            // A connection that is dropped or breaks is the page's to try again.
            let _ = thread::Builder::new().spawn(move || {
                let (access, api) = &*shared;
                http::exchange(&stream, |it| access.route(it, api).unwrap_or_else(|no| no))
            });
        }
    });
    announce(&link);

    let (mut watches, mut open_runs) = (HashMap::new(), OpenRuns::default());
    let (mut last_trouble, mut death) = (None, None);
    loop {
        let due: BTreeSet<String> =
            wanted.recv_timeout(POLL_INTERVAL).into_iter().chain(wanted.try_iter()).collect();
        let trouble = keep_in_touch(live, &api).err();
        if trouble != last_trouble {
            trouble.iter().cloned().for_each(tell);
            last_trouble = trouble;
        }
        if let Some(signal) = interrupt::signal() {
            return Ok(Exit::Signal(signal));
        }
        death = death.or_else(|| live.death());
        api.follow_app(death.clone().or_else(|| live.death_elsewhere()));
        for id in due {
            let Some(run) = api.run(&id) else { continue };
            let mut take_note = |live: &mut LiveApp| {
                let rivals = open_runs.rivals_of(&run, sheet, api.store.triage().ok().as_ref());
                for (run, activity) in open_runs.activities() {
                    live.presence().note(api.store.run_name(run), activity);
                }
                live.presence().set_writing(false);
                rivals
            };
            let rivals = take_note(live);
            let run_checks =
                watches.entry(id).or_insert_with(|| RunChecks::begin(live, &api, &run, rivals));
            let found = run_checks.catch_up(live, &api, &run, rivals);
            if !found.is_empty() && interrupt::signal().is_none() {
                api.publish(&run, found, || _ = take_note(live));
            }
        }
    }
}

/// Follows the other processes and keeps them told. The error says why that cannot be done.
fn keep_in_touch(live: &LiveApp, api: &PageApi) -> Result<(), String> {
    // `git clean` may have removed it.
    let root = &live.prepared.project.root;
    if std::fs::create_dir(root.join(".uat")).is_ok() {
        let _ = uat_engine::store::folder::keep_out_of_git(root);
    }
    api.set_unrecorded_failure(live.has_unrecorded_failure());
    let mut neighbours = live.hosts.neighbours();
    let watched = neighbours.watch();
    api.set_watched(neighbours.is_app_watched());
    watched.map_err(|error| {
        format!("Other `uat` processes cannot be seen, so each write is in doubt: {error}")
    })
}

impl Access {
    fn route(&self, mut request: Request, api: &PageApi) -> Result<Reply, Reply> {
        let action = self.admit(&request)?;
        if (request.method, action) == ("GET", "") {
            return Ok(Reply { status: 200, media_type: "text/html", body: api.page() });
        }
        let act = match (request.method, action) {
            ("POST", "save") => PageApi::save,
            ("POST", "check") => PageApi::check_again,
            ("POST", "confirm") => PageApi::confirm,
            _ => return Err(Reply::refusal(404, "there is nothing here")),
        };
        let body = act(api, request.body()?)?.to_string();
        Ok(Reply { status: 200, media_type: "application/json", body })
    }

    /// What follows the token in the path. The Host check keeps out a name that was pointed at
    /// this machine, and the Origin check any other page, the app under test included.
    fn admit<'a>(&self, request: &Request<'a>) -> Result<&'a str, Reply> {
        let host = request.header("host").unwrap_or_default();
        if ["127.0.0.1", "localhost"].iter().all(|name| host != format!("{name}:{}", self.port)) {
            return Err(Reply::refusal(403, "this page answers only at its own address"));
        }
        let own = |origin: &str| origin.strip_prefix("http://") == Some(host);
        if !request.header("origin").map_or(request.method == "GET", own) {
            return Err(Reply::refusal(403, "only the tester's page may send this"));
        }
        let path = request.path.split('?').next().and_then(|it| it.strip_prefix('/'));
        let (token, action) = path.and_then(|it| it.split_once('/')).unwrap_or_default();
        // Every byte is compared, so that the time taken tells nothing.
        let differences =
            token.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
        if token.len() != self.token.len() || differences != 0 {
            return Err(Reply::refusal(403, "open the whole link that `uat page serve` printed"));
        }
        Ok(action)
    }
}
