//! Each seeded bug fails exactly the cases that it should.

use uat_tests::Sandbox;

use super::{RUN, assert_passed, surprises};

#[track_caller]
fn assert_caught(bug: &str, failed: &[&str]) {
    let sandbox = Sandbox::demo().env("SHOP_BUGS", bug);
    let ran = sandbox.uat(&[&RUN[..], &["--jobs", "4"]].concat()).exits(1);
    let mut expected: Vec<String> =
        failed.iter().map(|id| format!("{id} fail EXPECTATION")).collect();
    expected.sort();
    assert_eq!(surprises(&ran), expected, "{ran}");
}

#[test]
fn lost_order_fails_every_case_that_looks_for_an_order() {
    let steps = ["checkout/place-order", "checkout/confirmed", "checkout/cancel"];
    let stories = ["US-005", "US-007", "US-008", "US-009", "US-010", "US-013", "US-018", "US-019"];
    assert_caught("lost-order", &[&steps[..], &stories].concat());
}

#[test]
fn wrong_total_fails_the_cases_that_price_several_copies() {
    assert_caught("wrong-total", &["checkout/place-order", "US-008"]);
}

#[test]
fn stuck_order_fails_the_cases_that_wait_for_confirmation() {
    assert_caught("stuck-order", &["checkout/confirmed", "US-009"]);
}

#[test]
fn lost_stock_fails_the_cases_that_cancel() {
    assert_caught("lost-stock", &["checkout/cancel", "US-010"]);
}

#[test]
fn leaky_orders_fails_the_story_with_a_second_customer() {
    assert_caught("leaky-orders", &["US-005"]);
}

#[test]
fn strict_search_fails_the_story_that_searches_in_small_letters() {
    assert_caught("strict-search", &["US-002"]);
}

#[test]
fn ignored_decline_fails_the_story_with_a_declined_card() {
    assert_caught("ignored-decline", &["US-019"]);
}

#[test]
fn no_receipt_fails_the_story_that_pays() {
    assert_caught("no-receipt", &["US-018"]);
}

#[test]
fn leaked_cost_is_caught_by_the_contract_alone() {
    let sandbox = Sandbox::demo().env("SHOP_BUGS", "leaked-cost");
    sandbox.uat(&RUN).exits(1).says("('cost_cents' was unexpected) (tests/shop/openapi.yml:");
    sandbox.write("uat.toml", sandbox.read("uat.toml").replace("openapi =", "# openapi ="));
    assert_passed(&sandbox.uat(&RUN), false);
}

#[test]
fn recipes_do_not_trip_the_input_bugs() {
    let bugs = "quantity-error,unescaped-search,open-restock,note-crash";
    assert_passed(&Sandbox::demo().env("SHOP_BUGS", bugs).uat(&RUN), false);
}

#[test]
fn misspelt_bug_stops_the_shop_from_starting() {
    let sandbox = Sandbox::demo().env("SHOP_BUGS", "lost-ordre");
    sandbox.uat(&RUN).exits(3).says("unknown bug \"lost-ordre\"");
}
