//! A request's credentials, which are those of the nearest folder that has any.

use uat_lang::source::Node;

use super::fields::{scalar, text};
use crate::draft::{Auth, Request, Why};
use crate::script::Variables;

/// `holders` go from the collection to the request.
pub fn apply<'a>(
    holders: impl Iterator<Item = &'a Node>,
    request: &mut Request,
    variables: &mut Variables,
) -> Result<(), Why> {
    let given = holders.filter_map(|it| it.get("auth"));
    let Some(auth) = given.filter(|it| !matches!(&*text(it, "type"), "" | "inherit")).last() else {
        return Ok(());
    };
    let kind = text(auth, "type");
    // 2.0 has an object, and 2.1 a list of keys and values.
    let setting = |key: &str| {
        let settings = auth.get(&kind)?;
        let listed = || settings.items().iter().find(|it| text(it, "key") == key)?.get("value");
        settings.get(key).or_else(listed).map(scalar).filter(|it| !it.is_empty())
    };
    let mut filled = |key: &str| variables.template(&setting(key).unwrap_or_default());
    let mut put = |in_query: bool, name: String, value: String| {
        if in_query {
            request.query.push((name, value));
        } else {
            request.headers.retain(|(it, _)| !it.eq_ignore_ascii_case(&name));
            request.headers.push((name, value));
        }
    };
    let auth = match &*kind {
        "noauth" => None,
        "bearer" => Some(filled("token")?).filter(|it| !it.is_empty()).map(Auth::Bearer),
        "basic" => {
            Some(Auth::Basic { username: filled("username")?, password: filled("password")? })
        }
        "apikey" => {
            let name = filled("key")?;
            put(setting("in").is_some_and(|it| it == "query"), name.clone(), filled("value")?);
            request.api_key = Some(name);
            None
        }
        "oauth2" if setting("accessToken").is_some() => {
            let (token, prefix) = (filled("accessToken")?, filled("headerPrefix")?);
            if setting("addTokenTo").is_some_and(|it| it == "queryParams") {
                put(true, "access_token".into(), token);
            } else {
                let prefix = if prefix.is_empty() { "Bearer" } else { prefix.trim() };
                put(false, "Authorization".into(), format!("{prefix} {token}"));
            }
            None
        }
        _ => return Err(format!("uat does not sign in by {kind}")),
    };
    if auth.is_some() {
        request.headers.retain(|(it, _)| !it.eq_ignore_ascii_case("authorization"));
    }
    request.auth = auth;
    Ok(())
}
