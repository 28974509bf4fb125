//! What a library built today does with a later harness's requests.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Host;
use crate::{Check, Context, Description, Empty, Error, Evidence, Observation, Verifier};

struct Echo;

impl Verifier for Echo {
    type Settings = Empty;
    type Params = Empty;

    fn describe() -> Description {
        Description::new("echo", "1.0.0")
    }

    fn open(_: Empty, _: &Context) -> Result<Self, Error> {
        Ok(Self)
    }

    fn observe(&mut self, check: &Check<Empty>) -> Result<Observation, Error> {
        assert_ne!(check.text, "panic");
        if check.text == "noted" {
            return Ok(Observation::new(&[1])?.with(Evidence::new().output("a\n\"b\"").note("c")));
        }
        if !check.param_parts.is_empty() {
            return Observation::new(&check.param_parts);
        }
        Observation::new(&RawValue::from_string(check.text.clone())?)
    }
}

fn call(host: &mut Host<Echo>, request: &Value) -> Value {
    let line = host.call(request.to_string().as_bytes());
    assert!(!line.contains(&b'\n'));
    serde_json::from_slice(&line).unwrap()
}

fn opened() -> Host<Echo> {
    let mut host = Host::default();
    let open = json!({ "id": 1, "op": "open", "settings": {}, "context": { "later": 1 } });
    assert_eq!(call(&mut host, &open), json!({ "id": 1, "ok": {} }));
    host
}

#[test]
fn a_later_op_is_unsupported_whatever_its_fields_hold() {
    let reply = call(&mut opened(), &json!({ "id": 7, "op": "watch", "text": [], "context": 1 }));
    assert_eq!((&reply["id"], &reply["error"]["kind"]), (&json!(7), &json!("unsupported")));
}

#[test]
fn an_op_ignores_the_fields_of_other_ops() {
    let request = json!({ "id": 2, "op": "observe", "text": "{\n}", "context": 1, "later": 1 });
    assert_eq!(call(&mut opened(), &request), json!({ "id": 2, "ok": { "observation": {} } }));
}

#[test]
fn the_evidence_stands_beside_the_observation() {
    let reply = call(&mut opened(), &json!({ "id": 2, "op": "observe", "text": "noted" }));
    assert_eq!(reply["ok"], json!({ "observation": [1], "output": "a\n\"b\"", "notes": ["c"] }));
}

#[test]
fn the_pieces_of_parameters_reach_the_verifier_and_may_be_null() {
    let pieces = json!({ "body": [{ "text": "a=" }, { "value": [1] }, { "value": null }] });
    for (sent, seen) in [(&pieces, &pieces), (&Value::Null, &json!({}))] {
        let request = json!({ "id": 2, "op": "observe", "text": "{}", "param_parts": sent });
        assert_eq!(&call(&mut opened(), &request)["ok"]["observation"], seen);
    }
}

#[test]
fn a_bad_request_is_refused_under_its_own_id() {
    let reply = call(&mut opened(), &json!({ "id": 2, "op": "observe", "text": 1 }));
    assert_eq!((&reply["id"], &reply["error"]["kind"]), (&json!(2), &json!("invalid")));
}

#[test]
fn a_panic_is_a_reply_and_ends_the_instance() {
    let mut host = opened();
    let mut kind = |text| {
        call(&mut host, &json!({ "id": 2, "op": "observe", "text": text }))["error"]["kind"].take()
    };
    assert_eq!([kind("panic"), kind("{}")], ["panic", "invalid"]);
}
