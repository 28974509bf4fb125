//! The browsers that both of uat's pages are tested in. `launch.mjs` starts them.

/// Names the browser for `launch.mjs`.
pub const BROWSER_VARIABLE: &str = "TEST_BROWSER";

/// Makes a test for each browser from functions that take a browser's name.
macro_rules! test_in_each_browser {
    ($($test:ident),+ $(,)?) => {
        $(mod $test {
            #[test]
            fn in_chromium() {
                super::$test("chromium");
            }

            #[test]
            fn in_firefox() {
                super::$test("firefox");
            }
        })+
    };
}

pub(crate) use test_in_each_browser;
