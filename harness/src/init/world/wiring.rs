//! The variables that point an app at a service of `uat`'s.

use uat_engine::project::detect::{Backing, Dependencies};

use super::meaning::{self, Part, Subject};
use super::variables::{Variable, Variables};

/// A service that `uat` can start, under the name that it gets in uat.toml.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Offer {
    pub backing: Backing,
    pub name: &'static str,
    /// What `use` says.
    pub usage: &'static str,
}

pub const OFFERS: [Offer; 4] = [
    Offer { backing: Backing::Postgres, name: "db", usage: "postgres" },
    Offer { backing: Backing::Mysql, name: "db", usage: "mysql" },
    Offer { backing: Backing::Redis, name: "redis", usage: "redis" },
    Offer { backing: Backing::Mail, name: "mail", usage: "mail" },
];

#[derive(Debug)]
pub struct Wiring {
    pub env: Vec<(String, String)>,
    /// Whether the code was seen to read the address.
    pub is_read: bool,
}

impl Offer {
    /// Nothing if no variable can tell the app the whole address.
    ///
    /// `takes_database` is whether `DB_HOST` and the like mean this server.
    pub fn wire(
        self,
        variables: &Variables,
        dependencies: &Dependencies,
        takes_database: bool,
    ) -> Option<Wiring> {
        let own = variables.iter().filter_map(|variable| {
            let (subject, part) = meaning::of(variable)?;
            let is_own = subject == Subject::Known(self.backing)
                || subject == Subject::Database && takes_database;
            is_own.then_some((variable, part))
        });
        let own: Vec<_> = own.collect();
        let has = |part| own.iter().any(|it| it.1 == part);
        let lacks_port = !has(Part::Port) && !has(Part::Url);
        if !has(Part::Url) && !has(Part::Host) || lacks_port && self.backing != Backing::Postgres {
            return None;
        }
        let value = |(variable, part): &(&Variable, Part)| {
            let value = match (self.backing, part) {
                (Backing::Postgres, Part::Url) => self.postgres_url(variable.value(), dependencies),
                (Backing::Mysql, Part::Url) => self.mysql_url(variable.value(), dependencies),
                (_, Part::Url) => self.value("url"),
                // An app that cannot be told the port finds the server by its socket.
                (Backing::Postgres, Part::Host) if !has(Part::Port) => self.value("socket"),
                (_, Part::Host) => self.value("host"),
                (_, Part::Port) => self.value("port"),
                (Backing::Postgres | Backing::Mysql, Part::User) => self.value("user"),
                (Backing::Postgres | Backing::Mysql, Part::Password) => self.value("password"),
                (Backing::Postgres | Backing::Mysql, Part::Database) => self.value("database"),
                (Backing::Postgres, Part::Dialect) if !names_postgres(variable.value()) => {
                    (if variable.name.ends_with("CLIENT") { "pg" } else { "postgres" }).to_owned()
                }
                (Backing::Mysql, Part::Dialect) if !names_mysql(variable.value()) => {
                    let is_knex = variable.name.ends_with("CLIENT") && dependencies.has("mysql2");
                    (if is_knex { "mysql2" } else { "mysql" }).to_owned()
                }
                // A server with no password refuses one.
                (Backing::Redis, Part::User | Part::Password) if !variable.value().is_empty() => {
                    String::new()
                }
                (_, Part::Tls) => switched_off(variable.value())?.to_owned(),
                _ => return None,
            };
            Some((variable.name.clone(), value))
        };
        let is_read = own.iter().any(|it| it.0.is_read && matches!(it.1, Part::Url | Part::Host));
        Some(Wiring { env: own.iter().filter_map(value).collect(), is_read })
    }

    fn value(self, name: &str) -> String {
        format!("{{{{services.{}.{name}}}}}", self.name)
    }

    /// With the scheme that the app's own value has, or that SQLAlchemy needs to find the driver.
    fn postgres_url(self, known: &str, dependencies: &Dependencies) -> String {
        let has = |name| dependencies.has(name);
        let is_plain = !has_alchemy(dependencies) || has("psycopg2") || has("psycopg2-binary");
        let own = known.split_once("://").filter(|_| Backing::of_url(known) == Some(self.backing));
        let scheme = match own {
            Some((scheme, _)) => scheme,
            None if !is_plain && has("asyncpg") => "postgresql+asyncpg",
            None if !is_plain && has("psycopg") => "postgresql+psycopg",
            None => "postgresql",
        };
        self.url_with(scheme)
    }

    /// The same for MySQL.
    fn mysql_url(self, known: &str, dependencies: &Dependencies) -> String {
        const DRIVERS: [(&str, &str); 6] = [
            ("mysqlclient", "mysql"),
            ("asyncmy", "mysql+asyncmy"),
            ("aiomysql", "mysql+aiomysql"),
            ("pymysql", "mysql+pymysql"),
            ("mysql-connector-python", "mysql+mysqlconnector"),
            ("mariadb", "mariadb+mariadbconnector"),
        ];
        let own = known.split_once("://").filter(|_| Backing::of_url(known) == Some(self.backing));
        let driver = DRIVERS.iter().find(|it| has_alchemy(dependencies) && dependencies.has(it.0));
        self.url_with(own.map(|it| it.0).or(driver.map(|it| it.1)).unwrap_or("mysql"))
    }

    fn url_with(self, scheme: &str) -> String {
        let [user, password, host, port, database] =
            ["user", "password", "host", "port", "database"].map(|it| self.value(it));
        match scheme {
            "postgres" | "postgresql" | "mysql" => self.value("url"),
            _ if scheme.starts_with("jdbc:") => format!("{scheme}://{host}:{port}/{database}"),
            _ => format!("{scheme}://{user}:{password}@{host}:{port}/{database}"),
        }
    }
}

fn has_alchemy(dependencies: &Dependencies) -> bool {
    ["sqlalchemy", "sqlmodel", "flask-sqlalchemy"].into_iter().any(|it| dependencies.has(it))
}

fn names_mysql(dialect: &str) -> bool {
    dialect.contains("mysql") || dialect.contains("maria")
}

fn names_postgres(dialect: &str) -> bool {
    dialect == "pg" || dialect.contains("postg")
}

/// The opposite of a value that switches encryption on, in its own style.
///
/// One that is off or unset is left alone: some apps take any value at all for "on".
fn switched_off(value: &str) -> Option<&'static str> {
    Some(match value {
        "True" => "False",
        "1" => "0",
        "require" | "verify-ca" | "verify-full" => "disable",
        _ => match value.to_lowercase().as_str() {
            "true" | "yes" | "on" => "false",
            "tls" | "ssl" | "starttls" => "",
            _ => return None,
        },
    })
}
