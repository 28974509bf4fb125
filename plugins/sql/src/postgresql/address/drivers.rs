//! Puts the URL parameters of other drivers in libpq's terms.

use uat_plugin_api::Error;

use super::parameters::bad_url;
use crate::url::Driver;

/// Prisma's parameters. With one of them, a URL's `sslcert` is Prisma's too.
const PRISMA: [&str; 10] = [
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool_timeout",
    "schema",
    "single_use_connections",
    "socket_timeout",
    "sslaccept",
    "statement_cache_size",
];

/// Parameters that change neither which server is reached nor what a query sees, between spaces.
const IGNORED: [&str; 3] = [
    // libpq's
    "client_encoding gssdelegation gsslib keepalives keepalives_count keepalives_idle \
     keepalives_interval keepalives_retries krbsrvname load_balance_hosts max_protocol_version \
     min_protocol_version oauth_client_id oauth_client_secret oauth_issuer oauth_scope \
     sslcompression sslkeylogfile sslnegotiation sslpassword tcp_user_timeout",
    // Pools and caches
    "checkout_timeout conn_health_checks conn_max_age default_query_exec_mode \
     description_cache_capacity idle_timeout pool pool_health_check_period \
     pool_max_conn_idle_time pool_max_conn_lifetime pool_max_conn_lifetime_jitter pool_max_conns \
     pool_min_conns pool_size prepared_statement_cache_size prepared_statements \
     reaping_frequency statement-cache-capacity statement_cache_capacity statement_limit",
    // What a check's own timeout covers, and what describes the server to a driver
    "binary_parameters charset encoding idle_in_transaction_session_timeout lock_timeout \
     query_timeout serverVersion statement_timeout supa timeout uselibpqcompat",
];

/// A URL's parameters, by libpq's names where it has one.
#[derive(Default)]
pub struct Translation {
    pub pairs: Vec<(String, String)>,
    /// Settings of the session, which libpq takes only through `options`.
    pub settings: Vec<(&'static str, String)>,
}

pub fn translate(pairs: &[(String, String)], driver: Driver) -> Result<Translation, Error> {
    let given = |wanted: &str| {
        pairs.iter().rev().find(|(key, _)| key == wanted).map(|(_, value)| value.as_str())
    };
    let is_prisma = PRISMA.into_iter().any(|key| given(key).is_some());
    let is_strict = given("sslaccept") == Some("strict");
    let is_jdbc = driver == Driver::Jdbc;

    let mut result = Translation::default();
    for (key, value) in pairs {
        match (key.as_str(), value.as_str()) {
            // PgBouncer refuses a search path, and the default one leads to `public`.
            ("schema", "public") if given("pgbouncer") == Some("true") => {}
            ("schema", name) => result.set("search_path", &quoted(name)),
            ("currentSchema" | "search_path" | "schema_search_path", path) => {
                result.set("search_path", path);
            }
            ("timezone" | "TimeZone", zone) => result.set("TimeZone", zone),
            ("ApplicationName", name) => result.push("application_name", name),
            ("connectTimeout", seconds) => result.push("connect_timeout", seconds),
            ("channelBinding", choice) => result.push("channel_binding", choice),
            ("gssEncMode", "require") => result.push("gssencmode", "require"),
            ("targetServerType", kind) => result.push("target_session_attrs", session_kind(kind)),

            ("ssl", _) if is_jdbc && given("sslmode").is_some() => {}
            ("ssl", "true" | "") if is_jdbc => {
                let trusts_any = given("sslfactory").is_some_and(|it| it.contains("NonValidating"));
                result.push("sslmode", if trusts_any { "require" } else { "verify-full" });
            }
            ("ssl", "false") if is_jdbc => {}
            ("sslmode", "require") if is_strict => result.push("sslmode", "verify-full"),
            ("ssl" | "requiressl", "true" | "1") | ("ssl" | "sslmode", "no-verify") => {
                result.push("sslmode", "require");
            }
            ("ssl", "false" | "0") => result.push("sslmode", "disable"),
            ("requiressl", _) => result.push("sslmode", "prefer"),
            ("ssl", mode) => result.push("sslmode", mode),
            // To Prisma it is the certificate to trust, and only a strict URL checks it.
            ("sslcert", file) if is_prisma && given("sslkey").is_none() => {
                if is_strict {
                    result.push("sslrootcert", file);
                }
            }
            ("sslidentity", _) => {
                return Err(bad_url(
                    "sslidentity is not supported; give sslcert and sslkey, as PEM files",
                ));
            }
            (key, _) if is_ignored(key) => {}
            (key, value) => result.push(key, value),
        }
    }
    if driver == Driver::SqlAlchemy {
        result.join_hosts();
    }
    Ok(result)
}

impl Translation {
    fn push(&mut self, key: &str, value: &str) {
        self.pairs.push((key.into(), value.into()));
    }

    fn set(&mut self, setting: &'static str, value: &str) {
        if !matches!(value, "" | "\"\"") {
            self.settings.push((setting, value.into()));
        }
    }

    /// SQLAlchemy lists servers as `host=a:5432&host=b:5433`.
    fn join_hosts(&mut self) {
        let servers: Vec<_> = self.pairs.extract_if(.., |(key, _)| key == "host").collect();
        let split = servers.iter().map(|(_, server)| match server.split_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => (host, port),
            _ => (server.as_str(), ""),
        });
        let (hosts, ports): (Vec<_>, Vec<_>) = split.unzip();
        if !hosts.is_empty() {
            self.push("host", &hosts.join(","));
        }
        if ports.iter().any(|port| !port.is_empty()) {
            self.push("port", &ports.join(","));
        }
    }
}

fn is_ignored(key: &str) -> bool {
    PRISMA.contains(&key) || IGNORED.iter().flat_map(|keys| keys.split(' ')).any(|it| it == key)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// JDBC's `targetServerType` as libpq's `target_session_attrs`.
fn session_kind(server_type: &str) -> &str {
    match server_type {
        "primary" | "master" => "read-write",
        "secondary" | "slave" => "read-only",
        "preferSecondary" | "preferSlave" => "prefer-standby",
        "preferPrimary" => "any",
        other => other,
    }
}
