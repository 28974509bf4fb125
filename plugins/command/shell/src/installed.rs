//! Finds a server's programs, which packages often keep off `PATH`.

use std::cmp::Reverse;
use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Where Homebrew lives.
const BREW: [&str; 3] = ["/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"];
/// Where conda lives, from the home folder.
const CONDA: [&str; 4] = ["miniforge3", "miniconda3", "anaconda3", "micromamba"];

/// How the package managers name a server.
#[derive(Debug, Clone, Copy)]
pub struct Package {
    /// For `apt-get`.
    pub debian: &'static str,
    /// For `dnf`.
    pub red_hat: &'static str,
    /// For `brew`.
    pub homebrew: &'static str,
    /// For `conda`.
    pub conda: &'static str,
    /// The folders of its own that it may be in. A `*` stands for a version.
    pub folders: &'static [&'static str],
}

impl Package {
    /// The folders that have all of `programs`: those on `PATH`, then the others, newest first.
    ///
    /// With `only`, no other folder is looked in.
    pub fn find(&self, programs: &[&str], only: Option<&Path>) -> Vec<PathBuf> {
        let usual = || self.usual_folders(|name| env::var_os(name).map(PathBuf::from));
        let mut folders = only.map_or_else(usual, |it| vec![it.to_owned()]);
        folders.retain(|folder| programs.iter().all(|it| is_program(&folder.join(it))));
        folders
    }

    fn usual_folders(&self, variable: impl Fn(&str) -> Option<PathBuf>) -> Vec<PathBuf> {
        let mut folders: Vec<_> = env::split_paths(&variable("PATH").unwrap_or_default()).collect();
        folders.extend(variable("CONDA_PREFIX").map(|it| it.join("bin")));
        folders.extend(self.folders.iter().flat_map(|it| versions(it)));
        for prefix in BREW {
            folders.extend(versions(&format!("{prefix}/opt/{}*/bin", self.homebrew)));
            folders.push(Path::new(prefix).join("bin"));
        }
        folders.extend(["/usr/bin", "/opt/conda/bin"].map(PathBuf::from));
        folders.extend(
            variable("HOME").iter().flat_map(|home| CONDA.map(|it| home.join(it).join("bin"))),
        );
        folders.retain(|it| it.is_absolute());
        folders
    }

    /// The command that installs it on this machine.
    pub fn install_command(&self) -> String {
        if cfg!(target_os = "macos") {
            format!("brew install {}", self.homebrew)
        } else if is_program(Path::new("/usr/bin/apt-get")) {
            format!("sudo apt-get install {}", self.debian)
        } else if is_program(Path::new("/usr/bin/dnf")) {
            format!("sudo dnf install {}", self.red_hat)
        } else {
            format!("conda install -c conda-forge {}", self.conda)
        }
    }
}

fn is_program(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}

/// The folders that a pattern with one `*` names, with the highest version first.
fn versions(pattern: &str) -> Vec<PathBuf> {
    let Some((before, after)) = pattern.split_once('*') else { return vec![pattern.into()] };
    let (parent, prefix) = before.rsplit_once('/').unwrap_or_default();
    let entries = Path::new(parent).read_dir().into_iter().flatten().flatten();
    let names =
        entries.filter_map(|it| Some(it.file_name().to_str()?.strip_prefix(prefix)?.to_owned()));
    let mut names: Vec<_> = names.collect();
    let numbers = |name: &str| -> Vec<u32> {
        name.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
    };
    names.sort_by_key(|name| Reverse(numbers(name)));
    names.iter().map(|version| format!("{before}{version}{after}").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_comes_first_then_the_active_conda_then_each_version_from_the_newest() {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().display();
        for version in ["9.6", "16", "12"] {
            std::fs::create_dir(temp.path().join(format!("pgsql-{version}"))).unwrap();
        }
        let folders = Box::leak(Box::new([&*format!("{root}/pgsql-*/bin").leak()]));
        let package = Package { debian: "", red_hat: "", homebrew: "none", conda: "", folders };
        let found = package.usual_folders(|name| match name {
            "PATH" => Some("/on-path:relative".into()),
            "CONDA_PREFIX" => Some("/active".into()),
            _ => Some("/home".into()),
        });
        let found: Vec<_> = found.iter().map(|it| it.display().to_string()).collect();
        let versions = ["16", "12", "9.6"].map(|it| format!("{root}/pgsql-{it}/bin"));
        assert_eq!(found[..2], ["/on-path", "/active/bin"]);
        assert_eq!(found[2..5], versions);
        for later in ["/opt/homebrew/bin", "/home/miniforge3/bin"] {
            assert!(found[5..].iter().any(|it| it == later), "{later} in {found:?}");
        }
    }
}
