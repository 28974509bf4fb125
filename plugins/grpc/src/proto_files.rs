//! Compiles the `.proto` files that the settings name.

use std::path::{Path, PathBuf};

use prost_reflect::DescriptorPool;
use protox::Compiler;
use uat_plugin_api::Error;

use crate::keys::Settings;
use crate::schema::Schema;

pub struct ProtoFiles {
    /// The folders that imports start from, relative to the project's.
    pub import_paths: Vec<PathBuf>,
    /// The named files, each relative to one of those.
    pub names: Vec<PathBuf>,
    pool: DescriptorPool,
}

impl ProtoFiles {
    pub fn compile(settings: &Settings, root: &Path) -> Result<Option<Self>, Error> {
        let (files, import_paths) = match (&settings.proto, &settings.import_paths) {
            (None, None) => return Ok(None),
            (None, Some(_)) => return Err(Error::invalid("`import_paths` needs `proto`")),
            (Some(files), paths) => (files.as_slice(), paths),
        };
        let first = files.first().ok_or_else(|| Error::invalid("`proto` names no file"))?;
        if let Some(paths) = import_paths {
            return Self::compile_from(paths.as_slice(), files, root).map(Some).map_err(explain);
        }
        if let Some(file) = files.iter().find(|it| !root.join(it).is_file()) {
            return Err(Error::unavailable(format!("`proto`: {} is no file", file.display())));
        }
        // Imports start from some folder above the files: the nearest from which they all resolve.
        let above = first.ancestors().skip(1);
        let mut failure: Option<protox::Error> = None;
        for folder in above.filter(|folder| files.iter().all(|it| it.starts_with(folder))) {
            match Self::compile_from(&[folder.to_owned()], files, root) {
                Ok(compiled) => return Ok(Some(compiled)),
                Err(error) if !error.is_file_not_found() => return Err(explain(error)),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.map_or_else(|| Error::invalid("these files need `import_paths`"), explain))
    }

    fn compile_from(
        import_paths: &[PathBuf],
        files: &[PathBuf],
        root: &Path,
    ) -> Result<Self, protox::Error> {
        let name = |file: &PathBuf| {
            let plain = |it| Path::new(it).strip_prefix(".").unwrap_or(Path::new(it));
            let within =
                import_paths.iter().find_map(|it| plain(file).strip_prefix(plain(it)).ok());
            within.unwrap_or(file).to_owned()
        };
        let names: Vec<_> = files.iter().map(name).collect();
        let mut compiler = Compiler::new(import_paths.iter().map(|it| root.join(it)))?;
        compiler.open_files(&names)?;
        Ok(Self { import_paths: import_paths.to_vec(), names, pool: compiler.descriptor_pool() })
    }

    pub fn schema(&self) -> Schema {
        let named = self.pool.services().filter(|service| {
            self.names.iter().any(|name| name == Path::new(service.parent_file().name()))
        });
        let services = named.map(|it| it.full_name().to_owned()).collect();
        Schema { pool: self.pool.clone(), services, reflection: None }
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn explain(error: protox::Error) -> Error {
    let hint = if error.is_file_not_found() { "; name its folder in `import_paths`" } else { "" };
    // Only the debug form has the file, the line and the column.
    Error::invalid(format!("`proto`: {error:?}{hint}"))
}
