//! Asks a server for its services and their descriptors.

use std::collections::{BTreeMap, BTreeSet};

use http::HeaderMap;
use prost::Message;
use prost_reflect::DescriptorPool;
use prost_reflect::prost_types::FileDescriptorProto;
use uat_plugin_api::{Error, ErrorKind};

use crate::call::{Call, End};
use crate::channel::Channel;
use crate::imports;
use crate::metadata::Metadata;
use crate::schema::Schema;

/// The two versions have the same messages.
const V1: &str = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
const V1_ALPHA: &str = "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

/// `ServerReflectionRequest`, of which one field is set.
#[derive(Message)]
struct Question {
    #[prost(string, optional, tag = "3")]
    file_by_filename: Option<String>,
    #[prost(string, optional, tag = "4")]
    file_containing_symbol: Option<String>,
    #[prost(string, optional, tag = "7")]
    list_services: Option<String>,
}

/// `ServerReflectionResponse`. Both fields are absent for what the server does not have.
#[derive(Message)]
struct Reply {
    #[prost(message, optional, tag = "4")]
    files: Option<Files>,
    #[prost(message, optional, tag = "6")]
    services: Option<Services>,
}

#[derive(Message)]
struct Files {
    #[prost(message, repeated, tag = "1")]
    all: Vec<FileDescriptorProto>,
}

#[derive(Message)]
struct Services {
    #[prost(message, repeated, tag = "1")]
    all: Vec<Service>,
}

#[derive(Message)]
struct Service {
    #[prost(string, tag = "1")]
    name: String,
}

pub struct Reflection {
    method: &'static str,
    headers: HeaderMap,
}

pub fn schema(channel: &mut Channel, metadata: &Metadata) -> Result<Schema, Error> {
    let mut reflection = Reflection { method: V1, headers: metadata.headers()? };
    let list = || vec![Question { list_services: Some("*".into()), ..Question::default() }];
    let replies = match reflection.ask(channel, list())? {
        Ok(replies) => replies,
        // A server that lacks v1 may refuse it in any way, as it does other unknown methods.
        Err(first) => {
            reflection.method = V1_ALPHA;
            let telling = |it: Refusal| if it.code == "UNIMPLEMENTED" { first } else { it };
            reflection.ask(channel, list())?.map_err(|it| telling(it).explain())?
        }
    };
    let listed = replies.into_iter().find_map(|it| it.services);
    let listed = listed.ok_or_else(|| unusable("it does not list its services"))?;
    let services = listed.all.into_iter().map(|it| it.name).collect();
    let mut pool = DescriptorPool::new();
    reflection.add(channel, &mut pool, &services)?;
    Ok(Schema { pool, services, reflection: Some(reflection) })
}

impl Reflection {
    /// Adds the files that define `symbols`, and all that those import.
    pub fn add(
        &self,
        channel: &mut Channel,
        pool: &mut DescriptorPool,
        symbols: &BTreeSet<String>,
    ) -> Result<(), Error> {
        let by_symbol = |it: &String| Question {
            file_containing_symbol: Some(it.clone()),
            ..Question::default()
        };
        let by_name =
            |it: &String| Question { file_by_filename: Some(it.clone()), ..Question::default() };
        let mut questions: Vec<_> = symbols.iter().map(by_symbol).collect();
        let (mut files, mut asked) = (BTreeMap::new(), BTreeSet::new());
        while !questions.is_empty() {
            let replies = self.ask(channel, questions)?.map_err(Refusal::explain)?;
            let given = replies.into_iter().filter_map(|it| it.files).flat_map(|it| it.all);
            let new = given.filter(|it| pool.get_file_by_name(it.name()).is_none());
            files.extend(new.map(|file| (file.name().to_owned(), file)));
            // Not every server gives out Protobuf's own files.
            for file in DescriptorPool::global().files().filter(|it| asked.contains(it.name())) {
                files
                    .entry(file.name().to_owned())
                    .or_insert_with(|| file.file_descriptor_proto().clone());
            }
            let imports = files.values().flat_map(|it| &it.dependency);
            let missing = imports.filter(|it| {
                !files.contains_key(*it)
                    && pool.get_file_by_name(it).is_none()
                    && asked.insert((*it).clone())
            });
            questions = missing.map(by_name).collect();
        }
        let mut files: Vec<_> = files.into_values().collect();
        if files.is_empty() {
            return Ok(());
        }
        imports::infer(&mut files, pool.file_descriptor_protos().cloned());
        pool.add_file_descriptor_protos(files).map_err(unusable)
    }

    fn ask(
        &self,
        channel: &mut Channel,
        questions: Vec<Question>,
    ) -> Result<Result<Vec<Reply>, Refusal>, Error> {
        let answer = channel.call(Call {
            name: self.method,
            headers: self.headers.clone(),
            enough: Some(questions.len()),
            messages: questions.into_iter().map(|it| it.encode_to_vec()).collect(),
            deadline: None,
        });
        let address = channel.address();
        match answer.end {
            End::Enough => {
                let replies = answer.messages.into_iter().map(Reply::decode);
                replies.collect::<Result<_, _>>().map(Ok).map_err(unusable)
            }
            End::Failed(error) => Err(error),
            End::OutOfTime | End::Deadline => {
                Err(Error::timeout(format!("{address} did not answer reflection in time")))
            }
            End::Status { code, message } => Ok(Err(Refusal { code, message })),
        }
    }
}

/// The status with which a server left a question unanswered.
struct Refusal {
    code: &'static str,
    message: String,
}

impl Refusal {
    fn explain(self) -> Error {
        let Self { code, message } = self;
        let (kind, advice) = match code {
            "UNIMPLEMENTED" => (ErrorKind::Invalid, "Turn reflection on, or name"),
            "UNAUTHENTICATED" | "PERMISSION_DENIED" => {
                (ErrorKind::Invalid, "Put credentials in the setting `metadata`, or name")
            }
            _ => (ErrorKind::Unavailable, "To do without it, name"),
        };
        let message = format!(
            "the server answered reflection with {code} ({message}). {advice} its .proto files \
             in the setting `proto`"
        );
        Error::new(kind, message)
    }
}

fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::other(format!(
        "cannot use the server's reflection: {cause}. Name its .proto files in the setting `proto`"
    ))
}
