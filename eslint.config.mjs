// Scripts under harness/ and the demo shop run in a browser; all others run in Node.
import js from "@eslint/js";
import globals from "globals";

const inBrowser = ["harness/*/src/**/*.js", "tests/shop/**/*.js"];

export default [
  { ignores: ["**/target/", "**/.uat/", "dist/"] },
  js.configs.recommended,
  { files: inBrowser, languageOptions: { globals: globals.browser } },
  { ignores: inBrowser, languageOptions: { globals: globals.node } },
];
