# A tag vVERSION makes a release. Started by hand on a branch, this only builds and tries the packages.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 150
    env:
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build and pack
        id: dist
        run: |
          scripts/dist
          echo "archive=$(echo dist/uat-*.tar.gz)" >>"$GITHUB_OUTPUT"
      - name: Play a project from the archive, through the Action
        uses: ./
        with:
          archive: ${{ steps.dist.outputs.archive }}
          working-directory: tests/install/small
      - name: Play it from the wheel and the npm package
        working-directory: tests/install/small
        run: |
          python3 -m venv "$RUNNER_TEMP/pip"
          "$RUNNER_TEMP/pip/bin/pip" install --no-index "$GITHUB_WORKSPACE"/dist/*.whl
          npm install --global --prefix "$RUNNER_TEMP/npm" "$GITHUB_WORKSPACE"/dist/*.tgz
          for way in pip npm; do
            "$RUNNER_TEMP/$way/bin/uat" run
            "$RUNNER_TEMP/$way/bin/uat" plugin list | grep '^grpc '
          done
      - name: Hold the tag to the version
        if: ${{ github.ref_type == 'tag' }}
        run: test "$(uat --version)" = "uat ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with:
          name: built-${{ matrix.runner }}
          path: |
            dist/*.tar.gz
            dist/*.whl
          if-no-files-found: error

  gather:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: built-*
          merge-multiple: true
          path: dist
      - name: Make one npm package of the four archives, and the checksums
        run: |
          python3 scripts/pack/main.py npm dist/*.tar.gz
          cd dist
          sha256sum uat* >SHA256SUMS
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist

  github:
    needs: gather
    if: ${{ github.ref_type == 'tag' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
          PREVIEW: ${{ contains(github.ref_name, '-') }}
        run: >-
          gh release create "$GITHUB_REF_NAME" dist/*
          --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes --prerelease="$PREVIEW"

  # Both registries must first be told to trust this workflow, in the environment `release`.
  registries:
    needs: github
    if: ${{ vars.PUBLISH_TO_REGISTRIES == 'true' }}
    strategy:
      fail-fast: false
      matrix:
        registry: [pypi, npm]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist
      - if: ${{ matrix.registry == 'pypi' }}
        run: mkdir wheels && mv dist/*.whl wheels/
      - if: ${{ matrix.registry == 'pypi' }}
        uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels
      - if: ${{ matrix.registry == 'npm' }}
        uses: actions/setup-node@v6
        with:
          node-version: 24
      - if: ${{ matrix.registry == 'npm' }}
        env:
          TAG: ${{ contains(github.ref_name, '-') && 'next' || 'latest' }}
        run: npm publish ./dist/*.tgz --tag "$TAG"
