//! Starts a service with `use`.

use std::sync::Arc;

use uat_plugin_api::ErrorKind;
use uat_plugin_api::service::Action;

use super::{AppInstance, StartError, Started, env_of, title};
use crate::app::{self, Launch, NotReady, Running, ShellLine};
use crate::host::Progress;
use crate::host::holder::Holder;
use crate::plan::{HOST, Offered};
use crate::project::Process;
use crate::scope::Scope;

impl AppInstance {
    /// Has its plugin make the service, and runs its program if it has one.
    pub(super) fn attempt_offered(
        &self,
        process: &Process,
        offered: &Offered,
        scope: &Scope,
        progress: Progress<'_>,
    ) -> Result<(), StartError> {
        let name = &process.name;
        progress(format!("Starting {}: {}", title(process), offered.offer.name));
        let context = self.prepared.context(scope, &self.artifacts());
        let holder = Holder::serve(name, offered, scope, context).map_err(|cause| {
            self.port_taken(name).unwrap_or_else(|| {
                StartError::Failed(format!("{} did not start: {cause}", title(process)))
            })
        })?;
        let holder = Arc::new(holder);
        if holder.program.is_some() {
            self.run_program(process, &holder, scope)?;
        } else {
            self.context.set_resident(name, Some(holder.clone()));
        }
        self.guests.iter().for_each(|it| it.follow(&holder));
        self.processes_mut().holders.push(holder);
        Ok(())
    }

    fn port_taken(&self, name: &str) -> Option<StartError> {
        app::occupant(&self.address_of(name)?).map(StartError::PortTaken)
    }

    fn address_of(&self, name: &str) -> Option<String> {
        Some(format!("{HOST}:{}", self.context.chosen_port(name)?))
    }

    /// Runs the service's program, and waits until its plugin says that it is ready.
    pub(super) fn run_program(
        &self,
        process: &Process,
        holder: &Holder,
        scope: &Scope,
    ) -> Result<(), StartError> {
        let (Some(program), Some(address)) = (&holder.program, self.address_of(&process.name))
        else {
            return Ok(());
        };
        if let Some(taken) = self.port_taken(&process.name) {
            return Err(taken);
        }
        let launch = Launch {
            name: process.name.clone(),
            root: holder.folder.clone(),
            env: program.env.clone().into_iter().chain(env_of(process, scope)?).collect(),
            start: ShellLine::program(&program.argv),
            stop: None,
            stop_grace: process.stop_grace,
            user: program.user,
        };
        let running = Running::start(&launch, self.logs.of(process))?;
        let mut refusal = None;
        let waited = running.wait_ready_at(&address, process.ready_timeout, &mut || {
            app::tcp_probe(&address)?;
            match holder.control(Action::Probe) {
                Err(error) if error.may_pass() => return Err(error.message),
                Err(error) if error.kind != ErrorKind::Unsupported => refusal = Some(error.message),
                _ => {}
            }
            Ok(())
        });
        let waited = waited.and(refusal.map_or(Ok(()), |why| Err(NotReady::Failed(why))));
        if let Err(NotReady::PortTaken(who)) = waited {
            return Err(StartError::PortTaken(who));
        }
        self.note_started(Started { process: process.clone(), running, url: Some(address) });
        self.logs.of(process).note(&format!("its address is {}", holder.url));
        Ok(waited.map_err(|why| format!("{} {why}", title(process)))?)
    }
}
