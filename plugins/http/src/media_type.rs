//! What a Content-Type says, and which one a file has.

use std::path::Path;

pub const JSON: &str = "application/json";
pub const FORM: &str = "application/x-www-form-urlencoded";

/// The value of a Content-Type header, in lower case.
pub struct MediaType(String);

impl MediaType {
    pub fn new(header: &str) -> Self {
        Self(header.to_ascii_lowercase())
    }

    /// The type without its parameters.
    pub fn essence(&self) -> &str {
        self.0.split(';').next().unwrap_or_default().trim()
    }

    pub fn charset(&self) -> Option<&str> {
        let value = self.0.split(';').skip(1).find_map(|p| p.trim().strip_prefix("charset="))?;
        Some(value.trim_matches(['"', '\'']))
    }

    pub fn is_json(&self) -> bool {
        let essence = self.essence();
        essence.ends_with("/json") || essence.ends_with("+json")
    }

    /// JSON, or a kin such as `application/x-ndjson`.
    pub fn has_json_strings(&self) -> bool {
        self.essence().contains("json")
    }

    /// Whether it says that there is a JSON value on each line.
    pub fn is_json_lines(&self) -> bool {
        const NAMES: [&str; 7] =
            ["ndjson", "ldjson", "jsonl", "jsonlines", "json-lines", "json-stream", "stream+json"];
        let subtype = self.essence().rsplit('/').next().unwrap_or_default();
        NAMES
            .iter()
            .filter_map(|it| subtype.strip_suffix(it))
            .any(|before| before.is_empty() || before.ends_with(['-', '+', '.']))
    }

    pub fn is_xml(&self) -> bool {
        let essence = self.essence();
        essence.ends_with("/xml") || essence.ends_with("+xml")
    }

    pub fn is_text(&self) -> bool {
        let essence = self.essence();
        essence.starts_with("text/")
            || self.is_json()
            || self.is_xml()
            || essence.ends_with("/javascript")
    }
}

/// The media type that a file's extension suggests.
pub fn of_file(path: &Path) -> &'static str {
    match &*path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase() {
        "csv" => "text/csv",
        "gif" => "image/gif",
        "htm" | "html" => "text/html",
        "jpeg" | "jpg" => "image/jpeg",
        "json" => JSON,
        "pdf" => "application/pdf",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" => "text/plain",
        "webp" => "image/webp",
        "xml" => "application/xml",
        "zip" => "application/zip",
        _ => "application/octet-stream",
    }
}
