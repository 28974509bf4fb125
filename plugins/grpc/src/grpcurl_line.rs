//! Writes the grpcurl line that makes a check's call, from the project's folder.

use std::path::Path;

use serde_json::Value;
use uat_plugin_api::Check;

use crate::keys::{Params, Settings};
use crate::metadata::Metadata;
use crate::proto_files::ProtoFiles;
use crate::server::Server;

pub fn write(
    server: &Server,
    settings: &Settings,
    files: Option<&ProtoFiles>,
    check: &Check<Params>,
    messages: &[Value],
) -> String {
    let mut words = vec!["grpcurl".to_owned(), "-emit-defaults".to_owned()];
    if server.tls.is_none() {
        words.push("-plaintext".into());
    } else if settings.insecure {
        words.push("-insecure".into());
    }
    let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
    let shown = |path: &Path| match path.display().to_string() {
        here if here.is_empty() => ".".to_owned(),
        path => path,
    };

    let key = settings.key.as_ref().or(settings.cert.as_ref());
    let pem = [("-cacert", settings.ca.as_ref()), ("-cert", settings.cert.as_ref()), ("-key", key)];
    for (name, file) in pem {
        if let Some(file) = file {
            option(name, shown(file));
        }
    }
    if let Some(files) = files {
        files.import_paths.iter().for_each(|it| option("-import-path", shown(it)));
        files.names.iter().for_each(|it| option("-proto", shown(it)));
    }
    if let Ok(Some(deadline)) = check.params.deadline() {
        option("-max-time", deadline.as_secs_f64().to_string());
    }

    let mut headers = |flag, metadata: Metadata| {
        for (name, value) in metadata.pairs() {
            option(flag, format!("{name}: {}", masked(name, value.unwrap_or_default())));
        }
    };
    let own = Metadata::new(&settings.metadata, Some(&check.params.metadata));
    if files.is_some() || check.params.metadata.is_empty() {
        headers("-H", own);
    } else {
        headers("-reflect-header", Metadata::new(&settings.metadata, None));
        headers("-rpc-header", own);
    }
    option("-d", messages.iter().map(Value::to_string).collect::<Vec<_>>().join(" "));

    words.extend([server.address.clone(), check.text.trim().trim_start_matches('/').to_owned()]);
    words.iter().map(|it| uat_shell::quote(it)).collect::<Vec<_>>().join(" ")
}

/// The harness leaves a short or ordinary secret alone, so here it is masked by where it stands.
fn masked(name: &str, value: String) -> String {
    match value.split_once(' ') {
        _ if value.is_empty() || !uat_shell::is_credential(name) => value,
        Some((scheme @ ("Basic" | "Bearer"), _)) => format!("{scheme} [REDACTED]"),
        _ => "[REDACTED]".into(),
    }
}
