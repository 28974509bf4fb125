//! Tells from a variable's name and value which server it is about, and which part of its address.

use super::Backing;
use super::variables::Variable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Url,
    Host,
    Port,
    User,
    Password,
    Database,
    /// Which kind of database it is.
    Dialect,
    /// Whether to encrypt.
    Tls,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Known(Backing),
    /// Whichever SQL database the app has.
    Database,
}

/// Words that may stand between the server and the part, as in `DB_TEST_HOST`.
const FILLERS: [&str; 16] = [
    "DEV",
    "DEVELOPMENT",
    "TEST",
    "PROD",
    "PRODUCTION",
    "LOCAL",
    "USE",
    "ENABLE",
    "ENABLED",
    "REQUIRE",
    "REQUIRED",
    "DIRECT",
    "READ",
    "WRITE",
    "REPLICA",
    "ASYNC",
];

pub fn of(variable: &Variable) -> Option<(Subject, Part)> {
    let value = variable.value();
    if let Some(backing) = Backing::of_url(value) {
        return Some((Subject::Known(backing), Part::Url));
    }
    let name = variable.name.to_uppercase();
    // libpq's own names have no underscore.
    let name = name.strip_prefix("PG").map_or(name.clone(), |it| format!("PG_{it}"));
    let name = name.replace("CONNECTION_STRING", "URL").replace("CONNECTION_UR", "UR");
    let name = name.replace("HOST_USER", "USER").replace("HOST_PASS", "PASS");
    let name = name.replace("SERVER_", "").replace("SSL_MODE", "SSLMODE");
    let words: Vec<_> =
        name.split('_').filter(|it| !it.is_empty() && !FILLERS.contains(it)).collect();
    let [.., server, last] = words[..] else { return None };
    let (server, part) = (subject(server)?, part(last)?);
    // In `MONGO_DB_HOST` the first word decides.
    let known = words.iter().filter_map(|it| subject(it)).find(|it| *it != Subject::Database);
    let is_foreign = value.contains("://") && !value.starts_with("sqlite");
    (!is_foreign).then_some((known.unwrap_or(server), part))
}

fn subject(word: &str) -> Option<Subject> {
    Some(Subject::Known(match word {
        "DB" | "DATABASE" | "SQL" | "TYPEORM" | "RDS" => return Some(Subject::Database),
        "POSTGRES" | "POSTGRESQL" | "PG" | "PGSQL" | "PSQL" => Backing::Postgres,
        "REDIS" | "VALKEY" => Backing::Redis,
        "SMTP" | "MAIL" | "EMAIL" | "MAILER" => Backing::Mail,
        "MYSQL" | "MARIADB" => Backing::Mysql,
        "MSSQL" => Backing::Other("SQL Server"),
        "MONGO" | "MONGODB" => Backing::Other("MongoDB"),
        "RABBITMQ" | "AMQP" => Backing::Other("RabbitMQ"),
        "ELASTICSEARCH" => Backing::Other("Elasticsearch"),
        "IMAP" | "POP3" => Backing::Other("a mailbox"),
        _ => return None,
    }))
}

fn part(word: &str) -> Option<Part> {
    Some(match word {
        "URL" | "URI" | "DSN" => Part::Url,
        "HOST" | "HOSTNAME" | "SERVER" => Part::Host,
        "PORT" => Part::Port,
        "USER" | "USERNAME" => Part::User,
        "PASSWORD" | "PASS" | "PWD" => Part::Password,
        "NAME" | "DATABASE" | "DB" | "DBNAME" => Part::Database,
        "DIALECT" | "TYPE" | "CLIENT" => Part::Dialect,
        "SSL" | "TLS" | "STARTTLS" | "SECURE" | "SSLMODE" | "ENCRYPTION" => Part::Tls,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(name: &str, value: &str) -> Option<(Subject, Part)> {
        of(&Variable { name: name.into(), set_to: Some(value.into()), ..Variable::default() })
    }

    #[test]
    fn a_name_says_which_server_and_which_part() {
        let known = Subject::Known;
        for (name, expected) in [
            ("DEV_DB_HOSTNAME", (Subject::Database, Part::Host)),
            ("SQLALCHEMY_DATABASE_URI", (Subject::Database, Part::Url)),
            ("DB_CONNECTION_STRING", (Subject::Database, Part::Url)),
            ("DATABASE_SSL_ENABLED", (Subject::Database, Part::Tls)),
            ("POSTGRES_SERVER", (known(Backing::Postgres), Part::Host)),
            ("PGDATABASE", (known(Backing::Postgres), Part::Database)),
            ("REDIS_DB", (known(Backing::Redis), Part::Database)),
            ("MONGO_DB_HOST", (known(Backing::Other("MongoDB")), Part::Host)),
            ("EMAIL_SERVER_PORT", (known(Backing::Mail), Part::Port)),
            ("EMAIL_HOST_USER", (known(Backing::Mail), Part::User)),
            ("MAIL_USE_TLS", (known(Backing::Mail), Part::Tls)),
        ] {
            assert_eq!(meaning(name, ""), Some(expected), "{name}");
        }
    }

    #[test]
    fn a_url_says_more_than_its_name() {
        let redis = Some((Subject::Known(Backing::Redis), Part::Url));
        assert_eq!(meaning("CELERY_BROKER_URL", "redis://cache/1"), redis);
        assert_eq!(meaning("FIREBASE_DATABASE_URL", "https://shop.example"), None);
    }

    #[test]
    fn a_name_that_only_looks_like_an_address_is_none() {
        for name in
            ["MAIL_CLIENT_PORT", "MAIL_IGNORE_TLS", "MAIL_FROM_NAME", "PGADMIN_PORT", "PORT"]
        {
            assert_eq!(meaning(name, ""), None, "{name}");
        }
    }
}
