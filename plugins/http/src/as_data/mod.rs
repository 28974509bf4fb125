//! Gives a check's request as data, and writes a changed request back into the check.
//!
//! A change is made in the place where the author wrote that part. So the check stays in its own
//! style, and keeps all that the data leaves out, such as a certificate or a raw body.

mod fields;
mod headers;
mod json;
mod marked;
mod outline;

use serde_json::{Map, Value};
use uat_plugin_api::request::{HttpRequest, WrittenCheck};
use uat_plugin_api::{Error, ErrorKind};

use fields::Group;
use outline::Outline;

type Table = Map<String, Value>;

pub fn read(check: &WrittenCheck, settings: &Table) -> Result<HttpRequest, Error> {
    let (outline, draft) = Outline::parse(check)?;
    let flag = |key: &str| check.params.get(key).and_then(Value::as_bool);
    let has_body = draft.body.is_some()
        || ["json", "form", "multipart", "body"].iter().any(|it| check.params.contains_key(*it));
    let method = draft.method.as_deref().unwrap_or(if has_body { "POST" } else { "GET" });

    let mut request = HttpRequest::new(method, outline.url());
    request.query = fields::read(&outline, Group::Query);
    request.form = fields::read(&outline, Group::Form);
    request.multipart = fields::read(&outline, Group::Multipart);
    request.json = json::read(&outline);
    headers::read(&outline, &draft, settings, &mut request);
    request.cookies = flag("cookies").unwrap_or(true);
    request.follow = flag("follow").unwrap_or(draft.follow);
    request.safe = flag("safe").unwrap_or(false);
    Ok(request)
}

pub fn write(
    wanted: &HttpRequest,
    check: Option<&WrittenCheck>,
    settings: &Table,
) -> Result<WrittenCheck, Error> {
    // No document can be expected to have an operation for these.
    let opt_out = settings.contains_key("openapi").then(|| ("contract".to_owned(), false.into()));
    let Some(check) = check else {
        let text = format!("{} {}", wanted.method, wanted.url);
        return Ok(WrittenCheck::new(text, opt_out.into_iter().collect()));
    };
    let original = read(check, settings)?;
    let (mut outline, _) = Outline::parse(check)?;
    if wanted.url != original.url {
        outline.set_url(&wanted.url);
        let segments = |url: &str| url.split('/').filter(|it| !it.is_empty()).count();
        if segments(&wanted.url) != segments(&original.url) {
            outline.params.extend(opt_out);
        }
    }
    fields::write(&mut outline, Group::Query, &wanted.query)?;
    fields::write(&mut outline, Group::Form, &wanted.form)?;
    fields::write(&mut outline, Group::Multipart, &wanted.multipart)?;
    if wanted.json != original.json {
        json::write(&mut outline, wanted.json.as_ref())?;
    }
    headers::leave_off(&mut outline, &original, wanted)?;
    for (key, was, is) in [
        ("cookies", original.cookies, wanted.cookies),
        ("follow", original.follow, wanted.follow),
        ("safe", original.safe, wanted.safe),
    ] {
        if was != is {
            outline.params.insert(key.into(), is.into());
        }
    }

    // What has gone may have implied the method, or hidden a header of the settings.
    let so_far = read(&outline.written(), settings)?;
    if so_far.method != wanted.method {
        outline.set_method(&wanted.method);
    }
    headers::remove_defaults(&mut outline, &so_far, wanted);
    json::fit_toml(&mut outline);
    Ok(outline.written())
}

/// Refuses a change that has no place in the check. To ignore it would send another request.
fn cannot_write(what: &str) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("this change to {what} cannot be written as a check"),
    )
}

#[cfg(test)]
mod tests;
