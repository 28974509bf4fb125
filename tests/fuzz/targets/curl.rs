#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| uat_fuzz::curl(text));
