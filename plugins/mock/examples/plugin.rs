//! The `mock` service as a loadable library.

uat_plugin_api::export_verifier!(uat_mock::Mock);
