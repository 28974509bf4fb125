//! Answers the server's greeting, turns TLS on, and proves who we are.

use std::io::{self, ErrorKind};

use super::address::{Address, TlsMode};
use super::packet::{self, END, Fields, OK, malformed, push_counted};
use super::password;
use super::wire::Wire;
use crate::net::{Route, Trust};

/// MariaDB leaves this capability out, to say that it has some of its own.
const IS_MYSQL: u32 = 1;
/// An UPDATE counts the rows that it found, as in the other databases.
const FOUND_ROWS: u32 = 1 << 1;
const WITH_DATABASE: u32 = 1 << 3;
const PROTOCOL_41: u32 = 1 << 9;
const TLS: u32 = 1 << 11;
const TRANSACTIONS: u32 = 1 << 13;
const SECURE_CONNECTION: u32 = 1 << 15;
/// For the results of a CALL, as text and as a prepared statement.
const MANY_RESULTS: u32 = 1 << 17 | 1 << 18;
const PLUGINS: u32 = 1 << 19;
const LONG_PROOF: u32 = 1 << 21;
/// Not among them: sending local files, and several statements in one query.
const WANTED: u32 = IS_MYSQL
    | FOUND_ROWS
    | PROTOCOL_41
    | TRANSACTIONS
    | SECURE_CONNECTION
    | MANY_RESULTS
    | PLUGINS
    | LONG_PROOF;
/// MariaDB's capability to say which text columns hold JSON.
const EXTENDED_METADATA: u32 = 1 << 3;

const UTF8MB4: u8 = 45;
const LARGEST_PACKET: u32 = 1 << 30;
/// Opens a packet of the method's own.
const MORE: u8 = 1;
/// No method takes more turns than this.
const TURNS: usize = 8;
/// Errors of a server that is full or stopping, and so as good as not there.
const NOT_NOW: [u16; 2] = [1040, 1053];

const NATIVE: &str = "mysql_native_password";
const CACHING_SHA2: &str = "caching_sha2_password";
const SHA256: &str = "sha256_password";
const CLEAR: &str = "mysql_clear_password";

pub struct Greeting {
    pub connection: u32,
    pub has_extended_metadata: bool,
    capabilities: u32,
    nonce: Vec<u8>,
    method: String,
}

/// A server that would not have us gives the error kind `ConnectionAborted`.
pub fn sign_in(wire: &mut Wire, route: &Route, address: &Address) -> io::Result<Greeting> {
    let greeting = greeting(&accepted(wire)?)?;
    let mut capabilities = WANTED & greeting.capabilities;
    if !address.database.is_empty() {
        capabilities |= WITH_DATABASE;
    }
    if let Route::Tls(_, name, config) = route {
        if greeting.capabilities & TLS != 0 {
            capabilities |= TLS;
            wire.send(&opening(capabilities, &greeting))?;
            // What came in plain must not pass for something that came encrypted.
            if !wire.is_drained() {
                return Err(malformed());
            }
            wire.socket.encrypt(name, config)?;
        } else if address.mode > TlsMode::Preferred {
            return Err(io::Error::new(ErrorKind::Unsupported, "the server does not offer TLS"));
        }
    }
    let is_local = matches!(route, Route::Unix(_));
    let is_private = is_local || wire.socket.is_encrypted();
    let mut proof = Proof {
        password: &address.password,
        // For an account with another method, the server asks again.
        method: if greeting.method == CACHING_SHA2 { CACHING_SHA2 } else { NATIVE }.into(),
        nonce: greeting.nonce.clone(),
        is_private,
        is_trusted: is_local || is_private && address.encryption.trust != Trust::Anyone,
    };

    let mut answer = opening(capabilities, &greeting);
    answer.extend(address.user.bytes().chain([0]));
    push_counted(&mut answer, &proof.first()?);
    if !address.database.is_empty() {
        answer.extend(address.database.bytes().chain([0]));
    }
    answer.extend(proof.method.bytes().chain([0]));
    wire.send(&answer)?;

    for _ in 0..TURNS {
        let packet = accepted(wire)?;
        let mut fields = Fields(&packet);
        match fields.u8()? {
            OK => return Ok(greeting),
            END => {
                proof.method = String::from_utf8_lossy(fields.terminated()).into();
                proof.nonce = fields.terminated().to_vec();
                wire.send(&proof.first()?)?;
            }
            MORE => proof.next(fields.0)?.map_or(Ok(()), |it| wire.send(&it))?,
            _ => break,
        }
    }
    Err(malformed())
}

fn accepted(wire: &mut Wire) -> io::Result<Vec<u8>> {
    let packet = wire.receive()?;
    let Some(refusal) = packet::refusal(&packet)? else { return Ok(packet.into()) };
    let is_busy = refusal.number.is_some_and(|it| NOT_NOW.contains(&it));
    let kind = if is_busy { ErrorKind::ConnectionRefused } else { ErrorKind::ConnectionAborted };
    Err(io::Error::new(kind, refusal.message))
}

fn greeting(packet: &[u8]) -> io::Result<Greeting> {
    let mut fields = Fields(packet);
    if fields.u8()? != 10 {
        return Err(malformed());
    }
    let _version = fields.terminated();
    let connection = fields.u32()?;
    let first_half = &fields.take(9)?[..8];
    let low = fields.u16()?;
    let _charset_and_status = fields.take(3)?;
    let capabilities = u32::from(fields.u16()?) << 16 | u32::from(low);
    let _nonce_length_and_reserve = fields.take(7)?;
    let own = fields.u32()?;
    if capabilities & PROTOCOL_41 == 0 {
        return Err(malformed());
    }
    Ok(Greeting {
        connection,
        has_extended_metadata: capabilities & IS_MYSQL == 0 && own & EXTENDED_METADATA != 0,
        capabilities,
        nonce: [first_half, fields.terminated()].concat(),
        method: String::from_utf8_lossy(fields.terminated()).into(),
    })
}

/// How the answer to the greeting begins. By itself, it asks for TLS.
fn opening(capabilities: u32, greeting: &Greeting) -> Vec<u8> {
    let own = if greeting.has_extended_metadata { EXTENDED_METADATA } else { 0 };
    let [capabilities, largest, own] = [capabilities, LARGEST_PACKET, own].map(u32::to_le_bytes);
    [&capabilities[..], &largest, &[UTF8MB4], &[0; 19], &own].concat()
}

struct Proof<'a> {
    password: &'a [u8],
    method: String,
    nonce: Vec<u8>,
    /// Whether nobody can listen in.
    is_private: bool,
    /// Whether, besides, the server has shown who it is.
    is_trusted: bool,
}

impl Proof<'_> {
    fn first(&self) -> io::Result<Vec<u8>> {
        let unsupported = |message| Err(io::Error::new(ErrorKind::Unsupported, message));
        Ok(match self.method.as_str() {
            NATIVE | CACHING_SHA2 if self.password.is_empty() => Vec::new(),
            NATIVE => password::native(self.password, &self.nonce),
            CACHING_SHA2 => password::sha2(self.password, &self.nonce),
            SHA256 if self.is_private || self.password.is_empty() => password::plain(self.password),
            // Asks for the server's public key.
            SHA256 => vec![1],
            CLEAR if self.is_trusted => password::plain(self.password),
            CLEAR => {
                return unsupported(
                    "the server asks for the password in clear: set ssl-mode=VERIFY_CA".into(),
                );
            }
            other => return unsupported(format!("signing in by {other:?} is not supported")),
        })
    }

    /// The answer, if any, to what the method sent.
    fn next(&self, data: &[u8]) -> io::Result<Option<Vec<u8>>> {
        const KNOWN: &[u8] = &[3];
        const SEND_PASSWORD: &[u8] = &[4];
        Ok(Some(match (self.method.as_str(), data) {
            (CACHING_SHA2, KNOWN) => return Ok(None),
            (CACHING_SHA2, SEND_PASSWORD) if self.is_private => password::plain(self.password),
            // Asks for the server's public key.
            (CACHING_SHA2, SEND_PASSWORD) => vec![2],
            (CACHING_SHA2 | SHA256, key) => password::encrypted(self.password, &self.nonce, key)?,
            _ => return Err(malformed()),
        }))
    }
}
