//! Chooses the attached images that the page carries within itself.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use uat_record::{RunRecord, Verdict};

/// Past these, an image is linked to like any other attachment.
const IMAGE_BYTES: u64 = 2_000_000;
const TOTAL_BYTES: u64 = 10_000_000;

/// A `data:` URL for each attachment that is an image and fits. Failed cases come first.
pub fn embed<'a>(record: &'a RunRecord, dir: &Path) -> BTreeMap<&'a str, String> {
    let mut embedded = BTreeMap::new();
    let Ok(dir) = dir.canonicalize() else { return embedded };
    let mut room = TOTAL_BYTES;
    for failed in [true, false] {
        let cases = record.cases.iter().filter(|case| (case.verdict == Verdict::Fail) == failed);
        for path in cases.flat_map(|case| &case.checks).flat_map(|check| &check.attachments) {
            if !embedded.contains_key(path.as_str())
                && let Some(media_type) = media_type(path)
                && let Some(image) = read(&dir, path, room.min(IMAGE_BYTES))
            {
                room = room.saturating_sub(image.len() as u64);
                let url = format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(image));
                embedded.insert(path.as_str(), url);
            }
        }
    }
    embedded
}

fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        _ => None,
    }
}

/// The page gets passed around, so it takes in no file from outside the run's folder.
fn read(dir: &Path, path: &str, limit: u64) -> Option<Vec<u8>> {
    let path = dir.join(path).canonicalize().ok().filter(|path| path.starts_with(dir))?;
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= limit)?;
    fs::read(path).ok()
}
