//! Calls a verifier from a unit test, the way that the harness would.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::service::{Service, Serving};
use crate::{Check, Context, Error, Observation, Part, Verifier, capability, host};

/// An open verifier under test. Settings and parameters are given as JSON, as in a recipe.
///
/// It gives back what was observed and judges nothing, not even the implied expectations.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tester<V> {
    /// The verifier itself.
    pub verifier: V,
    /// The context that it was opened with, and is reset with.
    pub context: Context,
    /// The timeout of each check; 30 seconds at first.
    pub timeout: Duration,
}

impl<V: Verifier> Tester<V> {
    /// Validates and opens the verifier with the default [`Context`].
    pub fn open(settings: &Value) -> Result<Self, Error> {
        Self::open_in(settings, Context::default())
    }

    /// Validates and opens the verifier with the given context.
    pub fn open_in(settings: &Value, context: Context) -> Result<Self, Error> {
        let settings = typed(settings, "settings")?;
        V::validate(&settings, &context)?;
        let verifier = V::open(settings, &context)?;
        Ok(Self { verifier, context, timeout: Duration::from_secs(30) })
    }

    /// Validates and starts the service `offer` on a free loopback port. Its folder is the
    /// context's work folder. A [`Serving::program`] is not run.
    pub fn serve(
        offer: &str,
        settings: &Value,
        context: Context,
    ) -> Result<(Self, Serving), Error> {
        let host = Ipv4Addr::LOCALHOST.into();
        let free = || Ok::<_, Error>(TcpListener::bind((host, 0))?.local_addr()?.port());
        let offers = V::describe().services.into_iter().filter(|it| it.name == offer);
        let ports = offers.flat_map(|it| it.ports).map(|name| Ok((name, free()?)));
        let service = Service {
            name: offer.to_owned(),
            offer: offer.to_owned(),
            settings: settings.clone(),
            host,
            port: free()?,
            ports: ports.collect::<Result<_, Error>>()?,
            folder: context.workdir.clone(),
        };
        V::validate_service(&service, &context)?;
        let (verifier, serving) = V::serve(&service, &context)?;
        Ok((Self { verifier, context, timeout: Duration::from_secs(30) }, serving))
    }

    /// Makes a check that may write, as a scenario does.
    pub fn scenario(&mut self, text: &str, params: &Value) -> Result<Observation, Error> {
        self.observe(vec![Part::text(text)], params, false)
    }

    /// Makes a read-only check, as a verify does.
    pub fn verify(&mut self, text: &str, params: &Value) -> Result<Observation, Error> {
        self.observe(vec![Part::text(text)], params, true)
    }

    /// Makes a check whose text holds the values of placeholders.
    pub fn observe(
        &mut self,
        parts: Vec<Part>,
        params: &Value,
        read_only: bool,
    ) -> Result<Observation, Error> {
        self.verifier.observe(&self.check(parts, params, read_only)?)
    }

    /// Makes a check with parameters that were written as strings with placeholders.
    ///
    /// Each of `param_parts` is filled in and joins `params`. As in a run, the verifier gets the
    /// pieces too if it announces [`capability::PARAM_PARTS`].
    pub fn observe_with_param_parts(
        &mut self,
        parts: Vec<Part>,
        params: &Value,
        param_parts: BTreeMap<String, Vec<Part>>,
        read_only: bool,
    ) -> Result<Observation, Error> {
        let mut params: Map<String, Value> = typed(params, "parameters")?;
        for (key, pieces) in &param_parts {
            let filled = match pieces.as_slice() {
                [Part::Value(value)] => value.to_value(),
                _ => pieces.iter().map(Part::as_text).collect::<String>().into(),
            };
            params.insert(key.clone(), filled);
        }
        let mut check = self.check(parts, &params.into(), read_only)?;
        if V::describe().can(capability::PARAM_PARTS) {
            check.param_parts = param_parts;
        }
        self.verifier.observe(&check)
    }

    /// Makes a check whose parameters name files with `template = true`.
    ///
    /// As in a run, the verifier gets their pieces if it announces [`capability::FILE_PARTS`].
    pub fn observe_with_file_parts(
        &mut self,
        parts: Vec<Part>,
        params: &Value,
        file_parts: BTreeMap<String, Vec<Part>>,
        read_only: bool,
    ) -> Result<Observation, Error> {
        let mut check = self.check(parts, params, read_only)?;
        if V::describe().can(capability::FILE_PARTS) {
            check.file_parts = file_parts;
        }
        self.verifier.observe(&check)
    }

    /// Has the verifier read a check as `uat lint` would, and gives its warnings.
    pub fn lint(
        &self,
        parts: Vec<Part>,
        params: &Value,
        read_only: bool,
    ) -> Result<Vec<String>, Error> {
        V::lint(&self.check(parts, params, read_only)?)
    }

    /// The check that [`Self::observe`] would make. Set its other fields, and pass it to the
    /// verifier yourself.
    pub fn check(
        &self,
        parts: Vec<Part>,
        params: &Value,
        read_only: bool,
    ) -> Result<Check<V::Params>, Error> {
        Ok(Check {
            text: parts.iter().map(Part::as_text).collect(),
            parts,
            params: typed(params, "parameters")?,
            param_parts: BTreeMap::new(),
            file_parts: BTreeMap::new(),
            read_only,
            timeout: self.timeout,
            repeated: false,
            beforehand: false,
            sessions: BTreeMap::new(),
        })
    }

    /// Starts afresh from `session`, as the harness does between stories.
    pub fn reset(&mut self, session: Option<Value>) -> Result<(), Error> {
        self.verifier.reset(&self.context, session)
    }
}

fn typed<T: DeserializeOwned>(value: &Value, what: &str) -> Result<T, Error> {
    host::typed(Some(&serde_json::value::to_raw_value(value)?), what)
}
