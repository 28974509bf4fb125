#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| uat_fuzz::source(text));
