//! Reaches the server and starts a session, or ends one that has run out of time.

use std::io::{self, ErrorKind};
use std::net::ToSocketAddrs;
use std::time::{Duration, Instant};

use rustls::pki_types::ServerName;
use uat_plugin_api::Error;

use super::address::{Address, Place, TlsMode};
use super::session::Session;
use crate::net::Route;

/// How long killing may take. The harness waits only a little past a check's timeout.
const KILL_TIME: Duration = Duration::from_secs(2);
const KILL_POLL: Duration = Duration::from_millis(10);

pub fn connect(address: &Address, deadline: Instant) -> Result<Session, Error> {
    reach(address, deadline)?.map_err(|error| {
        Error::unavailable(format!("cannot connect to MySQL at {}: {error}", address.place))
    })
}

/// A refusal of the user or the database counts as ready: a later step may make them.
pub fn probe(address: &Address, deadline: Instant) -> Result<(), Error> {
    match reach(address, deadline)? {
        Err(error) if !is_final(&error) => {
            Err(Error::unavailable(format!("MySQL takes no query at {}: {error}", address.place)))
        }
        _ => Ok(()),
    }
}

/// Ends the session and its statement from a second one. Says whether the server was seen to stop.
pub fn kill(session: &Session, address: &Address) -> bool {
    let id = session.id;
    let kill = || {
        let mut killer = Session::open(&session.route, address, Instant::now() + KILL_TIME)?;
        // It is refused if the session has just ended, which the list then shows.
        let _ = killer.command(format!("kill connection {id}"));
        let listed = format!("select 1 from information_schema.processlist where id = {id}");
        while !killer.command(&listed)?.is_empty() {
            std::thread::sleep(KILL_POLL);
        }
        io::Result::Ok(())
    };
    kill().is_ok()
}

/// Whether a server was there and would not have us.
fn is_final(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::ConnectionAborted | ErrorKind::InvalidData | ErrorKind::Unsupported
    )
}

/// The outer error is a fault of the settings.
fn reach(address: &Address, deadline: Instant) -> Result<io::Result<Session>, Error> {
    let (host, port) = match &address.place {
        Place::Socket(path) => {
            return Ok(Session::open(&Route::Unix(path.clone()), address, deadline));
        }
        Place::Tcp(host, port) => (host, *port),
    };
    let peers = match (host.as_str(), port).to_socket_addrs() {
        Ok(peers) => peers,
        Err(error) => return Ok(Err(error)),
    };
    let mut outcome = Err(io::Error::other("the name has no address"));
    for peer in peers {
        let route = if address.mode == TlsMode::Disabled {
            Route::Tcp(peer)
        } else {
            let name = ServerName::try_from(host.clone()).unwrap_or(peer.ip().into());
            Route::Tls(peer, name, address.encryption.config()?)
        };
        outcome = Session::open(&route, address, deadline);
        if outcome.as_ref().err().is_none_or(is_final) {
            break;
        }
    }
    Ok(outcome)
}
