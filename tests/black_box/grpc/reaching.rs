//! Getting the library, describing the server, credentials and TLS.

use std::fs;

use uat_tests::{Certificates, Sandbox, binary};

use super::{ERR, FAIL, PASS, call, library, play, project};
use crate::plugins::rig::assert_nowhere;

#[test]
fn without_the_library_the_kind_says_how_to_get_it() {
    let recipe = "id = 'r'\ntitle = 'R'\n[[stories]]\nid = 'US-1'\ntext = 'Story'\n";
    let sandbox = Sandbox::new().file("recipes/r.toml", recipe.to_owned() + &call("Echo", ""));
    for config in ["", "[verifiers.grpc]\nproto = 'a.proto'"] {
        sandbox.write("uat.toml", config);
        sandbox.uat(&["lint"]).exits(2).says("plugins/grpc/Cargo.toml").says("uat guide grpc");
    }
}

#[test]
fn the_library_installed_with_uat_is_found_unnamed_and_gives_way_to_a_named_one() {
    let sandbox = Sandbox::new().file("prefix/bin/uat", "").file("uat.toml", "");
    // A program that this process had open for writing could be busy in another test's fork.
    let mut copy = sandbox.command_for("cp".as_ref(), &["-p"]);
    assert!(copy.arg(binary("uat")).arg("prefix/bin/uat").status().unwrap().success());
    std::os::unix::fs::symlink("prefix/bin/uat", sandbox.path("link")).unwrap();
    let list = |more: &[&str]| {
        let args = [&["plugin", "list"], more].concat();
        let output = sandbox.command_for(&sandbox.path("link"), &args).output().unwrap();
        sandbox.ran(&output).exits(0).stdout
    };
    assert!(!list(&[]).contains("grpc"));

    let installed = "prefix/lib/uat/libuat_grpc_plugin.so";
    sandbox.write(installed, fs::read(library()).unwrap());
    sandbox.write("prefix/lib/uat/libother.so", "never loaded");
    assert!(list(&[]).contains(installed));
    let named = list(&["--plugin", library()]);
    assert!(named.contains("grpc") && !named.contains(installed), "{named}");
}

#[test]
fn files_that_do_not_compile_end_the_run_before_the_app_starts() {
    for (settings, why) in [
        ("proto = 'gone.proto'", "gone.proto is no file"),
        ("proto = 'bad.proto'", "bad.proto:2:"),
        ("proto = 'proto/shop/books.proto'\nimport_paths = '.'", "shop/types.proto"),
        ("url = 'localhost:1'", "must be http://HOST:PORT"),
    ] {
        let sandbox = project("app.py", settings, &[call("Echo", "")]);
        sandbox.write("bad.proto", "syntax = 'proto3';\nmessage {");
        sandbox.uat(&["run"]).exits(2).says(why);
    }
}

#[test]
fn a_server_without_reflection_is_said_to_need_proto() {
    play("app.py --reflection none", "", &[(call("Echo", ""), ERR, "the setting `proto`")]);
}

#[test]
fn metadata_goes_both_ways_and_its_credentials_are_masked() {
    let echoed = r#"
        metadata = { X-Tag = ['a', 7], x-raw-bin = 'AP8=', x-api-key = "it's-a-key-4711" }
        expect = ["metadata.x-tag == 'a, 7'", "metadata.x-raw-bin == 'AP8='", 'trailers.x-session-token exists']"#;
    let anonymous = "metadata.authorization = []\nexpect = [\"code == 'UNAUTHENTICATED'\"]";
    let server = "app.py --token \"Bearer $TOKEN\"".replace("$TOKEN", "t0ken-of-ann-1");
    let cases = [
        (call("Echo", echoed), PASS, "-rpc-header 'x-tag: 7'"),
        (call("Echo", anonymous), PASS, ""),
        (call("Echo", "expect = ['metadata == 1', 'trailers == 1']"), FAIL, "[REDACTED]"),
    ];
    let ran = play(&server, "metadata.authorization = 'Bearer t0ken-of-ann-1'", &cases);
    for secret in ["t0ken-of-ann-1", "a-key-4711", "from-the-server-77"] {
        assert_nowhere(&ran, secret);
    }
    play(&server, "", &[(call("Echo", ""), ERR, "Put credentials in the setting `metadata`")]);
}

#[test]
fn tls_checks_the_server_and_shows_a_client_certificate() {
    let (own, other) = (Certificates::for_hosts(&["127.0.0.1"]), Certificates::new());
    let [key, cert, ca] = [&own.server_key, &own.server_cert, &own.ca].map(|it| it.display());
    let client =
        format!("cert = '{}'\nkey = '{}'", own.client_cert.display(), own.client_key.display());
    let instances = [
        ("127.0.0.1", format!("ca = '{ca}'\n{client}"), PASS, "-cacert"),
        ("127.0.0.1", format!("insecure = true\n{client}"), PASS, "-insecure"),
        (
            "127.0.0.1",
            format!("ca = '{}'\n{client}", other.ca.display()),
            ERR,
            "invalid peer certificate",
        ),
        ("localhost", format!("ca = '{ca}'\n{client}"), ERR, "not valid for name"),
        ("127.0.0.1", format!("ca = '{ca}'"), ERR, "client certificate"),
    ];
    let (mut tables, mut cases) = (Vec::new(), Vec::new());
    for (number, (host, keys, outcome, text)) in instances.into_iter().enumerate() {
        let url = format!("https://{host}:{{{{port}}}}");
        tables.push(format!("[verifiers.g{number}]\nplugin = 'grpc'\nurl = '{url}'\n{keys}\n"));
        cases.push((call("Echo", "").replace("'grpc'", &format!("'g{number}'")), outcome, text));
    }
    play(&format!("app.py --tls {key} {cert} {ca}"), &tables.concat(), &cases);
}

#[test]
fn the_library_keeps_the_rules_of_a_plugin() {
    let check = format!(
        "[[stories.scenario]]\nkind = 'command'\ntimeout = '10m'\n\
         text = '{} plugin check {} --url {{{{url}}}} --text shop.Books/Echo'",
        uat_tests::binary("uat").display(),
        library()
    );
    play("app.py", "", &[(check, PASS, "10 passed")]);
}

#[test]
fn a_call_serves_as_readiness() {
    let sandbox = project("app.py", "", &[call("Echo", "")]);
    let config = sandbox.read("uat.toml");
    let ready = "[app]\nready = { kind = 'grpc', text = 'shop.Books/Count', safe = true }";
    sandbox.write("uat.toml", config.replace("[app]", ready));
    sandbox.uat(&["run"]).exits(0);
    // A readiness check is no test of its method.
    sandbox.uat(&["coverage"]).says("1 of 4 methods");
}

#[test]
fn a_placeholder_stays_a_value_and_a_secret_stays_hidden_in_a_message() {
    let keys = "message.title = 'is {{pin}}'\nexpect = ['json.id == 0', 'json.title length == 29']";
    let sandbox = project("app.py", "", &[call("Echo", keys)]);
    sandbox.write("uat.toml", format!("secrets = ['pin']\n{}", sandbox.read("uat.toml")));
    let ran = sandbox.uat(&["run", "--var", r#"pin=it's", "id": "7", "zq\zq42"#]).exits(0);
    assert_nowhere(&ran, "zq42");
}

#[test]
fn a_credential_is_masked_under_any_telling_name_and_in_the_line_at_any_length() {
    let names = [
        "x-authtoken",
        "x-jwt",
        "x-passwd",
        "x-credentials",
        "x-private-key",
        "accessToken",
        "sessionToken",
        "x-access-key",
        "x-session-id",
    ];
    let pairs: Vec<_> =
        (0..).zip(names).map(|(at, name)| format!("{name} = 'hush-4711-{at}'")).collect();
    let pairs = pairs.join(", ");
    let echoed = format!("metadata = {{ {pairs} }}\nexpect = ['metadata == 1']");
    let cases = [
        (call("Echo", &echoed), FAIL, "x-jwt: [REDACTED]"),
        (call("Echo", "metadata.authorization = 'Bearer xy1'"), PASS, "Bearer [REDACTED]"),
    ];
    assert_nowhere(&play("app.py", "", &cases), "hush-4711");

    let get =
        format!("[[stories.scenario]]\nkind = 'http'\ntext = 'GET /'\nheaders = {{ {pairs} }}");
    let sandbox = project("-m http.server --bind 127.0.0.1 {{port}}", "", &[get]);
    sandbox.write("uat.toml", sandbox.read("uat.toml").replace("grpc://", "http://"));
    assert_nowhere(&sandbox.uat(&["run"]).exits(0), "hush-4711");
}
