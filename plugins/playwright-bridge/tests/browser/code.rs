//! Checks whose text is Playwright code.

use serde_json::{Value, json};
use uat_playwright_bridge::Browser;
use uat_plugin_api::{ErrorKind, Part, Verifier, capability};

use crate::Visit;

const SIGN_IN: &str = "await page.goto('/'); await page.fill('#pin', 'open sesame');
    await page.click('button'); await expect(page.locator('h1')).toHaveText('Welcome');";

/// Runs `code` with `value` for each `@@`.
fn returned(visit: &mut Visit, code: &str, value: &Value) -> Value {
    let pieces = code.split("@@").flat_map(|text| [Part::value(value.clone()), Part::text(text)]);
    let seen = visit.browser.observe(pieces.skip(1).collect(), &json!({}), false).unwrap().json();
    assert_eq!(seen.get("error"), None);
    seen["value"].clone()
}

#[test]
fn the_page_and_the_returned_value_are_observed() {
    let mut visit = Visit::new();
    let seen =
        visit.see("await page.goto('/'); return { count: await page.locator('h1').count() }");
    assert_eq!(seen["url"], format!("{}/", visit.site.url));
    assert_eq!(seen["title"], "Shop");
    assert!(seen["text"].as_str().unwrap().starts_with("Books"));
    assert_eq!(seen["value"], json!({ "count": 1 }));
    assert_eq!((&seen["console_errors"], &seen["failed_requests"]), (&json!([]), &json!([])));
    assert_eq!(visit.see("const context = 1").get("value"), None);
    let odd = visit.see(r"return [NaN, new Set([1]), '\ud800', '\\ud800']");
    assert_eq!(odd["value"], json!(["NaN", [1], "\u{fffd}", r"\ud800"]));
}

#[test]
fn console_errors_and_failed_requests_belong_to_the_check_that_met_them() {
    let mut visit = Visit::new();
    let seen = visit.see("await page.goto('/broken')");
    let errors = seen["console_errors"].as_array().unwrap();
    assert!(errors.contains(&json!("no stock")) && errors.contains(&json!("Uncaught Error: boom")));
    let url = format!("{}/missing.png", visit.site.url);
    let missing = json!({ "method": "GET", "url": url, "status": 404, "error": null });
    assert_eq!(seen["failed_requests"], json!([missing]));
    assert_eq!(visit.see("await page.goto('/')")["console_errors"], json!([]));
}

#[test]
fn a_value_stays_a_value_wherever_it_stands() {
    let mut visit = Visit::new();
    let text = "'\"`${1}\\ */ \n // (a|b]-/ \u{2028}é";
    let code = r#"// it's @@
        /* " @@ */ const quotes = /['"`]/, half = 4 / 2; if (half) /'/.test('');
        return [@@, '@@', "@@", `@@`, `<${ '@@' }$@@>`, { @@: 1 }, /^@@$/u.test(@@), /^[@@]$/.test('c')]"#;
    assert_eq!(
        returned(&mut visit, code, &json!(text)),
        json!([text, text, text, text, format!("<{text}${text}>"), { text: 1 }, true, false])
    );
    let typed = returned(&mut visit, "return [1-@@, '@@', @@.toFixed(1)]", &json!(-5));
    assert_eq!(typed, json!([6, "-5", "-5.0"]));
    let object = json!({ "__proto__": [null, "9007199254740993"] });
    assert_eq!(returned(&mut visit, "return (() => @@)()", &object), object);
}

#[test]
fn big_integers_keep_their_digits() {
    let big: Value = serde_json::from_str("123456789012345678901234567891").unwrap();
    let seen = returned(&mut Visit::new(), "return [@@, `#@@`]", &big);
    assert_eq!(seen, json!([big, format!("#{big}")]));
}

#[test]
fn a_failure_is_observed_whether_or_not_it_was_awaited() {
    let mut visit = Visit::new();
    visit.see("await page.goto('/'); page.setDefaultTimeout(200)");
    let wrong = "(page.locator('h1')).toHaveText('Films', { timeout: 200 })";
    for (code, expected) in [
        (format!("await expect{wrong}"), "assertion"),
        (format!("expect{wrong}"), "assertion"),
        (format!("await expect.soft{wrong}"), "assertion"),
        (
            format!("[1].forEach(async () => {{ await page.title(); await expect{wrong} }})"),
            "assertion",
        ),
        ("try { expect.configure({ soft: true })(1).not.toBe(1) } catch {}".into(), "assertion"),
        ("expect.poll(() => 1, { timeout: 200 }).toBe(2)".into(), "assertion"),
        ("page.locator('#nowhere').click()".into(), "action_timeout"),
        ("page.waitForURL('**/nowhere')".into(), "action_timeout"),
        ("Promise.reject('no')".into(), "exception"),
        ("throw undefined".into(), "exception"),
    ] {
        let seen = visit.scenario(&code).unwrap().json();
        assert_eq!(seen["error"]["code"], expected, "{code}: {seen}");
        assert!(!seen["error"]["message"].as_str().unwrap().contains('\u{1b}'));
    }
}

#[test]
fn a_failure_that_the_code_handles_is_none() {
    Visit::new().see(
        "await page.goto('/');
        await expect(page).toHaveTitle('Films', { timeout: 100 }).catch(() => {});
        let tries = 0;
        await expect(() => expect(++tries).toBe(2)).toPass();
        await Promise.race([page.locator('h1').waitFor(), page.locator('#never').waitFor()])",
    );
}

#[test]
fn mistakes_in_the_code_are_invalid_and_name_their_line() {
    let mut visit = Visit::new();
    for code in ["1;\nawait page.goto('/'", "1;\npgae.title()", "1;\npage.clik('a')"] {
        let error = visit.scenario(code).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid);
        assert!(error.message.contains("line 2"), "{error}");
    }
    for code in [" ", "return [page.title()]", "const a = []; a.push(a); return a"] {
        assert_eq!(visit.scenario(code).unwrap_err().kind, ErrorKind::Invalid, "{code}");
    }
}

#[test]
fn code_that_is_only_comments_is_refused_by_lint_and_by_a_run() {
    assert!(Browser::describe().can(capability::LINT));
    let mut visit = Visit::new();
    for parts in [
        vec![Part::text("// TODO")],
        vec![Part::text("\n/* a\n// b */ ; // c\r\n/**/")],
        vec![Part::text("// "), Part::value("\nreturn 1")],
    ] {
        let linted = visit.browser.lint(parts.clone(), &json!({}), true).unwrap_err();
        for error in [linted, visit.browser.observe(parts, &json!({}), true).unwrap_err()] {
            assert_eq!(error.kind, ErrorKind::Invalid);
            assert!(error.message.contains("only comments"), "{error}");
        }
    }
    for code in ["// as it is\nreturn", "/* a */ await page.title() /* b */"] {
        assert!(visit.browser.lint(vec![Part::text(code)], &json!({}), true).unwrap().is_empty());
        visit.see(code);
    }
}

#[test]
fn returning_false_is_observed_and_is_implied_to_be_a_failure() {
    assert_eq!(Visit::new().see("return page.getByText('Nope').isVisible()")["value"], false);
    assert_eq!(Browser::describe().vetoes, ["value != false"]);
}

#[test]
fn an_assertion_that_is_never_made_is_invalid() {
    let mut visit = Visit::new();
    for (code, cause) in [
        ("await expect(page.getByText('Nope')).toBeVisible", "`toBeVisible` is never called"),
        ("expect.soft(1).not.toBe", "`toBe` is never called"),
        ("const one = expect(1); one.toBe(1); one.toBeNull", "`toBeNull` is never called"),
        ("expect(1).toBe(1); expect(1 == 2)", "no matcher"),
        ("await expect(page.locator('h1')).not", "no matcher"),
        ("await expect.poll(() => 1)", "no matcher"),
    ] {
        let error = visit.scenario(&format!("\n{code}")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Invalid, "{code}");
        assert!(error.message.contains(cause) && error.message.contains("line 2"), "{error}");
    }
    for code in [
        "expect(false).toBeTrue",
        "// a test\nasync ({ page }) => { expect(1).toBe(2) };",
        "async function main() { expect(1).toBe(2) }",
        "return () => expect(1).toBe(2)",
    ] {
        assert_eq!(visit.scenario(code).unwrap_err().kind, ErrorKind::Invalid, "{code}");
    }
}

#[test]
fn an_assertion_may_be_abandoned_by_a_retry_or_a_failure() {
    let mut visit = Visit::new();
    visit.see(
        "async function second() { if (++tries < 2) throw Error('not yet'); return 2 }
        let tries = 0;
        await expect(async () => expect(2).toBe(await second())).toPass()",
    );
    let seen = visit.scenario("expect(1).toBe(await Promise.reject('no'))").unwrap().json();
    assert_eq!(seen["error"]["message"], "no");
}

#[test]
fn an_app_that_is_down_gives_no_observation() {
    let code = format!("await page.goto('http://127.0.0.1:{}')", uat_tests::free_port());
    assert_eq!(Visit::new().scenario(&code).unwrap_err().kind, ErrorKind::Unavailable);
}

#[test]
fn what_the_code_prints_is_output_and_never_a_message() {
    let code = r#"console.log('{"ok":1}'); process.stdout.write('{"ok":2}\n'); return 3"#;
    let seen = Visit::new().scenario(code).unwrap();
    assert_eq!(seen.json()["value"], 3);
    assert!(seen.evidence.output.unwrap().starts_with("{\"ok\":1}\n{\"ok\":2}\n"));
}

#[test]
fn standard_input_is_empty_and_never_the_messages() {
    let code =
        "const chunks = []; for await (const it of process.stdin) chunks.push(it); return chunks";
    assert_eq!(Visit::new().see(code)["value"], json!([]));
}

#[test]
fn each_check_leaves_a_screenshot_and_on_request_a_trace() {
    let mut visit = Visit::new();
    let plain = visit.scenario("await page.goto('/')").unwrap().evidence.attachments;
    let error = visit.browser.scenario("nothing()", &json!({ "trace": true })).unwrap_err();
    let files = [plain, error.evidence.attachments].concat();
    let starts: Vec<_> =
        files.iter().map(|file| std::fs::read(file).unwrap()[..4].to_vec()).collect();
    assert_eq!(starts, [b"\x89PNG", b"\x89PNG", b"PK\x03\x04"]);
    assert_ne!(files[0], files[1]);
    assert!(files.iter().all(|file| file.starts_with(&visit.browser.context.artifacts)));
}

#[test]
fn passwords_cookies_and_authorization_are_flagged_as_secrets() {
    let code = format!(
        "{SIGN_IN}
        await page.evaluate(() => fetch('/me', {{ headers: {{ authorization: 'Bearer in-page' }} }}));
        await request.get('/me', {{ headers: {{ Authorization: 'Bearer in-node' }} }})"
    );
    let secrets = Visit::new().scenario(&code).unwrap().evidence.secrets;
    for secret in ["open sesame", "cookie-123456", "in-page", "in-node"] {
        assert!(secrets.iter().any(|found| found == secret), "{secret} in {secrets:?}");
    }
}

#[test]
fn a_password_is_flagged_in_a_document_that_a_script_wrote() {
    let code = "await page.setContent('<input type=password>');
        await page.locator('input').fill('open sesame'); return 1";
    let secrets = Visit::new().scenario(code).unwrap().evidence.secrets;
    assert!(secrets.iter().any(|it| it == "open sesame"), "{secrets:?}");
}

#[test]
fn the_command_can_be_pasted_into_a_shell() {
    let mut visit = Visit::new();
    visit.see("await page.goto('/')");
    let line = visit.scenario("return 'at ' + await page.title() // why").unwrap().evidence.command;
    let ran = std::process::Command::new("sh").arg("-c").arg(line.unwrap()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout), "at Shop\n");
}

#[test]
fn a_reset_forgets_all_but_the_session_it_is_given() {
    const WHO: &str =
        "await page.goto('/me'); return page.evaluate(() => localStorage.basket ?? null)";
    let mut visit = Visit::new();
    visit.see(&format!("{SIGN_IN} await page.evaluate(() => {{ localStorage.basket = 'Dune' }})"));
    let session = visit.browser.verifier.session().unwrap();

    visit.browser.reset(None).unwrap();
    let seen = visit.see(WHO);
    assert_eq!((&seen["text"], &seen["value"]), (&json!("cookies:"), &Value::Null));

    let restarted = crate::Site::start();
    visit.browser.context.url = Some(restarted.url.clone());
    visit.browser.reset(session).unwrap();
    let seen = visit.see(WHO);
    assert_eq!(seen["text"], "cookies: sid=cookie-123456");
    assert_eq!(seen["value"], "Dune");
}

#[test]
fn an_observation_is_cut_to_the_limit_and_the_output_is_not() {
    let mut visit = Visit::new();
    visit.browser.context.observation_limit = 2000;
    visit.browser.reset(None).unwrap();
    let seen =
        visit.scenario("await page.setContent('é '.repeat(9000) + 'end'); return 7").unwrap();
    assert!(seen.as_json().len() <= 2000);
    assert_eq!(seen.json()["value"], 7);
    assert_eq!(seen.evidence.truncated, ["text"]);
    assert!(seen.evidence.output.unwrap().ends_with("é end"));
}
