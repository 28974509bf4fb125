//! Turns the server's messages into JSON, with every default value and every digit.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use base64::Engine as _;
use bytes::Bytes;
use http::HeaderMap;
use prost::Message;
use prost_reflect::prost_types::Any;
use prost_reflect::{
    Cardinality, DescriptorPool, DynamicMessage, FieldDescriptor, MessageDescriptor,
    MethodDescriptor, ReflectMessage, SerializeOptions, Value,
};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};
use uat_plugin_api::Error;

use crate::call::Answer;
use crate::frames::too_large;
use crate::metadata::BINARY;
use crate::request::type_name;

pub const ANY: &str = "google.protobuf.Any";
/// How many `Any`s may lie one within another. The decoder's own limit starts again in each.
const DEEPEST_PACKING: usize = 8;
const OPTIONS: SerializeOptions = SerializeOptions::new()
    .skip_default_fields(false)
    .stringify_64_bit_integers(false)
    .use_proto_field_name(true);

/// `google.rpc.Status`, whose code and message are in other trailers too.
#[derive(Message)]
struct Status {
    #[prost(message, repeated, tag = "3")]
    details: Vec<Any>,
}

/// Reads messages until their JSON has used up the room.
pub struct Reader {
    room: usize,
    pub survey: Survey,
}

/// What the messages held beside their values.
#[derive(Default)]
pub struct Survey {
    /// The fields that the descriptors lack, each as `field 7 of shop.Book`.
    pub unknown_fields: BTreeSet<String>,
    /// The types that an `Any` names and the descriptors lack.
    unknown_types: BTreeSet<String>,
    /// The types that were met, by name.
    met: BTreeMap<String, MessageDescriptor>,
    /// The extensions that were set, each by its own name, with its name in JSON.
    extensions: BTreeMap<String, String>,
}

impl Reader {
    pub fn new(room: usize) -> Self {
        Self { room, survey: Survey::default() }
    }

    pub fn read(&mut self, of: &MessageDescriptor, bytes: Bytes) -> Result<Box<RawValue>, Error> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::other(format!("cannot read the answer as {}: {cause}", of.full_name()))
        };
        let message = DynamicMessage::decode(of.clone(), bytes).map_err(|it| unreadable(&it))?;
        self.survey.search(&message, 0).map_err(|it| unreadable(&it.message))?;
        let mut text = Bounded { bytes: Vec::new(), room: self.room };
        message
            .serialize_with_options(&mut serde_json::Serializer::new(&mut text), &OPTIONS)
            .map_err(|it| if it.is_io() { too_large() } else { unreadable(&it) })?;
        self.room = text.room;
        Ok(RawValue::from_string(String::from_utf8(text.bytes)?)?)
    }

    /// The details of an error. One whose type is unknown stays packed, in base64.
    pub fn details(
        &mut self,
        pool: &DescriptorPool,
        trailers: &HeaderMap,
    ) -> Result<Vec<Box<RawValue>>, Error> {
        let mut pool = pool.clone();
        if pool.get_message_by_name(ANY).is_none() {
            let file = DescriptorPool::global().get_file_by_name("google/protobuf/any.proto");
            pool.add_file_descriptor_protos(file.map(|it| it.file_descriptor_proto().clone()))?;
        }
        let any = pool.get_message_by_name(ANY);
        let read = |detail: Any| match &any {
            Some(any) if pool.get_message_by_name(type_name(&detail.type_url)).is_some() => {
                self.read(any, detail.encode_to_vec().into())
            }
            _ => {
                let packed = BINARY.encode(detail.value);
                Ok(to_raw_value(&json!({ "@type": detail.type_url, "base64": packed }))?)
            }
        };
        packed_details(trailers)?.into_iter().map(read).collect()
    }
}

fn packed_details(trailers: &HeaderMap) -> Result<Vec<Any>, Error> {
    let Some(text) = trailers.get("grpc-status-details-bin") else { return Ok(Vec::new()) };
    let status = BINARY.decode(text).ok().and_then(|it| Status::decode(&it[..]).ok());
    status.map(|it| it.details).ok_or_else(|| Error::other("the error's details are malformed"))
}

/// The types that the answer's `Any` values name, and that are not known yet.
pub fn packed_types(method: &MethodDescriptor, answer: &Answer) -> BTreeSet<String> {
    let mut survey = Survey::default();
    let may_pack = method.parent_pool().get_message_by_name(ANY).is_some();
    // What is malformed is reported when it is read.
    for bytes in if may_pack { &answer.messages[..] } else { &[] } {
        if let Ok(message) = DynamicMessage::decode(method.output(), bytes.clone()) {
            let _ = survey.search(&message, 0);
        }
    }
    let details = packed_details(&answer.trailers).unwrap_or_default();
    survey.unknown_types.extend(details.iter().map(|it| type_name(&it.type_url).to_owned()));
    survey.unknown_types
}

impl Survey {
    /// The other names of the fields that were met, each with the one that is observed.
    pub fn aliases(&self) -> BTreeMap<String, String> {
        let fields: Vec<_> = self.met.values().flat_map(MessageDescriptor::fields).collect();
        let real: BTreeSet<_> = fields.iter().map(FieldDescriptor::name).collect();
        let aliased = fields.iter().filter(|it| !real.contains(it.json_name()));
        let of_fields = aliased.map(|it| (it.json_name().to_owned(), it.name().to_owned()));
        of_fields.chain(self.extensions.clone()).collect()
    }

    /// The names of the fields of the types that were met.
    pub fn names(&self) -> BTreeSet<String> {
        self.met
            .values()
            .flat_map(MessageDescriptor::fields)
            .map(|it| it.name().to_owned())
            .collect()
    }

    /// Fails on a message that lacks a `required` field, at any depth.
    pub fn search(&mut self, message: &DynamicMessage, packing: usize) -> Result<(), Error> {
        let of = message.descriptor();
        let mut required = of.fields().filter(|it| it.cardinality() == Cardinality::Required);
        if let Some(field) = required.find(|it| !message.has_field(it)) {
            return Err(Error::other(format!(
                "the required field {} is missing",
                field.full_name()
            )));
        }
        if !self.met.contains_key(of.full_name()) {
            self.met.insert(of.full_name().to_owned(), of.clone());
        }
        let unknown = message.unknown_fields();
        self.unknown_fields
            .extend(unknown.map(|it| format!("field {} of {}", it.number(), of.full_name())));
        if of.full_name() == ANY {
            if packing == DEEPEST_PACKING {
                return Err(Error::other("it nests `Any` values too deeply"));
            }
            let any: Any = message.transcode_to()?;
            let name = type_name(&any.type_url);
            match of.parent_pool().get_message_by_name(name) {
                Some(of) => {
                    self.search(&DynamicMessage::decode(of, &any.value[..])?, packing + 1)?;
                }
                None => drop(self.unknown_types.insert(name.to_owned())),
            }
        }
        let names = message.extensions().map(|(it, _)| (it.name().into(), it.json_name().into()));
        self.extensions.extend(names);
        let extensions = message.extensions().map(|(_, value)| value);
        let mut values = message.fields().map(|(_, value)| value).chain(extensions);
        values.try_for_each(|it| self.search_value(it, packing))
    }

    fn search_value(&mut self, value: &Value, packing: usize) -> Result<(), Error> {
        match value {
            Value::Message(message) => self.search(message, packing),
            Value::List(items) => items.iter().try_for_each(|it| self.search_value(it, packing)),
            Value::Map(items) => items.values().try_for_each(|it| self.search_value(it, packing)),
            _ => Ok(()),
        }
    }
}

/// Default values can make a small message into much JSON.
struct Bounded {
    bytes: Vec<u8>,
    room: usize,
}

impl io::Write for Bounded {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        self.room = self.room.checked_sub(more.len()).ok_or(io::ErrorKind::FileTooLarge)?;
        self.bytes.extend_from_slice(more);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
