//! The servers that chaos may send to. A verifier holds each request and redirect to them.

use uat_engine::plan::Prepared;
use uat_engine::project::Project;
use uat_engine::scope::{AppContext, Scope};
use uat_lang::source::Diagnostic;
use url::{Host, Url};

use super::target::Target;

/// Reads `HOST`, `HOST:PORT` or a URL, into the form that the verifier compares.
pub fn allowed_host(text: &str) -> Result<String, String> {
    let is_url = text.contains("://");
    let url = Url::parse(&if is_url { text.to_owned() } else { format!("tcp://{text}") }).ok();
    let read = url.as_ref().filter(|url| is_url || url.path().is_empty()).and_then(|url| {
        let host = Host::parse(url.host_str().filter(|it| !it.contains('*'))?).ok()?;
        Some(url.port_or_known_default().map_or(host.to_string(), |port| format!("{host}:{port}")))
    });
    read.ok_or_else(|| "give one host, such as staging.test or 127.0.0.1:3000".to_owned())
}

/// The `named` servers, and the app at `url` if uat started it on this machine.
pub fn hosts(project: &Project, url: Option<&str>, named: &[String]) -> Vec<String> {
    let mut hosts = named.to_vec();
    if project.app.start.is_none() {
        return hosts;
    }
    let url = url.and_then(|it| Url::parse(it).ok());
    let Some((host, port)) = url.as_ref().and_then(|it| it.host().zip(it.port_or_known_default()))
    else {
        return hosts;
    };
    let aliases: &[&str] = match host {
        Host::Domain(name) if name.rsplit('.').next() == Some("localhost") => {
            &["127.0.0.1", "[::1]"]
        }
        Host::Ipv4(ip) if ip.is_unspecified() => &["127.0.0.1", "localhost"],
        Host::Ipv4(ip) if ip.is_loopback() => &["localhost"],
        Host::Ipv6(ip) if ip.is_loopback() || ip.is_unspecified() => &["localhost"],
        _ => return hosts,
    };
    hosts.push(format!("{host}:{port}"));
    hosts.extend(aliases.iter().map(|alias| format!("{alias}:{port}")));
    hosts
}

/// Refuses a base URL that is out of bounds, before even a readiness probe goes there.
pub fn check_base(
    prepared: &Prepared,
    targets: &[Target],
    named: &[String],
) -> Result<(), Diagnostic> {
    let project = &prepared.project;
    let context = AppContext::new(project, &prepared.masker)
        .map_err(|error| Diagnostic::error(format!("cannot create a work folder: {error}")))?;
    let scope = Scope::new(&context);
    let written = project.app.url.as_ref().and_then(|it| it.text(&scope).ok());
    let base = project.overrides.url.clone().or(written);
    let allowed = hosts(project, base.as_deref(), named);
    let mut urls: Vec<&str> = base.as_deref().into_iter().collect();
    if !project.has_url() {
        urls.extend(targets.iter().filter_map(|it| it.route.recipe.fallback_url()));
    }
    for url in urls {
        let Ok(server) = allowed_host(url) else { continue };
        let host = server.rsplit_once(':').map_or(&*server, |(host, _)| host);
        if !allowed.iter().any(|it| *it == server || it == host) {
            let message = format!(
                "chaos sends only to an app that uat started, and {server} is not an allowed host"
            );
            return Err(Diagnostic::error(message).help(format!(
                "if it is yours, and its data may be spoiled, pass --allow-host {server}"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_read_with_or_without_its_port() {
        assert_eq!(allowed_host("Shop.Test").unwrap(), "shop.test");
        assert_eq!(allowed_host("shop.test:80").unwrap(), "shop.test:80");
        assert_eq!(allowed_host("https://shop.test/v1").unwrap(), "shop.test:443");
        assert_eq!(allowed_host("[::1]:3000").unwrap(), "[::1]:3000");
        assert!(
            ["", "*", "*.test", "a b", "a/b", "a:b"].iter().all(|it| allowed_host(it).is_err())
        );
    }
}
