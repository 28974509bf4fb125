//! Signs in on a new connection.

use std::io;

use fallible_iterator::FallibleIterator;
use postgres_protocol::authentication::{md5_hash, sasl};
use postgres_protocol::message::backend::{AuthenticationSaslBody, Message};
use postgres_protocol::message::frontend;
use uat_plugin_api::Error;

use super::address::{Address, Parameters};
use super::tls::end_point_hash;
use super::wire::{Wire, refusal};

/// The ways to sign in, as `require_auth` names them.
const METHODS: [&str; 7] = ["none", "password", "md5", "scram-sha-256", "gss", "sspi", "oauth"];

/// What `channel_binding` and `require_auth` ask of the server.
pub struct Demands {
    must_bind: bool,
    methods: Vec<&'static str>,
}

impl Demands {
    pub fn new(parameters: &Parameters) -> Result<Self, Error> {
        let modes = [("disable", false), ("prefer", false), ("require", true)];
        let must_bind = parameters.choice("channel_binding", &modes)?.unwrap_or(false);

        let listed = parameters.list("require_auth");
        let barred: Option<Vec<_>> = listed.iter().map(|name| name.strip_prefix('!')).collect();
        if !barred.as_ref().unwrap_or(&listed).iter().all(|name| METHODS.contains(name)) {
            let names = METHODS.join(", ");
            let cause = format!("require_auth lists some of {names}, each with a ! or none");
            return Err(parameters.fault(&["require_auth"], &cause));
        }
        let is_allowed = |method: &&str| match &barred {
            Some(barred) => !barred.contains(method),
            None => listed.contains(method),
        };
        Ok(Self { must_bind, methods: METHODS.into_iter().filter(is_allowed).collect() })
    }

    fn allow(&self, request: &Message) -> io::Result<()> {
        let method = match request {
            Message::AuthenticationOk => "none",
            Message::AuthenticationCleartextPassword => "password",
            Message::AuthenticationMd5Password(_) => "md5",
            Message::AuthenticationSasl(_) => "scram-sha-256",
            other => return Err(unexpected(other)),
        };
        if self.must_bind && !matches!(request, Message::AuthenticationSasl(_)) {
            return Err(no_channel_binding());
        }
        if !self.methods.contains(&method) {
            let cause = format!("the server's sign-in is `{method}`, which require_auth rules out");
            return Err(io::Error::other(cause));
        }
        Ok(())
    }
}

/// Starts a session with `settings` on top of the address's own, and gives its `DateStyle`.
pub fn sign_in(
    wire: &mut Wire,
    address: &Address,
    password: Option<&[u8]>,
    settings: &[(&str, &str)],
) -> io::Result<String> {
    let mut parameters = vec![("user", address.user.as_str())];
    parameters.extend(address.startup.iter().map(|(name, value)| (*name, value.as_str())));
    parameters.extend(settings);
    frontend::startup_message(parameters, &mut wire.outbox)?;
    wire.flush()?;

    authenticate(wire, address, password)?;
    let mut date_style = String::new();
    loop {
        match wire.receive()? {
            Message::BackendKeyData(key) => wire.cancel_key = (key.process_id(), key.secret_key()),
            Message::ParameterStatus(body) if body.name()? == "DateStyle" => {
                date_style = body.value()?.into();
            }
            Message::ReadyForQuery(_) => return Ok(date_style),
            message @ Message::ErrorResponse(_) => return Err(unexpected(&message)),
            _ => {}
        }
    }
}

fn authenticate(wire: &mut Wire, address: &Address, password: Option<&[u8]>) -> io::Result<()> {
    let password = || {
        let missing = "the server asks for a password: put one in the URL, or set PGPASSWORD";
        password.ok_or_else(|| io::Error::other(missing))
    };
    let request = wire.receive()?;
    address.demands.allow(&request)?;
    match request {
        Message::AuthenticationSasl(offer) => {
            return scram(wire, &offer, password()?, address.demands.must_bind);
        }
        Message::AuthenticationCleartextPassword => {
            frontend::password_message(password()?, &mut wire.outbox)?;
        }
        Message::AuthenticationMd5Password(body) => {
            let hash = md5_hash(address.user.as_bytes(), password()?, body.salt());
            frontend::password_message(hash.as_bytes(), &mut wire.outbox)?;
        }
        _ => return Ok(()),
    }
    wire.flush()
}

fn scram(
    wire: &mut Wire,
    offer: &AuthenticationSaslBody,
    password: &[u8],
    must_bind: bool,
) -> io::Result<()> {
    let (mechanism, binding) = if must_bind {
        let offered = offer.mechanisms().any(|name| Ok(name == sasl::SCRAM_SHA_256_PLUS))?;
        if !offered {
            return Err(no_channel_binding());
        }
        let hash = wire.socket.server_certificate().and_then(end_point_hash);
        let hash = hash.ok_or_else(no_channel_binding)?;
        (sasl::SCRAM_SHA_256_PLUS, sasl::ChannelBinding::tls_server_end_point(hash))
    } else {
        (sasl::SCRAM_SHA_256, sasl::ChannelBinding::unsupported())
    };
    let mut exchange = sasl::ScramSha256::new(password, binding);
    frontend::sasl_initial_response(mechanism, exchange.message(), &mut wire.outbox)?;
    wire.flush()?;
    match wire.receive()? {
        Message::AuthenticationSaslContinue(body) => exchange.update(body.data())?,
        message => return Err(unexpected(&message)),
    }
    frontend::sasl_response(exchange.message(), &mut wire.outbox)?;
    wire.flush()?;
    match wire.receive()? {
        Message::AuthenticationSaslFinal(body) => exchange.finish(body.data()),
        message => Err(unexpected(&message)),
    }
}

fn no_channel_binding() -> io::Error {
    io::Error::other("channel_binding=require needs TLS and a SCRAM password")
}

fn unexpected(message: &Message) -> io::Error {
    match message {
        Message::ErrorResponse(body) => {
            refusal(body).map_or_else(|error| error, |refusal| io::Error::other(refusal.message))
        }
        _ => io::Error::other("the server wants a sign-in other than a password or a certificate"),
    }
}
