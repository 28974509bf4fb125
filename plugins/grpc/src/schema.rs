//! What is known of a server's methods and types, from files or by reflection.

use std::collections::BTreeSet;

use prost_reflect::{DescriptorPool, MethodDescriptor, ServiceDescriptor};
use uat_plugin_api::Error;
use uat_plugin_api::coverage::{Coverage, Item};

use crate::call::{CODES, UNIMPLEMENTED};
use crate::channel::Channel;
use crate::reflection::Reflection;

/// `MethodOptions.IdempotencyLevel` in descriptor.proto.
const NO_SIDE_EFFECTS: i32 = 1;
/// gRPC's own services, which are no part of an app's coverage.
const STANDARD: [&str; 3] = ["grpc.reflection.", "grpc.health.", "grpc.channelz."];
const MOST_NAMED: usize = 20;

pub struct Schema {
    pub pool: DescriptorPool,
    /// The full names of the services that the server lists, or that the named files define.
    pub services: BTreeSet<String>,
    /// Where more types can be asked for.
    pub reflection: Option<Reflection>,
}

impl Schema {
    pub fn method(&self, text: &str) -> Result<MethodDescriptor, Error> {
        let (service, method) = split_name(text)?;
        let found = self.pool.get_service_by_name(service);
        found.and_then(|it| it.methods().find(|it| it.name() == method)).ok_or_else(|| {
            let known: Vec<_> = self.pool.services().flat_map(|it| method_names(&it)).collect();
            let source = match self.reflection {
                Some(_) => "the server's reflection shows",
                None => "the `proto` files have",
            };
            let name = format!("{service}/{method}");
            Error::invalid(format!("{source} no method {name}; {}", suggest(&name, &known)))
        })
    }

    /// Asks for types that an `Any` names, or for a service that the server does not list. What
    /// stays unknown is reported where it is used.
    pub fn learn(&mut self, channel: &mut Channel, mut symbols: BTreeSet<String>) {
        symbols.retain(|name| {
            self.pool.get_message_by_name(name).is_none()
                && self.pool.get_service_by_name(name).is_none()
        });
        if let Some(reflection) = &self.reflection {
            let _ = reflection.add(channel, &mut self.pool, &symbols);
        }
    }

    pub fn coverage(&self) -> Option<Coverage> {
        let is_own = |name: &&String| !STANDARD.iter().any(|it| name.starts_with(it));
        let services: Vec<_> = self.services.iter().filter(is_own).map(String::as_str).collect();
        let methods = services.iter().flat_map(|name| match self.pool.get_service_by_name(name) {
            Some(service) => method_names(&service),
            // The server lists it and cannot describe it. It must not drop out of the count.
            None => vec![format!("{name}/*")],
        });
        let codes = || CODES.into_iter().filter(|it| *it != UNIMPLEMENTED).map(str::to_owned);
        let items: Vec<_> = methods.map(|name| Item::new(name, codes().collect())).collect();
        let name = match services[..] {
            [first, _, _, _, ..] => format!("{first} and {} more services", services.len() - 1),
            _ => services.join(", "),
        };
        (!items.is_empty()).then(|| Coverage::new(name, "method", items))
    }
}

/// The service and the method of a check's text.
pub fn split_name(text: &str) -> Result<(&str, &str), Error> {
    let name = text.trim().trim_start_matches('/');
    let is_name =
        |it: &str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
    let parts = name.split_once('/').or_else(|| name.rsplit_once('.'));
    parts.filter(|(service, method)| is_name(service) && is_name(method)).ok_or_else(|| {
        Error::invalid(format!("the text must be package.Service/Method, and is {text:?}"))
    })
}

pub fn name_of(method: &MethodDescriptor) -> String {
    format!("{}/{}", method.parent_service().full_name(), method.name())
}

fn method_names(service: &ServiceDescriptor) -> Vec<String> {
    service.methods().map(|it| name_of(&it)).collect()
}

pub fn has_no_side_effects(method: &MethodDescriptor) -> bool {
    let options = method.options();
    let level = options.get_field_by_name("idempotency_level");
    level.and_then(|it| it.as_enum_number()) == Some(NO_SIDE_EFFECTS)
}

/// The known name that was probably meant, or else a list of them.
pub fn suggest(name: &str, known: &[String]) -> String {
    let distance = |it: &String| strsim::osa_distance(&name.to_lowercase(), &it.to_lowercase());
    match known.iter().min_by_key(|it| distance(it)) {
        None => "there are none".to_owned(),
        Some(nearest) if distance(nearest) <= 2 => format!("did you mean `{nearest}`?"),
        Some(_) if known.len() > MOST_NAMED => {
            format!("there are {}, …", known[..MOST_NAMED].join(", "))
        }
        Some(_) => format!("there are {}", known.join(", ")),
    }
}
