//! What a host's name says about it.

pub fn is_localhost(host: &str) -> bool {
    is_within(host, "localhost")
}

/// Whether `host` is `domain` or lies below it.
pub fn is_within(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}
