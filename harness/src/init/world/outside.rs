//! Names what an app would still reach outside the run, and what it would still lack.

use uat_engine::project::detect::Backing;
use uat_engine::project::detect::sources::SourceFile;
use url::{Host, Url};

use super::meaning::{self, Part};
use super::variables::{Variable, Variables};

/// `env` is what uat.toml sets.
pub fn notes(variables: &Variables, env: &[(String, String)], code: &[SourceFile]) -> Vec<String> {
    let left = || variables.iter().filter(|it| !env.iter().any(|(name, _)| *name == it.name));
    let names = |keep: fn(&Variable) -> bool| {
        let names: Vec<_> = left().filter(|it| keep(it)).map(|it| it.name.as_str()).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let servers = names(names_a_server)
        .map(|it| format!("These variables still name servers that uat does not start: {it}."));
    let lacking = names(|it| it.is_required && it.set_to.is_none() && it.default.is_none())
        .map(|it| format!("The app's settings need these variables, which no file sets: {it}."));
    let is_dsn =
        |line: &str| line.contains("https://") && line.contains('@') && line.contains(".sentry.io");
    let sentry = code.iter().find(|it| it.text.lines().any(is_dsn)).map(|file| {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{name} has a Sentry address in its code, so a run may report errors there.")
    });
    [servers, lacking, sentry].into_iter().flatten().collect()
}

fn names_a_server(variable: &Variable) -> bool {
    let value = variable.value();
    let is_elsewhere = Url::parse(value).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name != "localhost" && url.scheme().starts_with("http"),
        Some(Host::Ipv4(address)) => !address.is_loopback() && !address.is_unspecified(),
        Some(Host::Ipv6(address)) => !address.is_loopback(),
        None => false,
    });
    let is_host = !value.is_empty() && meaning::of(variable).is_some_and(|it| it.1 == Part::Host);
    is_elsewhere || is_host || Backing::of_url(value).is_some()
}
