//! Has compilers leave a mark. A stop in their languages is a syntax error, which cannot.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::marks::Marks;
use crate::repair::files;
use crate::repair::halt::{About, Result};

/// They compile a project's code, or run what is compiled.
const TOOLCHAINS: &str = "cargo rustc go java javac mvn gradle kotlin kotlinc scala sbt clojure lein \
                          dotnet cc c++ gcc g++ clang clang++ swift zig nim crystal dart flutter \
                          mix elixir rebar3 ghc runghc cabal stack dune julia Rscript";

/// A `PATH` on which each of them that this machine has leaves a mark when it fails.
pub fn path_with_marks(marks: &Marks) -> Result<String> {
    let (folder, path) = (marks.folder().join("bin"), std::env::var("PATH").unwrap_or_default());
    for name in TOOLCHAINS.split_whitespace() {
        let mut places = std::env::split_paths(&path).map(|it| it.join(name));
        let Some(real) = places.find(|it| it.is_absolute() && it.is_file()) else { continue };
        // A wrapper such as ccache looks for the next program of its name on the path.
        let script = format!(
            "#!/bin/sh\nPATH=$(printf %s \"$PATH\" | sed 's|{}:||g') {} \"$@\" && exit\n\
             code=$?; {}; exit $code\n",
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
