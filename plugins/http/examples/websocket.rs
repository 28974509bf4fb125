//! The verifier as a loadable library.

uat_plugin_api::export_verifier!(uat_http::WebSocket);
