//! The trait that a plugin implements.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::coverage::Coverage;
use crate::request::{HttpRequest, InputLimits, WrittenCheck};
use crate::service::{Action, Service, Serving};
use crate::{Check, Context, Description, Error, ErrorKind, Observation};

/// Turns checks into observations.
///
/// Each job of a run has its own instance, and calls it from one thread, one check at a time.
pub trait Verifier: Sized + 'static {
    /// The keys of the verifier's table in uat.toml, or [`Empty`].
    type Settings: DeserializeOwned + JsonSchema;
    /// The keys that a check may add to the harness's own, or [`Empty`].
    type Params: DeserializeOwned + JsonSchema;

    /// Names the verifier. The schemas of the settings and parameters are added for you.
    fn describe() -> Description;

    /// Runs before the app starts: refuse here if a tool is missing or a setting cannot work.
    fn validate(settings: &Self::Settings, context: &Context) -> Result<(), Error> {
        let _ = (settings, context);
        Ok(())
    }

    /// Reads a check before the app starts, and gives warnings about it. An error says that the
    /// check can never be made. Announce it with [`capability::LINT`](crate::capability::LINT).
    ///
    /// No placeholder has its value yet. Each is the string `{{name}}`, in the parts and in the
    /// parameters, so conclude nothing from one.
    fn lint(check: &Check<Self::Params>) -> Result<Vec<String>, Error> {
        let _ = check;
        Ok(Vec::new())
    }

    /// Gives the HTTP request that a check would send, or nothing if it sends none. Placeholders
    /// stand in the `settings` too. See [`request`](crate::request).
    fn read_request(
        check: &WrittenCheck,
        settings: &Map<String, Value>,
    ) -> Result<Option<HttpRequest>, Error> {
        let _ = (check, settings);
        Err(Error::new(ErrorKind::Unsupported, "`read_request` is not implemented"))
    }

    /// Makes a check that sends `request`, and is otherwise like the `check` that the request was
    /// read from. With no such check, only the method and the URL count.
    ///
    /// The check goes into a TOML file, so its parameters can hold no null and no integer past 64
    /// bits. Give an error for a change that you cannot write.
    fn write_request(
        request: &HttpRequest,
        check: Option<&WrittenCheck>,
        settings: &Map<String, Value>,
    ) -> Result<WrittenCheck, Error> {
        let _ = (request, check, settings);
        Err(Error::new(ErrorKind::Unsupported, "`write_request` is not implemented"))
    }

    /// Makes an instance, when the first check needs one.
    fn open(settings: Self::Settings, context: &Context) -> Result<Self, Error>;

    /// Makes one check and says what it saw, without judging it.
    ///
    /// Return an error only when nothing could be observed. A refusal that a recipe might expect
    /// belongs in the observation, by convention as `error: { code, message }`.
    fn observe(&mut self, check: &Check<Self::Params>) -> Result<Observation, Error>;

    /// The items that this instance's checks can meet, if it has any. It is asked once, after
    /// [`Self::open`]. Announce it with [`capability::COVERAGE`](crate::capability::COVERAGE).
    fn coverage(&mut self) -> Result<Option<Coverage>, Error> {
        Ok(None)
    }

    /// What a contract allows for the inputs of a request that this instance has just sent.
    /// Announce it with [`capability::INPUT_LIMITS`](crate::capability::INPUT_LIMITS).
    fn input_limits(&mut self, request: &HttpRequest) -> Result<Vec<InputLimits>, Error> {
        let _ = request;
        Ok(Vec::new())
    }

    /// A copy of the state that checks have built up, such as cookies, taken after a setup.
    fn session(&mut self) -> Result<Option<Value>, Error> {
        Ok(None)
    }

    /// Forgets the state that checks have built up and starts again from `session`, if given.
    ///
    /// Called between recipes and stories, and after the app has restarted.
    fn reset(&mut self, context: &Context, session: Option<Value>) -> Result<(), Error> {
        let _ = (context, session);
        Ok(())
    }

    /// Lets go of connections and locks, at the end of a recipe. A later check may need them
    /// again. Announce it with [`capability::RELEASE`](crate::capability::RELEASE).
    fn release(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Hears that the case with this id is about to be played: the moment to subscribe to a queue.
    /// Announce it with [`capability::CASES`](crate::capability::CASES).
    ///
    /// `checks` are the case's checks of this kind, less those that need a capture still to come.
    fn begin_case(&mut self, case: &str, checks: &[Check<Self::Params>]) -> Result<(), Error> {
        let _ = (case, checks);
        Ok(())
    }

    /// Gives what has gone wrong since it was last asked, a sentence each. Any fails the case that
    /// is ending. Announce it with [`capability::CASES`](crate::capability::CASES).
    fn end_case(&mut self) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// Runs before anything starts: refuse here if a [service](crate::service) cannot work. Its
    /// ports and its folder are stand-ins.
    fn validate_service(service: &Service, context: &Context) -> Result<(), Error> {
        let _ = (service, context);
        Ok(())
    }

    /// Makes the instance that holds a [service](crate::service), in place of [`Self::open`].
    ///
    /// A server inside the plugin listens by the time that this returns.
    fn serve(service: &Service, context: &Context) -> Result<(Self, Serving), Error> {
        let _ = (service, context);
        Err(Error::new(ErrorKind::Unsupported, "`serve` is not implemented"))
    }

    /// Does something to the service that this instance holds.
    fn control(&mut self, action: Action) -> Result<(), Error> {
        Err(Error::new(ErrorKind::Unsupported, format!("the service cannot do {action:?}")))
    }

    /// Says whether the server at `url`, which uat.toml starts by hand, is ready. After an error
    /// of the kind `Unavailable` or `Timeout`, `uat` asks again. After any other, an open port
    /// will do. See [`Offer::probes`](crate::service::Offer::probes).
    fn probe(url: &str, context: &Context) -> Result<(), Error> {
        let _ = (url, context);
        Err(Error::new(ErrorKind::Unsupported, "`probe` is not implemented"))
    }

    /// For `reset = true`: copies the databases that it knows from the work folder into the empty
    /// `folder`, and counts them. Leave [`service::FOLDER`](crate::service::FOLDER) out. Announce
    /// it with [`capability::RESTORES_FILES`](crate::capability::RESTORES_FILES).
    fn save_files(folder: &Path, context: &Context) -> Result<usize, Error> {
        let _ = (folder, context);
        Ok(0)
    }

    /// Puts back what [`Self::save_files`] copied, while the app has the files open.
    fn restore_files(folder: &Path, context: &Context) -> Result<(), Error> {
        let _ = (folder, context);
        Ok(())
    }

    /// Ends the instance.
    fn close(self) {}
}

/// No settings, or no parameters.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Empty {}
