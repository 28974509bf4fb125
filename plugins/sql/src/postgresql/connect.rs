//! Tries the servers in turn until one gives a session.

use std::io::{self, ErrorKind};
use std::net::ToSocketAddrs;
use std::time::Instant;

use rustls::pki_types::ServerName;
use uat_plugin_api::Error;

use super::address::{Address, Endpoint, Host, Target, socket_path};
use super::session::{FIXED_SETTINGS, ISO, Session};
use super::sign_in::sign_in;
use super::wire::Wire;
use crate::net::Route;

pub fn connect(address: &Address, deadline: Instant) -> Result<Session, Error> {
    let mut causes = Vec::new();
    'servers: for &target in address.targets {
        for endpoint in &address.endpoints {
            let errors = match reach(address, endpoint, deadline)? {
                Ok(mut session) => match require(target, &mut session) {
                    Ok(()) => return Ok(session),
                    Err(error) => vec![error],
                },
                Err(errors) => errors,
            };
            for cause in errors.iter().map(|error| format!("{endpoint}: {error}")) {
                if !causes.contains(&cause) {
                    causes.push(cause);
                }
            }
            if errors.iter().any(is_final) {
                break 'servers;
            }
        }
    }
    Err(Error::unavailable(format!("cannot connect to PostgreSQL at {}", causes.join("; "))))
}

/// A refusal of the user or the database counts as ready: a later step may make them.
pub fn probe(address: &Address, deadline: Instant) -> Result<(), Error> {
    let mut causes = Vec::new();
    for endpoint in &address.endpoints {
        match reach(address, endpoint, deadline)? {
            Ok(mut session) => {
                return session.command("select 1").map(drop).map_err(Error::unavailable);
            }
            Err(errors) if errors.iter().any(is_final) => return Ok(()),
            Err(errors) => causes.extend(errors.last().map(|error| format!("{endpoint}: {error}"))),
        }
    }
    Err(Error::unavailable(format!("PostgreSQL takes no query at {}", causes.join("; "))))
}

/// Whether a server was there and would not have us. As in libpq, the next one is then not tried.
fn is_final(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::ConnectionAborted
            | ErrorKind::InvalidData
            | ErrorKind::Unsupported
            | ErrorKind::Other
    )
}

/// The outer error is a fault of the settings; the inner ones only rule out this endpoint.
fn reach(
    address: &Address,
    endpoint: &Endpoint,
    deadline: Instant,
) -> Result<Result<Session, Vec<io::Error>>, Error> {
    let mut routes = match routes(address, endpoint)? {
        Ok(routes) => routes.into_iter().peekable(),
        Err(error) => return Ok(Err(vec![error])),
    };
    let may_be_plain = address.tls.attempts().contains(&false);
    let mut errors = Vec::new();
    while let Some(route) = routes.next() {
        let limit = address.connect_timeout.and_then(|time| Instant::now().checked_add(time));
        let limit = limit.map_or(deadline, |limit| limit.min(deadline));
        // Where the server has no TLS, the same connection serves for the plain attempt.
        let plain_is_next = matches!(
            (&route, routes.peek()),
            (Route::Tls(peer, ..), Some(Route::Tcp(next))) if peer == next
        );
        let opened = Wire::open(route, plain_is_next, limit);
        if plain_is_next && opened.as_ref().is_ok_and(|wire| !wire.socket.is_encrypted()) {
            routes.next();
        }
        match opened.and_then(|wire| start(wire, address, endpoint, limit)) {
            Ok(mut wire) => {
                wire.socket.set_deadline(deadline);
                return Ok(Ok(Session::new(wire)));
            }
            Err(error) if error.kind() == ErrorKind::Unsupported && may_be_plain => {}
            Err(error) => errors.push(error),
        }
    }
    Ok(Err(errors))
}

/// The errors are as those of [`reach`].
fn routes(address: &Address, endpoint: &Endpoint) -> Result<io::Result<Vec<Route>>, Error> {
    let port = endpoint.port;
    let (host, peers) = match &endpoint.host {
        Host::Unix(folder) => return Ok(Ok(vec![Route::Unix(socket_path(folder, port))])),
        Host::Tcp(host, Some(ip)) => (host, vec![(*ip, port).into()]),
        Host::Tcp(host, None) => match (host.as_str(), port).to_socket_addrs() {
            Ok(peers) => (host, peers.collect()),
            Err(error) => return Ok(Err(error)),
        },
    };
    let mut routes = Vec::new();
    for peer in peers {
        for &encrypted in address.tls.attempts() {
            routes.push(if encrypted {
                let name = ServerName::try_from(host.clone());
                Route::Tls(peer, name.unwrap_or(peer.ip().into()), address.tls.config()?)
            } else {
                Route::Tcp(peer)
            });
        }
    }
    Ok(Ok(routes))
}

/// Starts a session that writes dates in the ISO form, and reads `01/02/2024` as psql would.
///
/// To ask for ISO at once would set aside the order of day and month that the database or the role
/// has, and a `SET` would not outlast `RESET ALL`. So a session with another form is started anew.
fn start(
    mut wire: Wire,
    address: &Address,
    endpoint: &Endpoint,
    deadline: Instant,
) -> io::Result<Wire> {
    let password = endpoint.password.as_deref();
    let date_style = sign_in(&mut wire, address, password, &FIXED_SETTINGS)?;
    let Some((_, order)) = date_style.split_once(',').filter(|(form, _)| *form != ISO) else {
        return Ok(wire);
    };
    let route = wire.route.clone();
    wire.close();
    let date_style = format!("{ISO},{order}");
    let settings = [&FIXED_SETTINGS[..], &[("DateStyle", &date_style)]].concat();
    let mut wire = Wire::open(route, false, deadline)?;
    sign_in(&mut wire, address, password, &settings)?;
    Ok(wire)
}

/// Fails unless the server is of the kind that `target_session_attrs` asks for.
fn require(target: Target, session: &mut Session) -> io::Result<()> {
    const READ_ONLY: &str = "show transaction_read_only";
    const IN_RECOVERY: &str = "select pg_catalog.pg_is_in_recovery()";
    let (question, wanted, otherwise) = match target {
        Target::Any => return Ok(()),
        Target::ReadWrite => (READ_ONLY, "off", "the session is read-only"),
        Target::ReadOnly => (READ_ONLY, "on", "the session is not read-only"),
        Target::Primary => (IN_RECOVERY, "f", "the server is a standby"),
        Target::Standby => (IN_RECOVERY, "t", "the server is not a standby"),
    };
    if session.command(question)? == [[wanted]] {
        return Ok(());
    }
    Err(io::Error::new(ErrorKind::NotFound, format!("{otherwise}, against target_session_attrs")))
}
