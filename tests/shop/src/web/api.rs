//! The JSON API under /api. A name and password buy a bearer token; the token does the rest.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::message::{Reply, Request};
use super::{id, log, not_found, not_whole};
use crate::accounts::{self, Account};
use crate::bugs::Bug;
use crate::error::{Error, Result};
use crate::{Shop, books, orders, payments};

type Body = Map<String, Value>;

pub fn answer(shop: &Shop, request: &Request, segments: &[&str]) -> Result<Reply> {
    let caller = || bearer(shop, request);
    let (status, value) = match (request.method.as_str(), segments) {
        ("POST", ["tokens"]) => (201, issue_token(shop, request)?),
        ("GET", ["books"]) => (200, search(shop, request)?),
        ("GET", ["books", book]) => {
            (200, json!(books::find(&mut shop.database.lock(), id(book)?)?))
        }
        ("POST", ["books", book, "restock"]) => (200, restock(shop, request, book)?),
        ("POST", ["orders"]) => (201, place_order(shop, &caller()?, &body(request)?)?),
        ("GET", ["orders"]) => (200, json!(orders::list(shop, &caller()?)?)),
        ("GET", ["orders", order]) => (200, json!(orders::find(shop, &caller()?, id(order)?)?)),
        ("POST", ["orders", order, "cancel"]) => {
            (200, json!(orders::cancel(shop, &caller()?, id(order)?)?))
        }
        ("POST", ["orders", order, "pay"]) => (201, pay(shop, request, order)?),
        _ => return Err(not_found()),
    };
    Ok(Reply::json(status, &value))
}

/// A refusal says why. A fault's cause goes only to the log.
pub fn failure(error: &Error) -> Reply {
    if error.is_fault() {
        log(&format!("error: {error}"));
    }
    let message = if error.is_fault() { "Something went wrong" } else { &error.message };
    let reply = Reply::json(error.status, &json!({ "error": message }));
    if error.status == 401 { reply.header("WWW-Authenticate", "Bearer") } else { reply }
}

fn issue_token(shop: &Shop, request: &Request) -> Result<Value> {
    let decoded = credentials(request, "Basic").and_then(|text| BASE64_STANDARD.decode(text).ok());
    let pair = decoded.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
    let (name, password) = pair.split_once(':').unwrap_or_default();
    Ok(json!({ "token": accounts::sign_in(shop, name, password)?, "account": name }))
}

fn search(shop: &Shop, request: &Request) -> Result<Value> {
    let listed = |book: books::Book| {
        let mut listed = json!(book);
        if shop.bugs.has(Bug::LeakedCost) {
            listed["cost_cents"] = (book.price_cents / 2).into();
        }
        listed
    };
    Ok(books::search(shop, &request.query("q"))?.into_iter().map(listed).collect())
}

fn place_order(shop: &Shop, buyer: &Account, body: &Body) -> Result<Value> {
    let book = integer(body, "book")?;
    let quantity = match integer(body, "quantity") {
        Err(error) if shop.bugs.has(Bug::QuantityError) => Err(Error::fault(error.message)),
        other => other,
    }?;
    let note = match body.get("note") {
        None | Some(Value::Null) => "",
        Some(Value::String(note)) => note,
        Some(_) => return Err(Error::refusal(422, "The note must be text")),
    };
    let mut answer = json!(orders::place(shop, buyer, book, quantity, note)?);
    answer["message"] = "order placed".into();
    Ok(answer)
}

fn pay(shop: &Shop, request: &Request, order: &str) -> Result<Value> {
    let (buyer, order, body) = (bearer(shop, request)?, id(order)?, body(request)?);
    let card = body.get("card").and_then(Value::as_str).filter(|card| !card.is_empty());
    let card = card.ok_or_else(|| Error::refusal(422, "The card must be the provider's token"))?;
    Ok(json!({ "order": order, "charge": payments::pay(shop, &buyer, order, card)? }))
}

fn restock(shop: &Shop, request: &Request, book: &str) -> Result<Value> {
    let unchecked = shop.bugs.has(Bug::OpenRestock) && request.header("Authorization").is_none();
    if !unchecked && !bearer(shop, request)?.is_manager() {
        return Err(Error::refusal(403, "Only the manager can restock"));
    }
    Ok(json!(books::restock(shop, id(book)?, integer(&body(request)?, "copies")?)?))
}

fn bearer(shop: &Shop, request: &Request) -> Result<Account> {
    let account = accounts::signed_in(shop, credentials(request, "Bearer").unwrap_or_default())?;
    account.ok_or_else(|| Error::refusal(401, "A valid token is required"))
}

fn credentials<'a>(request: &'a Request, scheme: &str) -> Option<&'a str> {
    let (given, credentials) = request.header("Authorization")?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then_some(credentials)
}

fn body(request: &Request) -> Result<Body> {
    serde_json::from_slice(&request.body)
        .map_err(|_| Error::refusal(400, "The body must be a JSON object"))
}

fn integer(body: &Body, field: &str) -> Result<i64> {
    body.get(field).and_then(Value::as_i64).ok_or_else(|| not_whole(field))
}
