//! What the tester is shown on a phone, and when things go wrong.

use uat_tests::Sandbox;

use super::browser::play;
use super::server::Server;
use super::{INCREASED, project, recipe, uat};

#[test]
fn the_page_holds_steps_back_shows_a_failed_check_and_lets_the_step_be_done_again() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    play(&project, "failed_check.mjs", &[&server.link]);
    server.stop().says("cannot be saved");
    uat(&project, "gate notes").exits(0);
}

#[test]
fn the_demo_fits_a_phone_and_its_crash_can_be_reported() {
    let shop = Sandbox::demo().env("SHOP_BUGS", "note-crash");
    uat(&shop, "page build gift-order --out built.html").exits(0);
    let server = Server::start(&shop, "gift-order");
    play(&shop, "crash.mjs", &[&server.link]);
    server.stop();
    uat(&shop, "triage gift-order").exits(0).says("note: The shop went away");
}
