//! Loads a verifier library. Only a worker does this: a bad file can take the process down.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::Read;
use std::path::Path;

use uat_plugin_abi::PluginRef;
use uat_plugin_abi::abi_stable::library::{
    AbiHeaderRef, LibraryError, ROOT_MODULE_LOADER_NAME_WITH_NUL, RootModule,
};

use super::linked::Handler;

pub fn load(path: &Path) -> Result<Handler, String> {
    refuse_if_incomplete(path)?;
    // abi_stable's own loader remembers the first library and returns it for every later path.
    // SAFETY: loading runs the library's initialisers. The user named this file as a plugin, and
    // this process exists to bear whatever it does.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        let cause = error.to_string();
        let cause = cause.strip_prefix(&format!("{}: ", path.display())).unwrap_or(&cause);
        format!("it is not a library that this system can load ({cause})")
    })?;
    // Never unloaded: the module that it returns points into it.
    let library = Box::leak(Box::new(library));
    // SAFETY: abi_stable reserves this symbol for a header, and `upgrade` checks the header's magic
    // string and version before anything else in it is used.
    let header =
        unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME_WITH_NUL.as_bytes()) }
            .map_err(|_| {
                "it is a library, but not a uat plugin: it lacks `export_verifier!`".to_owned()
            })?;
    let header = header.upgrade().map_err(|error| summarise(&error))?;
    let plugin = header.init_root_module::<PluginRef>().map_err(|error| {
        let (theirs, ours) = (header.version_strings(), PluginRef::VERSION_STRINGS);
        format!("{}: it has version {theirs}, and this uat has {ours}", summarise(&error))
    })?;
    let call = plugin.call();
    Ok(Box::new(move |request| call(request.into()).into_vec()))
}

/// The system's loader reads past the end of a truncated ELF file, or does not notice at all. The
/// table of sections comes last, so the header tells how long the file must be.
fn refuse_if_incomplete(path: &Path) -> Result<(), String> {
    const LITTLE_ENDIAN_ELF64: &[u8] = b"\x7fELF\x02\x01";
    let unreadable = |error| format!("it cannot be read ({error})");
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut header = [0; 64];
    let read = File::open(path).map_err(unreadable)?.read_exact(&mut header);
    if read.is_err() || !header.starts_with(LITTLE_ENDIAN_ELF64) {
        return Ok(());
    }
    let field = |at: usize, size: usize| {
        header[at..at + size].iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
    };
    let (sections_start, section_size, sections) = (field(40, 8), field(58, 2), field(60, 2));
    let (size, whole) = (metadata.len(), sections_start.saturating_add(section_size * sections));
    if size < whole {
        return Err(format!("it is truncated, to {size} of {whole} bytes; build or copy it again"));
    }
    Ok(())
}

/// abi_stable's own account of a mismatch runs to hundreds of lines.
fn summarise(error: &LibraryError) -> String {
    match error {
        LibraryError::AbiInstability(_) | LibraryError::IncompatibleVersionNumber { .. } => {
            "its entry point does not match uat-plugin-abi".to_owned()
        }
        other => other
            .to_string()
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default()
            .to_owned(),
    }
}
