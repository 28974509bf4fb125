//! The one table of the verifiers that are compiled in, and that of those that ship apart.

use uat_engine::plugin::linked::{Apart, Linked};

pub const APART: &[Apart] = &[Apart {
    name: "grpc",
    how_to_get: "grpc is a library of its own, libuat_grpc_plugin. It comes with uat's archive, wheel \
        and npm package. Take it from plugins/ in the archive, or build it in a checkout of uat with \
        `cargo build --release --manifest-path plugins/grpc/Cargo.toml`. Then name it in \
        [plugins] paths or UAT_PLUGIN_PATH; see `uat guide grpc`",
}];

#[cfg(feature = "builtin")]
pub const LINKED: &[Linked] = &[
    Linked { name: "http", spawns: false, handler: handler::<uat_http::Http> },
    Linked { name: "sql", spawns: false, handler: handler::<uat_sql::Sql> },
    Linked { name: "command", spawns: true, handler: handler::<uat_command::Command> },
    Linked { name: "redis", spawns: false, handler: handler::<uat_redis::Redis> },
    Linked { name: "browser", spawns: true, handler: handler::<uat_playwright_bridge::Browser> },
    Linked { name: "mock", spawns: false, handler: handler::<uat_mock::Mock> },
    Linked { name: "mail", spawns: false, handler: handler::<uat_mail::Mail> },
    Linked { name: "websocket", spawns: false, handler: handler::<uat_http::WebSocket> },
];

#[cfg(not(feature = "builtin"))]
pub const LINKED: &[Linked] = &[];

#[cfg(feature = "builtin")]
fn handler<V: uat_plugin_api::Verifier>() -> uat_engine::plugin::linked::Handler {
    let mut host = uat_plugin_api::__private::Host::<V>::default();
    Box::new(move |request| host.call(request))
}
