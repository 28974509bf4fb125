name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # The tests install Debian's packages; Ubuntu has Chromium only as a snap.
      image: rust:1.95-trixie
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Prepare the container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup component add clippy rustfmt
      - run: .ci/run
      - name: Play the demo
        run: cargo uat --prove --out uat-report
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: uat-report
          path: uat-report
          if-no-files-found: ignore

  # The test suite needs Debian's packages and /proc, so here the demo stands in for it.
  macos:
    runs-on: macos-15
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo clippy --locked --manifest-path plugins/grpc/Cargo.toml --target-dir target --all-targets -- -D warnings
      - name: Play the demo
        run: cargo uat --prove --out uat-report
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: uat-report-macos
          path: uat-report
          if-no-files-found: ignore
