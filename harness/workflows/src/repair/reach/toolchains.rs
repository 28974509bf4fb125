//! Has the tools leave a mark that run code in a language whose stop is a syntax error.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::marks::Marks;
use crate::repair::files;
use crate::repair::halt::{About, Result};

/// They do nothing but run code.
const RUNTIMES: &str = "java kotlin scala clojure elixir runghc julia Rscript";
/// They run code if their first argument that is no option is `run`, or another is such a task. To
/// compile or check code is not to reach the app, and their tests may be of anything.
const BUILD_TOOLS: &str = "cargo go mvn gradle sbt lein dotnet swift zig nim crystal dart mix cabal \
                           stack dune";
const RUNS: &str = "1run|1exec|1*.dll|*:run|*bootRun|*exec:*";

/// A `PATH` on which each of them that this machine has leaves a mark when it fails to run code.
pub fn path_with_marks(marks: &Marks) -> Result<String> {
    let (folder, path) = (marks.folder().join("bin"), std::env::var("PATH").unwrap_or_default());
    let with = |names: &'static str, runs| names.split_whitespace().map(move |it| (it, runs));
    for (name, runs) in with(RUNTIMES, "*").chain(with(BUILD_TOOLS, RUNS)) {
        let mut places = std::env::split_paths(&path).map(|it| it.join(name));
        let Some(real) = places.find(|it| it.is_absolute() && it.is_file()) else { continue };
        // A version manager's wrapper may look for the next program of its name on the path.
        let script = format!(
            "#!/bin/sh\nPATH=$(printf %s \"$PATH\" | sed 's|{}:||g') {} \"$@\" && exit\n\
             code=$? n=0; for word; do case $word in [+-]*) ;; *) n=$((n + 1));; esac\n\
             case $n$word in {runs}) {};; esac; done; exit $code\n",
            folder.display(),
            uat_shell::quote(&real.to_string_lossy()),
            marks.command(),
        );
        let file = folder.join(name);
        files::write(&file, script)?;
        fs::set_permissions(&file, Permissions::from_mode(0o700)).about(&file)?;
    }
    Ok(format!("{}:{path}", folder.display()))
}
