//! The seeded bugs that `SHOP_BUGS` turns on.

use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Bug {
    /// An order is answered as placed, and never stored.
    LostOrder,
    /// An order is charged for one copy, whatever its quantity.
    WrongTotal,
    /// An order is never confirmed.
    StuckOrder,
    /// A cancelled order's copies do not go back on the shelf.
    LostStock,
    /// Any customer can read any order.
    LeakyOrders,
    /// The search tells capitals from small letters.
    StrictSearch,
    /// A payment that the provider declines is taken as made.
    IgnoredDecline,
    /// No receipt is mailed.
    NoReceipt,
    /// The API's search tells what the shop paid for a book. Only the OpenAPI document rules that out.
    LeakedCost,
    /// The API answers 500 to a quantity that is not a whole number.
    QuantityError,
    /// The search page echoes its query as markup.
    UnescapedSearch,
    /// Restocking without a token is accepted.
    OpenRestock,
    /// A gift note over the limit ends the process.
    NoteCrash,
}

const NAMES: [(&str, Bug); 13] = [
    ("lost-order", Bug::LostOrder),
    ("wrong-total", Bug::WrongTotal),
    ("stuck-order", Bug::StuckOrder),
    ("lost-stock", Bug::LostStock),
    ("leaky-orders", Bug::LeakyOrders),
    ("strict-search", Bug::StrictSearch),
    ("ignored-decline", Bug::IgnoredDecline),
    ("no-receipt", Bug::NoReceipt),
    ("leaked-cost", Bug::LeakedCost),
    ("quantity-error", Bug::QuantityError),
    ("unescaped-search", Bug::UnescapedSearch),
    ("open-restock", Bug::OpenRestock),
    ("note-crash", Bug::NoteCrash),
];

pub struct Bugs(Vec<Bug>);

impl Bugs {
    /// Reads names separated by commas.
    pub fn parse(list: &str) -> Result<Self> {
        let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(named).collect::<Result<_>>().map(Self)
    }

    pub fn has(&self, bug: Bug) -> bool {
        self.0.contains(&bug)
    }
}

fn named(name: &str) -> Result<Bug> {
    NAMES.iter().find(|(known, _)| *known == name).map(|(_, bug)| *bug).ok_or_else(|| {
        let known = NAMES.map(|(known, _)| known).join(", ");
        Error::fault(format!("SHOP_BUGS names the unknown bug {name:?}; the bugs are {known}"))
    })
}
