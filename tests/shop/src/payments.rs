//! Paying for an order: a charge at the provider, and a receipt by mail.

use std::time::Duration;

use serde_json::{Value, json};

use crate::accounts::Account;
use crate::bugs::Bug;
use crate::database::Param::{Int, Text};
use crate::error::{Error, Result};
use crate::orders::{self, Order};
use crate::{Shop, mail};

const PATIENCE: Duration = Duration::from_secs(10);

/// Gives the id of the provider's charge.
pub fn pay(shop: &Shop, buyer: &Account, id: i64, card: &str) -> Result<String> {
    // The row comes first, so that two requests cannot both charge.
    let order = shop.database.transaction(true, |connection| {
        let order = orders::find_open(connection, buyer, id)?;
        let claim = "insert into payments (order_id) values ($1)
                     on conflict do nothing returning order_id";
        let claimed = connection.first::<Value>(claim, &[Int(id)])?;
        claimed.map(|_| order).ok_or_else(|| Error::refusal(409, "The order is already paid"))
    })?;
    let charge = match charge(shop, &order, card) {
        Ok(charge) => charge,
        Err(error) => {
            shop.database.lock().execute("delete from payments where order_id = $1", &[Int(id)])?;
            return Err(error);
        }
    };
    let paid = "update payments set charge = $1 where order_id = $2";
    shop.database.lock().execute(paid, &[Text(&charge), Int(id)])?;
    // The money is taken, so the payment stands whatever becomes of the receipt.
    if let Err(error) = send_receipt(shop, buyer, &order, &charge) {
        eprintln!("shop: no receipt for order {id}: {error}");
    }
    Ok(charge)
}

fn charge(shop: &Shop, order: &Order, card: &str) -> Result<String> {
    let unavailable = |why: String| Error { status: 503, message: format!("no payment: {why}") };
    let url = shop.pay_url.as_ref().ok_or_else(|| unavailable("SHOP_PAY_URL is not set".into()))?;
    let charge = json!({ "order": order.id, "amount_cents": order.total_cents, "card": card });
    let request = ureq::post(format!("{url}/charges")).content_type("application/json");
    let request = request.config().proxy(None).timeout_global(Some(PATIENCE)).build();
    match request.send(charge.to_string()).and_then(|it| it.into_body().read_to_vec()) {
        Ok(body) => {
            let id = serde_json::from_slice::<Value>(&body)?["id"].as_str().map(str::to_owned);
            id.ok_or_else(|| unavailable("the provider named no charge".into()))
        }
        Err(ureq::Error::StatusCode(402)) if shop.bugs.has(Bug::IgnoredDecline) => {
            Ok(String::new())
        }
        Err(ureq::Error::StatusCode(402)) => Err(Error::refusal(402, "The card was declined")),
        Err(error) => Err(unavailable(error.to_string())),
    }
}

fn send_receipt(shop: &Shop, buyer: &Account, order: &Order, charge: &str) -> Result<()> {
    let Some(server) = &shop.smtp_url else { return Ok(()) };
    if shop.bugs.has(Bug::NoReceipt) {
        return Ok(());
    }
    let Order { id, title, quantity, total_cents: cents, .. } = order;
    let total = format!("{}.{:02}", cents / 100, cents % 100);
    let text = format!("Thank you.\n\n{quantity} × {title}\nTotal: {total}\nCharge: {charge}");
    let to = format!("{}@bookshop.test", buyer.name);
    mail::send(server, &to, &format!("Your receipt for order {id}"), &text)
}
