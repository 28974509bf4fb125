//! A small bookshop to run `uat` against: its command line and its environment.

mod accounts;
mod books;
mod bugs;
mod database;
mod error;
mod mail;
mod orders;
mod payments;
mod store;
mod web;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::bugs::Bugs;
use crate::database::Database;
use crate::error::{Error, Result};
use crate::store::Store;

/// A small bookshop.
#[derive(Parser)]
#[command(name = "shop", version, after_help = include_str!("environment.txt"))]
enum Command {
    /// Serve the pages and the API on loopback
    Serve,
    /// Create the tables, the catalogue and the demo accounts, where they are missing
    Migrate,
    /// Print the sales of each book as JSON
    Report,
}

/// What every request works with.
pub struct Shop {
    pub database: Database,
    pub store: Store,
    pub bugs: Bugs,
    /// The payment provider.
    pub pay_url: Option<String>,
    /// The mail server.
    pub smtp_url: Option<String>,
}

fn main() -> ExitCode {
    match run(&Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("shop: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command) -> Result<()> {
    let bugs = Bugs::parse(&setting("SHOP_BUGS").unwrap_or_default())?;
    let url = setting("SHOP_DATABASE_URL").unwrap_or_else(|| "sqlite://shop.db".to_owned());
    match command {
        Command::Migrate => {
            let database = Database::create(&url)?;
            accounts::seed(&database)?;
            println!("the {} database is up to date", database.engine());
        }
        Command::Report => writeln!(io::stdout(), "{:#}", orders::report(&Database::open(&url)?)?)?,
        Command::Serve => {
            let port = setting("PORT").unwrap_or_else(|| "8080".to_owned());
            let port = port.parse().map_err(|_| Error::fault(format!("PORT is {port:?}")))?;
            let store = Store::open(setting("SHOP_REDIS_URL").as_deref())?;
            let (pay_url, smtp_url) = (setting("SHOP_PAY_URL"), setting("SHOP_SMTP_URL"));
            let database = Database::open(&url)?;
            web::serve(&Shop { database, store, bugs, pay_url, smtp_url }, port)?;
        }
    }
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
