set positional-arguments

# Run the demo's recipes against the demo shop
uat *args:
    cargo uat "$@"

# Run the demo on PostgreSQL and Redis, with its browser stories
uat-full *args:
    tests/setup
    cargo uat --profile full "$@"

# Sign the shop off: its sprint's acceptance criteria, then its requirements
accept:
    tests/setup
    tests/shop/bin/sign-off

# Run the tests, after installing what they need
test *args:
    tests/run "$@"

# Measure uat beside Hurl and psql, after installing what that needs
bench *args:
    python3 tests/bench/main.py "$@"

# Compare imported recipes' verdicts with Hurl's, on our files or on a folder of yours
import-check:
    tests/setup --bench
    python3 tests/import/main.py
    python3 tests/import/newman.py

# Fuzz the parsers for three minutes each; or only those named
fuzz *targets:
    tests/setup
    tests/fuzz/run "$@"

# Run everything that CI runs
ci:
    .ci/run

# Make the archive, the wheel and the npm package in dist/
dist:
    scripts/dist

# Check cargo install by path and by git, cargo package, and what dist makes; or only those named
install-check *ways:
    tests/setup
    tests/install/check "$@"

# Type-check the code for macOS, from any system
check-macos:
    scripts/check-macos

# Lint the GitHub workflows and the Action
check-workflows:
    scripts/check-workflows
