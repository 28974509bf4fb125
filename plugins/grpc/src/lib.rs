//! The `grpc` verifier: makes one call, and observes its status and its messages.

mod call;
mod channel;
mod field_types;
mod frames;
mod grpcurl_line;
mod imports;
mod keys;
mod metadata;
mod observed;
mod proto_files;
mod reflection;
mod request;
mod response;
mod schema;
mod server;
mod tls;

use std::time::{Duration, Instant};

use prost_reflect::MethodDescriptor;
use serde_json::Value;
use uat_plugin_api::coverage::{Coverage, Covered};
use uat_plugin_api::{
    Check, Context, Description, Error, Evidence, Observation, Verifier, capability,
};

use crate::call::{Call, End};
use crate::channel::Channel;
use crate::keys::{Params, Settings};
use crate::metadata::Metadata;
use crate::proto_files::ProtoFiles;
use crate::schema::Schema;
use crate::server::Server;

uat_plugin_api::export_verifier!(Grpc);

/// How long the server has to list its methods for coverage, which no check's timeout covers.
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// How many messages an error shows.
const MOST_SHOWN: usize = 100;

/// Calls one server, over a new connection for each check.
struct Grpc {
    settings: Settings,
    server: Server,
    /// Without these, the server is asked by reflection.
    files: Option<ProtoFiles>,
    schema: Option<Schema>,
}

impl Verifier for Grpc {
    type Settings = Settings;
    type Params = Params;

    fn describe() -> Description {
        let fields = [
            "code",
            "error",
            "json",
            "messages",
            "complete",
            "metadata",
            "trailers",
            "duration_ms",
        ];
        Description::new("grpc", env!("CARGO_PKG_VERSION"))
            .enforces_read_only()
            .implies("complete == true")
            // A stream that `receive` leaves open has no code.
            .implies_if_observed("code == 'OK'")
            .observes(&fields)
            .volatile_fields(&["metadata", "trailers", "duration_ms"])
            .surface_fields(&["code", "complete", "duration_ms"])
            .capable_of(capability::LINT)
            .capable_of(capability::COVERAGE)
            .capable_of(capability::GUESSES_SECRETS)
    }

    fn validate(settings: &Settings, context: &Context) -> Result<(), Error> {
        Server::validate(settings)?;
        Metadata::new(&settings.metadata, None).headers()?;
        ProtoFiles::compile(settings, &context.root).map(drop)
    }

    fn lint(check: &Check<Params>) -> Result<Vec<String>, Error> {
        if !check.text.contains("{{") {
            schema::split_name(&check.text)?;
        }
        Ok(Vec::new())
    }

    fn open(settings: Settings, context: &Context) -> Result<Self, Error> {
        let files = ProtoFiles::compile(&settings, &context.root)?;
        let schema = files.as_ref().map(ProtoFiles::schema);
        Ok(Self { server: Server::new(&settings, context)?, settings, files, schema })
    }

    fn coverage(&mut self) -> Result<Option<Coverage>, Error> {
        let mut evidence = Evidence::new();
        evidence.secrets = Metadata::new(&self.settings.metadata, None).secrets();
        let mut channel = Channel::new(&self.server, LISTING_TIMEOUT)?;
        self.schema(&mut channel).map(|it| it.coverage()).map_err(|error| error.with(evidence))
    }

    fn observe(&mut self, check: &Check<Params>) -> Result<Observation, Error> {
        let metadata = Metadata::new(&self.settings.metadata, Some(&check.params.metadata));
        let mut evidence = Evidence::new();
        evidence.secrets = metadata.secrets();
        evidence.secrets.extend(Metadata::new(&self.settings.metadata, None).secrets());
        match self.call(check, &metadata, &mut evidence) {
            Ok(observation) => Ok(observation.with(evidence)),
            Err(error) => Err(error.with(evidence)),
        }
    }

    fn reset(&mut self, context: &Context, _: Option<Value>) -> Result<(), Error> {
        // The app may have been started again, from other code.
        if self.files.is_none() {
            self.schema = None;
        }
        self.server.follow(&self.settings, context)
    }
}

impl Grpc {
    fn schema(&mut self, channel: &mut Channel) -> Result<&mut Schema, Error> {
        let schema = match self.schema.take() {
            Some(schema) => schema,
            None => reflection::schema(channel, &Metadata::new(&self.settings.metadata, None))?,
        };
        Ok(self.schema.insert(schema))
    }

    fn call(
        &mut self,
        check: &Check<Params>,
        metadata: &Metadata,
        evidence: &mut Evidence,
    ) -> Result<Observation, Error> {
        let params = &check.params;
        let line = |messages: &[Value]| {
            grpcurl_line::write(&self.server, &self.settings, self.files.as_ref(), check, messages)
        };
        evidence.command = Some(line(&params.written()));
        let (headers, deadline) = (metadata.headers()?, params.deadline()?);
        let mut channel = Channel::new(&self.server, check.timeout)?;

        let schema = self.schema(&mut channel)?;
        let mut symbols = request::packed_types(&params.written());
        symbols.insert(schema::split_name(&check.text)?.0.to_owned());
        schema.learn(&mut channel, symbols);
        let method = schema.method(&check.text)?;
        let name = schema::name_of(&method);
        if check.read_only {
            allow_read_only(&method, params, evidence)?;
        }
        let (messages, sent) = request::encode(&method, params)?;

        let started = Instant::now();
        let enough = params.receive.map(usize::from);
        let mut answer = channel.call(Call { name: &name, headers, messages, deadline, enough });
        let duration = started.elapsed();
        if matches!(answer.end, End::Failed(_) | End::OutOfTime) && enough.is_none() {
            // Nothing will be judged, and an endless stream would take long to decode.
            answer.messages.truncate(MOST_SHOWN);
        }
        schema.learn(&mut channel, response::packed_types(&method, &answer));
        // The pool may have grown.
        let method = schema.method(&check.text)?;

        let files = self.files.as_ref();
        evidence.command =
            Some(grpcurl_line::write(&self.server, &self.settings, files, check, &sent));
        evidence.secrets.extend(metadata::secrets_in(&answer.headers));
        evidence.secrets.extend(metadata::secrets_in(&answer.trailers));
        let covered = |code: Option<&str>| Some(Covered::new(name, code.map(str::to_owned)));
        evidence.covers.extend(match answer.end {
            End::Failed(_) | End::Status { code: call::UNIMPLEMENTED, .. } => None,
            End::Status { code, .. } => covered(Some(code)),
            End::Deadline => covered(Some("DEADLINE_EXCEEDED")),
            End::Enough | End::OutOfTime => covered(None),
        });
        observed::observe(&method, answer, enough, duration, self.server.limit, evidence)
    }
}

fn allow_read_only(
    method: &MethodDescriptor,
    params: &Params,
    evidence: &mut Evidence,
) -> Result<(), Error> {
    if schema::has_no_side_effects(method) {
        return Ok(());
    }
    let name = schema::name_of(method);
    if params.safe {
        evidence.notes.push(format!("`safe = true`: {name} is trusted to change nothing"));
        return Ok(());
    }
    Err(Error::read_only(format!(
        "a read-only check cannot call {name}, which lacks `option idempotency_level = \
         NO_SIDE_EFFECTS`. Move it to the scenario, or say `safe = true` if it only reads"
    )))
}
