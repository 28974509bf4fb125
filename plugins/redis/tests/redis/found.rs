//! What `found` is, command by command.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::{Client, start};

/// Commands on `§`, which is either a key that is there or `absent`.
const READS: [(&str, &str); 7] = [
    (
        "string",
        "GET §, EXISTS §, KEYS §, MGET a §, TYPE §, TTL §, PTTL §, EXPIRETIME §, PEXPIRETIME §, \
         SCAN 0 MATCH § COUNT 99, STRLEN §, GETRANGE § 0 -1, SUBSTR § 0 -1, DUMP §, TOUCH §, \
         MEMORY USAGE §, OBJECT ENCODING §, OBJECT IDLETIME §, OBJECT REFCOUNT §, LCS § §, \
         LCS § § LEN, LCS § § IDX",
    ),
    ("bits", "BITPOS § 1, BITPOS § 0, BITCOUNT §, GETBIT § 0, BITFIELD_RO § GET u8 0"),
    (
        "hash",
        "HGET § a, HGETALL §, HEXISTS § a, HKEYS §, HVALS §, HLEN §, HMGET § a b, HSTRLEN § a, \
         HRANDFIELD §, HSCAN § 0",
    ),
    ("list", "LINDEX § 0, LLEN §, LRANGE § 0 -1, LPOS § a, LPOS § a COUNT 0, SORT_RO § ALPHA"),
    (
        "set",
        "SCARD §, SMEMBERS §, SISMEMBER § a, SMISMEMBER § a b, SRANDMEMBER §, SSCAN § 0, SDIFF §, \
         SINTER §, SINTERCARD 1 §, SUNION §",
    ),
    (
        "places",
        "ZCARD §, ZCOUNT § -inf inf, ZLEXCOUNT § - +, ZRANGE § 0 -1, ZRANK § a, ZREVRANK § a, \
         ZSCORE § a, ZMSCORE § a b, ZRANDMEMBER §, ZSCAN § 0, ZDIFF 1 §, ZINTER 1 §, ZUNION 1 §, \
         GEOPOS § a, GEOHASH § a, GEODIST § a a, GEOSEARCH § FROMLONLAT 1 1 BYRADIUS 1 km",
    ),
    ("stream", "XLEN §, XRANGE § - +, XREVRANGE § + -, XREAD STREAMS § 0"),
];

impl Client {
    fn found(&mut self, text: &str) -> Value {
        self.verify(text).unwrap().json()["found"].clone()
    }
}

#[test]
fn found_is_false_however_the_server_says_that_nothing_is_there() {
    let (_server, mut client) = start();
    client.act(&[
        r#"MSET string 0 bits "\x80" empty ''"#,
        "HSET hash a 1",
        "HSET blank a ''",
        "RPUSH list a",
        "SADD set a",
        "GEOADD places 1 1 a",
        "XADD stream 1-1 f v",
    ]);
    for (key, commands) in READS {
        for command in commands.split(", ") {
            assert_eq!(client.found(&command.replace('§', key)), true, "{command}");
            assert_eq!(client.found(&command.replace('§', "absent")), false, "{command}");
        }
    }
    assert_eq!([client.found("HGETALL blank"), client.found("GET empty")], [true, false]);
}

#[test]
fn a_channel_is_found_only_while_it_has_a_subscriber() {
    let (server, mut client) = start();
    for (subscribe, count) in [("SUBSCRIBE", "NUMSUB"), ("SSUBSCRIBE", "SHARDNUMSUB")] {
        let text = format!("PUBSUB {count} quiet news");
        assert_eq!(client.found(&text), false, "{text}");
        let mut subscriber = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
        write!(subscriber, "{subscribe} news\r\n").unwrap();
        subscriber.read_exact(&mut [0]).unwrap();
        assert_eq!(client.found(&text), true, "{text}");
    }
}

#[test]
fn a_denial_and_a_group_with_nothing_pending_are_not_found() {
    let (_server, mut client) = start();
    client.act(&["ACL SETUSER ann on ~* +get", "XGROUP CREATE x g 0 MKSTREAM", "RPUSH l a"]);
    assert_eq!(client.found("ACL DRYRUN ann GET k"), true);
    assert_eq!(client.found("ACL DRYRUN ann DEL k"), false);

    let pending = ["XPENDING x g", "XREADGROUP GROUP g c STREAMS x 0", "XAUTOCLAIM x g c 0 0"];
    let found = |client: &mut Client, text| client.scenario(text).unwrap().json()["found"].clone();
    assert_eq!(pending.map(|text| found(&mut client, text)), [false; 3]);
    client.act(&["XADD x 1-1 f v", "XREADGROUP GROUP g c STREAMS x >"]);
    assert_eq!(pending.map(|text| found(&mut client, text)), [true; 3]);
    assert_eq!(found(&mut client, "LINSERT l BEFORE absent b"), false);
}

#[test]
fn a_reply_that_says_neither_yes_nor_no_has_no_found_and_asks_for_an_expectation() {
    let (_server, mut client) = start();
    client.act(&["DEBUG POPULATE 1000"]);
    for text in [
        "INFO keyspace",
        "TIME",
        "ROLE",
        "LASTSAVE",
        "LOLWUT",
        "ACL WHOAMI",
        "CLIENT LIST",
        "COMMAND COUNT",
        "MEMORY STATS",
        "PUBSUB HELP",
        "SCAN 0 MATCH absent COUNT 1",
    ] {
        let seen = client.verify(text).unwrap();
        assert_eq!(seen.json().get("found"), None, "{text}");
        assert!(seen.evidence.unread["found"].contains("write an expectation"), "{text}");
    }
    assert_eq!(client.found("PING"), true);
    assert_eq!(client.found("CLIENT LIST TYPE pubsub"), false);
    assert_eq!(client.found("SCAN 0 MATCH absent COUNT 9999"), false);
}
