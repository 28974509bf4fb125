//! The trait that a plugin implements.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::request::{HttpRequest, WrittenCheck};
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

    /// Ends the instance.
    fn close(self) {}
}

/// No settings, or no parameters.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Empty {}
