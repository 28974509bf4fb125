//! An order's life: placed, confirmed a moment later, perhaps cancelled.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::accounts::Account;
use crate::bugs::Bug;
use crate::database::Param::{Int, Text};
use crate::database::{Connection, Database, now_ms};
use crate::error::{Error, Result};
use crate::{Shop, books};

const LONGEST_NOTE: usize = 200;
const CONFIRMED_AFTER_MS: i64 = 300;
const SELECT: &str = "select orders.*, title from orders join books on books.id = book_id";

#[derive(Deserialize, Serialize)]
pub struct Order {
    pub id: i64,
    account: String,
    book_id: i64,
    pub title: String,
    pub quantity: i64,
    pub total_cents: i64,
    note: String,
    state: String,
}

pub fn place(shop: &Shop, buyer: &Account, book: i64, quantity: i64, note: &str) -> Result<Order> {
    if !(1..=10).contains(&quantity) {
        return Err(Error::refusal(422, "The quantity must be between 1 and 10"));
    }
    check_note(shop, note)?;
    let charged = if shop.bugs.has(Bug::WrongTotal) { 1 } else { quantity };
    shop.database.transaction(!shop.bugs.has(Bug::LostOrder), |connection| {
        let book = books::find(connection, book)?;
        if book.stock < quantity {
            return Err(Error::refusal(409, "Not enough copies in stock"));
        }
        books::adjust_stock(connection, book.id, -quantity)?;
        let total = book.price_cents * charged;
        let order = connection.first(
            "insert into orders (account, book_id, quantity, total_cents, note, state, placed_ms)
             values ($1, $2, $3, $4, $5, 'placed', $6) returning *, $7 as title",
            &[
                Text(&buyer.name),
                Int(book.id),
                Int(quantity),
                Int(total),
                Text(note),
                Int(now_ms()),
                Text(&book.title),
            ],
        )?;
        order.ok_or_else(|| Error::fault("the insert returned no order".to_owned()))
    })
}

fn check_note(shop: &Shop, note: &str) -> Result<()> {
    if note.chars().count() > LONGEST_NOTE {
        if shop.bugs.has(Bug::NoteCrash) {
            eprintln!("shop: the gift note overran its buffer");
            std::process::exit(70);
        }
        return Err(Error::refusal(422, "The gift note is too long"));
    }
    if note.contains(char::is_control) {
        return Err(Error::refusal(422, "The gift note must be one line of text"));
    }
    Ok(())
}

/// An account's orders, newest first.
pub fn list(shop: &Shop, account: &Account) -> Result<Vec<Order>> {
    let sql = format!("{SELECT} where account = $1 order by orders.id desc");
    shop.database.lock().all(&sql, &[Text(&account.name)])
}

/// One order, which only its buyer and the manager may see.
pub fn find(shop: &Shop, reader: &Account, id: i64) -> Result<Order> {
    let sees_all = reader.is_manager() || shop.bugs.has(Bug::LeakyOrders);
    find_where(&mut shop.database.lock(), id, |order| sees_all || order.account == reader.name)
}

fn find_where(connection: &mut Connection, id: i64, may: impl Fn(&Order) -> bool) -> Result<Order> {
    let order = connection.first(&format!("{SELECT} where orders.id = $1"), &[Int(id)])?;
    order.filter(may).ok_or_else(|| Error::refusal(404, "No such order"))
}

/// One of the buyer's own orders, unless it is cancelled.
pub fn find_open(connection: &mut Connection, buyer: &Account, id: i64) -> Result<Order> {
    let order = find_where(connection, id, |order| order.account == buyer.name)?;
    if order.state == "cancelled" {
        return Err(Error::refusal(409, "The order is already cancelled"));
    }
    Ok(order)
}

pub fn cancel(shop: &Shop, buyer: &Account, id: i64) -> Result<Order> {
    shop.database.transaction(true, |connection| {
        let order = find_open(connection, buyer, id)?;
        connection.execute("update orders set state = 'cancelled' where id = $1", &[Int(id)])?;
        if !shop.bugs.has(Bug::LostStock) {
            books::adjust_stock(connection, order.book_id, order.quantity)?;
        }
        Ok(Order { state: "cancelled".to_owned(), ..order })
    })
}

/// The warehouse's part: confirms the orders that have waited a moment.
pub fn confirm_due(shop: &Shop) -> Result<()> {
    if shop.bugs.has(Bug::StuckOrder) {
        return Ok(());
    }
    shop.database.lock().execute(
        "update orders set state = 'confirmed' where state = 'placed' and placed_ms <= $1",
        &[Int(now_ms() - CONFIRMED_AFTER_MS)],
    )
}

/// What each book has sold, cancelled orders aside.
pub fn report(database: &Database) -> Result<Value> {
    let books: Vec<Value> = database.lock().all(
        "select books.id, title, stock,
                cast(coalesce(sum(quantity), 0) as bigint) as sold,
                cast(coalesce(sum(total_cents), 0) as bigint) as revenue_cents
         from books left join orders on book_id = books.id and state <> 'cancelled'
         group by books.id, title, stock order by books.id",
        &[],
    )?;
    let sum = |column: &str| books.iter().filter_map(|book| book[column].as_i64()).sum::<i64>();
    Ok(json!({ "sold": sum("sold"), "revenue_cents": sum("revenue_cents"), "books": books }))
}
