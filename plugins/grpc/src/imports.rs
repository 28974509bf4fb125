//! Adds the imports that a server's descriptors leave out, as those of Node's servers do.

use std::collections::BTreeMap;

use prost_reflect::prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorProto};

/// Makes each file that declares no import depend on the files whose types it uses.
pub fn infer(files: &mut [FileDescriptorProto], known: impl Iterator<Item = FileDescriptorProto>) {
    let mut homes = BTreeMap::new();
    for file in known.chain(files.iter().cloned()) {
        let messages = file.message_type.iter().map(DescriptorProto::name);
        for name in messages.chain(file.enum_type.iter().map(EnumDescriptorProto::name)) {
            homes.insert(within(file.package(), name), file.name().to_owned());
        }
    }
    for file in files.iter_mut().filter(|it| it.dependency.is_empty()) {
        let used =
            used_types(file).into_iter().filter_map(|it| home_of(it, file.package(), &homes));
        let mut imports: Vec<_> = used.filter(|it| *it != file.name()).cloned().collect();
        imports.sort();
        imports.dedup();
        file.dependency = imports;
    }
}

fn used_types(file: &FileDescriptorProto) -> Vec<&str> {
    let methods = file.service.iter().flat_map(|it| &it.method);
    let mut used: Vec<_> = methods.flat_map(|it| [it.input_type(), it.output_type()]).collect();
    let mut messages: Vec<_> = file.message_type.iter().collect();
    while let Some(message) = messages.pop() {
        used.extend(message.field.iter().filter_map(|it| it.type_name.as_deref()));
        messages.extend(&message.nested_type);
    }
    used
}

/// The file of a type whose name may be relative to `package`, or to a package around that.
fn home_of<'a>(
    name: &str,
    package: &str,
    homes: &'a BTreeMap<String, String>,
) -> Option<&'a String> {
    let package = if name.starts_with('.') { "" } else { package };
    and_parents(package).chain([""]).find_map(|scope| {
        let full = within(scope, name.trim_start_matches('.'));
        and_parents(&full).find_map(|it| homes.get(it))
    })
}

fn and_parents(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |it| Some(it.rsplit_once('.')?.0))
}

fn within(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { format!("{scope}.{name}") }
}
