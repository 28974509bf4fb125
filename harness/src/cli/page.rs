//! `uat page`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use uat_engine::scope::project_masker;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::Exit;
use uat_text::style;
use uat_workflows::human::import::{self, Imported};
use uat_workflows::human::{LiveApp, lint, page, serve};

use super::sheet_args::SheetArgs;
use super::{CommandResult, Refusal, output};

/// Have a person play a recipe: build its page, serve it, or import a run
#[derive(Args)]
pub struct Page {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write the tester's page as one HTML file that works from disk
    Build {
        /// Write it here [default: pages/uat-ID.html under [human] dir]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        #[command(flatten)]
        recipe: SheetArgs,
    },
    /// Start the app and serve the page, saving answers and checking writes, until Ctrl-C
    Serve {
        /// The page's port on 127.0.0.1 [default: a free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        #[command(flatten)]
        recipe: SheetArgs,
    },
    /// Put a run that was exported from the page in the results folder
    Import {
        #[command(flatten)]
        recipe: SheetArgs,
        /// The exported run
        file: PathBuf,
    },
}

impl Page {
    pub fn call(self) -> CommandResult {
        match self.action {
            Action::Build { out, recipe } => build(&recipe, out),
            Action::Serve { port, recipe } => serve(&recipe, port.unwrap_or(0)),
            Action::Import { recipe, file } => import(&recipe, &file),
        }
    }
}

fn build(recipe: &SheetArgs, out: Option<PathBuf>) -> CommandResult {
    let (project, sheet, store) = recipe.load()?;
    let mut found = Diagnostics::default();
    lint::check(&sheet.recipe, &project.file.human, &mut found);
    found.bail()?;
    output::diagnostics(found);
    // An app that uat starts has no address yet.
    let fixed = match &project.app.url {
        Some(url) if project.app.start.is_none() => url.as_literal(),
        _ => None,
    };
    let app = project.overrides.url.as_deref().or(fixed);
    let path = out.unwrap_or_else(|| store.page_path());
    store.write(&path, &page::render(&sheet, app, None)).map_err(|it| Refusal::harness(&it))?;
    output::progress(format!("Built `{}`, fingerprint {}", sheet.id(), sheet.fingerprint));
    output::print(&path.display().to_string());
    Ok(Exit::Passed)
}

fn serve(recipe: &SheetArgs, port: u16) -> CommandResult {
    let (project, sheet, store) = recipe.load()?;
    let mut found = Diagnostics::default();
    lint::check(&sheet.recipe, &project.file.human, &mut found);
    // Better now than after the tester's work, which the gate could then not judge.
    store.runs(&mut found);
    found.keep(store.triage());
    let prepared = LiveApp::prepare(&project, &sheet, &mut found)?;
    output::diagnostics(found);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| Diagnostic::error(format!("cannot listen on port {port}: {error}")))?;
    let announce = |link: &str| {
        output::progress("Open this link in a browser. Ctrl-C stops the page and the app.");
        output::print(link);
    };
    let sheet = Arc::new(sheet);
    Ok(LiveApp::with(&prepared, &sheet, &output::progress, |live| {
        serve::serve(live, (&sheet, store), listener, announce, output::progress)
    })?)
}

fn import(recipe: &SheetArgs, file: &std::path::Path) -> CommandResult {
    let (project, sheet, store) = recipe.load()?;
    let run = import::read(file, &sheet, &*project_masker(&project, [])?)?;
    let path = store.name(&store.run_path(run.id()));
    let done = match import::store(&run, &store)? {
        Imported::Stored => format!("Imported the run of {}: {path}", run.tester()),
        Imported::Unchanged => format!("{path} holds this run already"),
        Imported::Outdated(stored) => {
            let (kept, offered) = (stored.touched_at(), run.touched_at());
            let message = format!("{path} holds a newer state of this run, and was kept");
            let help = format!("it is from {kept:.3}, and the file from {offered:.3}");
            output::diagnostics(Diagnostic::error(message).help(help).into());
            return Ok(Exit::Failed);
        }
    };
    let mut found = Diagnostics::default();
    if run.fingerprint() != Some(&sheet.fingerprint) {
        found.push(Diagnostic::warning("the run did not answer this revision of the recipe"));
    }
    if run.finished_at().is_none() {
        found.push(Diagnostic::warning("the run is not finished, so the gate will not judge it"));
    }
    output::diagnostics(found);
    output::print(&style::plain(&done));
    Ok(Exit::Passed)
}
