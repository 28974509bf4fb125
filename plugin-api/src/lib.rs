//! Write a verifier for the `uat` acceptance-test harness.
//!
//! A verifier turns a check into a JSON observation. The harness does the rest: expectations,
//! captures, polling, masking and reports.
//!
//! `uat plugin new NAME` writes a crate to start from. It has `crate-type = ["cdylib"]`, and
//! depends on this crate and on `serde` with its `derive` feature.
//!
//! ```
//! #![forbid(unsafe_code)]
//!
//! use std::collections::BTreeMap;
//!
//! use serde::Deserialize;
//! use uat_plugin_api::schemars::{self, JsonSchema};
//! use uat_plugin_api::testing::Tester;
//! use uat_plugin_api::{Check, Context, Description, Error, Evidence, Observation, Verifier, json};
//!
//! /// The keys of `[verifiers.ledger]` in uat.toml.
//! #[derive(Deserialize, JsonSchema)]
//! struct Settings {
//!     opening_balances: BTreeMap<String, i64>,
//! }
//!
//! /// The keys that a check may add to `kind`, `text` and `expect`.
//! #[derive(Deserialize, JsonSchema)]
//! struct Params {
//!     deposit: Option<i64>,
//! }
//!
//! struct Ledger {
//!     balances: BTreeMap<String, i64>,
//! }
//!
//! impl Verifier for Ledger {
//!     type Settings = Settings;
//!     type Params = Params;
//!
//!     fn describe() -> Description {
//!         Description::new("ledger", "1.0.0").enforces_read_only().implies("error not exists")
//!     }
//!
//!     fn open(settings: Settings, _context: &Context) -> Result<Self, Error> {
//!         Ok(Self { balances: settings.opening_balances })
//!     }
//!
//!     fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
//!         // A recipe may expect this refusal, so it is an observation.
//!         let Some(balance) = self.balances.get_mut(&check.text) else {
//!             let error = json!({ "code": "no_account", "message": "there is no such account" });
//!             return Observation::new(&json!({ "error": error }));
//!         };
//!         if let Some(amount) = check.params.deposit {
//!             if check.read_only {
//!                 return Err(Error::read_only("a verify cannot make a deposit"));
//!             }
//!             *balance += amount;
//!         }
//!         let evidence = Evidence::new().output(format!("{}: {balance}", check.text));
//!         Ok(Observation::new(&json!({ "balance": balance }))?.with(evidence))
//!     }
//! }
//!
//! uat_plugin_api::export_verifier!(Ledger);
//!
//! // In a unit test:
//! let mut ledger = Tester::<Ledger>::open(&json!({ "opening_balances": { "sales": 100 } }))?;
//! ledger.scenario("sales", &json!({ "deposit": 20 }))?;
//! assert_eq!(ledger.verify("sales", &json!({}))?.json()["balance"], 120);
//! assert!(ledger.verify("sales", &json!({ "deposit": 1 })).is_err());
//! # Ok::<(), Error>(())
//! ```
//!
//! # Compatibility
//!
//! A library built with any version of this crate loads in every later `uat`, whichever compiler
//! built either. The crate grows by new fields, variants and provided methods. So its types are
//! `#[non_exhaustive]`: make them with their constructors, and give each `match` a `_` arm.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod check;
mod context;
pub mod coverage;
mod description;
mod error;
mod evidence;
mod host;
mod observation;
pub mod request;
pub mod service;
pub mod testing;
mod verifier;

pub use check::{Check, Literal, Part};
pub use context::Context;
pub use description::{Description, ReadOnly, capability};
pub use error::{Error, ErrorKind};
pub use evidence::Evidence;
pub use observation::Observation;
pub use verifier::{Empty, Verifier};
pub use {schemars, serde_json, serde_json::json};

/// The version of the message protocol that this crate speaks.
pub const PROTOCOL: u32 = 1;

/// For the export macro and the harness. Not part of the crate's stable interface.
#[doc(hidden)]
pub mod __private {
    pub use crate::host::{Host, PANIC, call_shared};
    pub use uat_plugin_abi as abi;
}

/// Makes a [`Verifier`] loadable. Use it once, in a crate with `crate-type = ["cdylib"]`.
///
/// A panic in the verifier is caught, and costs the one check an error.
#[macro_export]
macro_rules! export_verifier {
    ($verifier:ty) => {
        const _: () = {
            struct UatEntry;
            impl $crate::__private::abi::Entry for UatEntry {
                fn call(request: &[u8]) -> ::std::vec::Vec<u8> {
                    $crate::__private::call_shared::<$verifier>(request)
                }
            }
            $crate::__private::abi::export_entry!(UatEntry);
        };
    };
}
