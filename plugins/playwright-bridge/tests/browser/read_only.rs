//! What a verify cannot do.

use serde_json::json;
use uat_plugin_api::ErrorKind;
use uat_tests::wait_until;

use crate::Visit;

const SEND: &str = "await page.evaluate(() => new Promise((sent) => {
    const socket = new WebSocket(location.origin.replace('http', 'ws') + '/socket');
    socket.onopen = () => sent(socket.send('buy'));
}))";

#[test]
fn every_way_to_write_is_blocked_even_if_the_code_hides_it() {
    let mut visit = Visit::new();
    let in_node = format!("await fetch('{}/write', {{ method: 'PUT' }})", visit.site.url);
    for write in [
        "await page.evaluate(() => fetch('/write', { method: 'DELETE' }))",
        "await page.click('button')",
        "await Promise.all([page.waitForEvent('requestfailed'),
            page.evaluate(() => navigator.sendBeacon('/write', 'x'))])",
        "await page.request.post('/write')",
        "await page.request.post('/search-and-destroy')",
        "const other = await context.newPage(); await other.goto('/'); await other.click('button')",
        "const other = await context.browser().newPage(); await other.goto(page.url());
            await other.click('button')",
        "await page.evaluate(() => new Promise((done) => {
            const code = `fetch('${location.origin}/write', { method: 'POST' }).catch(() => postMessage(1))`;
            new Worker(URL.createObjectURL(new Blob([code]))).onmessage = () => done();
        }))",
        "await page.route('**/login', (route) => route.continue(), { times: 1 }); await page.click('button')",
        "await page.route('**/login', (route) => route.fetch().catch(() => route.abort()), { times: 1 });
            await page.click('button')",
        &in_node,
        SEND,
    ] {
        let code = format!("await page.goto('/'); try {{ {write} }} catch {{}}");
        let error = visit.verify(&code).expect_err(write);
        assert_eq!(error.kind, ErrorKind::ReadOnly, "{write}: {error}");
    }
    assert_eq!(visit.site.writes(), [""; 0]);

    visit.see(&format!("await page.goto('/'); await page.request.post('/write'); {SEND}"));
    wait_until("a scenario's writes arrive", || visit.site.writes() == ["POST /write", "message"]);
}

#[test]
fn a_verify_reads_and_may_post_what_is_declared_safe() {
    let mut visit = Visit::new();
    let search =
        "await page.goto('/'); await page.evaluate(() => fetch('/search', { method: 'POST' }))";
    assert_eq!(visit.verify(search).unwrap().json()["title"], "Shop");
    let trusted = visit.browser.verify("await request.post('/write')", &json!({ "safe": true }));
    assert!(trusted.unwrap().evidence.notes[0].contains("safe = true"));
    assert_eq!(visit.site.writes(), ["POST /search", "POST /write"]);
}

/// Leaves an open socket's `send` in the page, bound to it.
fn connect(path: &str) -> String {
    format!(
        "await page.goto('/'); await page.evaluate(() => new Promise((opened) => {{
            const socket = new WebSocket(location.origin.replace('http', 'ws') + '{path}');
            window.send = socket.send.bind(socket);
            socket.onopen = () => opened();
        }}));"
    )
}

#[test]
fn a_scenario_has_the_browsers_own_websocket() {
    let code = format!(
        "const opened = page.waitForEvent('websocket'); {} await opened;
        return page.evaluate(() => {{
            const socket = new WebSocket(location.origin.replace('http', 'ws') + '/socket');
            return [String(WebSocket), String(socket), Object.keys(socket)];
        }})",
        connect("/socket")
    );
    let native = json!(["function WebSocket() { [native code] }", "[object WebSocket]", []]);
    assert_eq!(Visit::new().see(&code)["value"], native);
}

#[test]
fn a_socket_that_a_scenario_opened_is_guarded_only_during_a_verify() {
    const WRITE: &str = "await page.evaluate(() => send('buy'))";
    let mut visit = Visit::new();
    visit.see(&connect("/socket"));
    visit.see(
        r#"await page.evaluate(() => document.body.insertAdjacentHTML('beforeend',
            '<div style="height: 99999px"></div><iframe loading=lazy src=/me></iframe>'))"#,
    );
    let error = visit.verify(WRITE).unwrap_err();
    assert!(error.message.contains("a WebSocket message to ws://"), "{error}");
    assert_eq!(visit.site.writes(), [""; 0]);
    visit.see(WRITE);
    wait_until("the scenario's message arrives", || visit.site.writes() == ["message"]);

    visit.verify(&(connect("/socket/safe") + WRITE)).unwrap();
    wait_until("a message to a safe URL arrives", || visit.site.writes().len() == 2);
}
