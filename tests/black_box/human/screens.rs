//! What the tester is shown on a phone, and when things go wrong.

use uat_tests::Sandbox;

use super::browser::play;
use super::server::Server;
use super::{INCREASED, project, recipe, uat};
use crate::reports::browsers::{BROWSER_VARIABLE, test_in_each_browser};

test_in_each_browser!(
    the_page_holds_steps_back_shows_a_failed_check_and_lets_the_step_be_done_again,
    the_demo_fits_a_phone_and_its_crash_can_be_reported
);

fn the_page_holds_steps_back_shows_a_failed_check_and_lets_the_step_be_done_again(browser: &str) {
    let project = project(&recipe(INCREASED)).env(BROWSER_VARIABLE, browser);
    let server = Server::start(&project, "notes");
    play(&project, "failed_check.mjs", &[&server.link]);
    server.stop().says("cannot be saved");
    uat(&project, "gate notes").exits(0);
}

fn the_demo_fits_a_phone_and_its_crash_can_be_reported(browser: &str) {
    let shop = Sandbox::demo().env("SHOP_BUGS", "note-crash").env(BROWSER_VARIABLE, browser);
    uat(&shop, "page build gift-order --out built.html").exits(0);
    let server = Server::start(&shop, "gift-order");
    play(&shop, "crash.mjs", &[&server.link]);
    server.stop();
    uat(&shop, "triage gift-order").exits(0).says("note: The shop went away");
}
