//! The servers that an app uses but that are never the app, and the names that they go by.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    Postgres,
    Mysql,
    Redis,
    Mail,
    /// A server that `uat` has no service for.
    Other(&'static str),
    /// A tool for people, which the app runs without.
    Console,
}

struct Names {
    backing: Backing,
    /// How the names of its container images begin.
    images: &'static [&'static str],
    schemes: &'static [&'static str],
    /// Its clients on npm, PyPI and crates.io.
    drivers: &'static [&'static str],
}

const fn names(
    backing: Backing,
    images: &'static [&'static str],
    schemes: &'static [&'static str],
    drivers: &'static [&'static str],
) -> Names {
    Names { backing, images, schemes, drivers }
}

/// Consoles come first, since their names begin with their servers'.
#[rustfmt::skip]
const KNOWN: [Names; 15] = [
    names(Backing::Console,
        &["adminer", "pgadmin", "pgweb", "phpmyadmin", "mongo-express", "redis-commander", "redisinsight", "kibana"],
        &[], &[]),
    names(Backing::Postgres,
        &["postgres", "postgresql", "postgis", "pgvector", "timescaledb"],
        &["postgres", "postgresql", "postgis", "psql", "pgsql"],
        &["pg", "pg-promise", "postgres", "slonik", "@prisma/adapter-pg", "@mikro-orm/postgresql", "@fastify/postgres",
          "psycopg", "psycopg-binary", "psycopg2", "psycopg2-binary", "asyncpg", "pg8000", "tokio-postgres", "deadpool-postgres"]),
    names(Backing::Redis,
        &["redis", "valkey"],
        &["redis", "rediss", "valkey"],
        &["redis", "ioredis", "@redis/client", "@fastify/redis", "bull", "bullmq", "valkey", "iovalkey", "django-redis", "aioredis",
          "rq", "deadpool-redis", "fred"]),
    names(Backing::Mail,
        &["mailhog", "mailpit", "maildev", "mailcatcher", "smtp4dev", "inbucket"],
        &["smtp", "smtps"],
        &["nodemailer", "@nestjs-modules/mailer", "emails", "flask-mail", "fastapi-mail", "aiosmtplib", "lettre"]),
    names(Backing::Mysql,
        &["mysql", "mariadb"],
        &["mysql", "mysql2", "mariadb"],
        &["mysql", "mysql2", "mariadb", "mysqlclient", "pymysql", "aiomysql", "asyncmy", "mysql-connector-python", "mysql-async"]),
    names(Backing::Other("SQL Server"),
        &["mssql", "sqlserver", "azure-sql-edge"],
        &["mssql", "sqlserver"],
        &["mssql", "tedious", "pymssql", "mssql-django", "tiberius"]),
    names(Backing::Other("MongoDB"),
        &["mongo", "mongodb"],
        &["mongodb"],
        &["mongodb", "mongoose", "pymongo", "motor", "mongoengine"]),
    names(Backing::Other("RabbitMQ"), &["rabbitmq"], &["amqp", "amqps", "pyamqp"], &["amqplib", "pika", "aio-pika", "lapin"]),
    names(Backing::Other("Kafka"), &["kafka", "cp-kafka", "zookeeper", "cp-zookeeper", "redpanda"], &[], &["kafkajs", "aiokafka", "rdkafka"]),
    names(Backing::Other("Elasticsearch"), &["elasticsearch", "opensearch"], &[], &["elasticsearch", "@elastic/elasticsearch"]),
    names(Backing::Other("Memcached"), &["memcached"], &[], &["pymemcache", "memjs"]),
    names(Backing::Other("ClickHouse"), &["clickhouse"], &["clickhouse"], &[]),
    names(Backing::Other("NATS"), &["nats"], &["nats"], &[]),
    names(Backing::Other("MinIO"), &["minio"], &[], &[]),
    names(Backing::Other("LocalStack"), &["localstack"], &[], &[]),
];

impl Backing {
    /// Whether an app keeps its tables in it.
    pub fn is_sql(self) -> bool {
        matches!(self, Self::Postgres | Self::Mysql | Self::Other("SQL Server"))
    }

    /// From `postgres:17`, `mcr.microsoft.com/mssql/server` or `${IMAGE:-redis}`.
    pub fn of_image(image: &str) -> Option<Self> {
        let image =
            image.strip_prefix("${").and_then(|it| it.split_once('-')).map_or(image, |it| it.1);
        let mut parts = image.rsplit('/');
        let (last, owner) = (parts.next()?, parts.next().unwrap_or_default());
        // `postgres-ha` and `pgadmin4` count, and `postgrest` does not.
        let begins = |name: &&str| {
            last.strip_prefix(name).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        };
        find(|it| it.images.iter().any(begins)).or_else(|| find(|it| it.images.contains(&owner)))
    }

    /// From `redis://…`, `postgresql+asyncpg://…` or `jdbc:mysql://…`.
    pub fn of_url(url: &str) -> Option<Self> {
        let scheme = url.split_once("://")?.0.trim_start_matches("jdbc:").split('+').next()?;
        find(|it| it.schemes.contains(&scheme))
    }

    pub fn of_driver(package: &str) -> Option<Self> {
        find(|it| it.drivers.contains(&package))
    }
}

fn find(matches: impl Fn(&Names) -> bool) -> Option<Backing> {
    KNOWN.iter().find(|it| matches(it)).map(|it| it.backing)
}

impl fmt::Display for Backing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Postgres => "PostgreSQL",
            Self::Mysql => "MySQL",
            Self::Redis => "Redis",
            Self::Mail => "a mail server",
            Self::Other(name) => name,
            Self::Console => "a console",
        })
    }
}
