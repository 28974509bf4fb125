//! Tells the harness which names an answer can have, so that no other passes for absent.

use std::collections::BTreeMap;

use prost_reflect::{Kind, MessageDescriptor, MethodDescriptor};

type Fields = BTreeMap<String, String>;

/// A type that is not declared, and so may hold anything.
const ANYTHING: &str = "any value";
const SCALAR: &str = "plain value";
/// The well-known types whose JSON has names that no descriptor gives.
const OPEN: [&str; 4] = ["Any", "Struct", "Value", "ListValue"];
/// Those whose JSON is a string, a number or a boolean.
const PLAIN: [&str; 12] = [
    "Timestamp",
    "Duration",
    "FieldMask",
    "DoubleValue",
    "FloatValue",
    "Int64Value",
    "UInt64Value",
    "Int32Value",
    "UInt32Value",
    "BoolValue",
    "StringValue",
    "BytesValue",
];

/// The types of the observation of `method`, and all that they lead to.
pub fn of(method: &MethodDescriptor) -> BTreeMap<String, Fields> {
    let mut types = Types::default();
    let is_stream = method.is_server_streaming();
    let answer = types.of_field(Kind::Message(method.output()), is_stream);
    let field = if is_stream { "messages" } else { "json" };
    let error = types.declare("error status".into(), &[("message", SCALAR), ("details", ANYTHING)]);
    types.declare("$".into(), &[(field, &answer), ("error", &error), ("*", ANYTHING)]);
    types.declare(SCALAR.into(), &[]);
    while let Some(message) = types.pending.pop() {
        if !types.declared.contains_key(message.full_name()) {
            let fields = types.fields_of(&message);
            types.declared.insert(message.full_name().to_owned(), fields);
        }
    }
    types.declared
}

#[derive(Default)]
struct Types {
    declared: BTreeMap<String, Fields>,
    /// The messages that a field has named.
    pending: Vec<MessageDescriptor>,
}

impl Types {
    fn fields_of(&mut self, message: &MessageDescriptor) -> Fields {
        if is_well_known(message, &PLAIN) {
            return Fields::new();
        }
        let own = message.fields().map(|it| (it.name().to_owned(), it.kind(), it.is_list()));
        let added = message.extensions().map(|it| (it.json_name().into(), it.kind(), it.is_list()));
        own.chain(added).map(|(name, kind, is_list)| (name, self.of_field(kind, is_list))).collect()
    }

    /// The name of a field's type.
    fn of_field(&mut self, kind: Kind, is_list: bool) -> String {
        let name = match kind {
            Kind::Message(entry) if entry.is_map_entry() => {
                // A descriptor from a server could make an entry its own value.
                let value = match entry.map_entry_value_field().kind() {
                    Kind::Message(it) if it.is_map_entry() => ANYTHING.into(),
                    kind => self.of_field(kind, false),
                };
                self.declare(format!("map of {value}"), &[("*", &value)])
            }
            Kind::Message(message) if is_well_known(&message, &OPEN) => ANYTHING.into(),
            Kind::Message(message) => {
                let name = message.full_name().to_owned();
                self.pending.push(message);
                name
            }
            _ => SCALAR.into(),
        };
        if is_list { self.declare(format!("list of {name}"), &[("[]", &name)]) } else { name }
    }

    fn declare(&mut self, name: String, fields: &[(&str, &str)]) -> String {
        let fields = fields.iter().map(|&(field, of)| (field.to_owned(), of.to_owned()));
        self.declared.insert(name.clone(), fields.collect());
        name
    }
}

fn is_well_known(message: &MessageDescriptor, names: &[&str]) -> bool {
    message.full_name().strip_prefix("google.protobuf.").is_some_and(|it| names.contains(&it))
}
