# Tests on the three systems and builds the release, as an artifact of the run. It publishes nothing.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      # The cross toolchain needs a version whose source conda-forge has.
      - run: rustup toolchain install 1.95.0 --component clippy,rustfmt && rustup default 1.95.0
      # Codex's sandbox and the tests' network namespace both need this.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: scripts/test

  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: scripts/with-test-tools cargo test --workspace --locked

  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, system: linux, target: unknown-linux-musl }
          - { runner: macos-15, system: darwin, target: apple-darwin }
          - { runner: windows-2025, system: win32, target: pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add x86_64-${{ matrix.target }} aarch64-${{ matrix.target }}
      - if: matrix.system == 'linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install ziglang==0.17.1 cargo-zigbuild==0.24.1
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - run: scripts/bundle
      - uses: actions/upload-artifact@v4
        with:
          name: binaries-${{ matrix.system }}
          path: target/bundle/dist/${{ matrix.system }}-*
          if-no-files-found: error

  release:
    needs: binaries
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: binaries-*
          merge-multiple: true
          path: target/dist
      - run: |
          for arch in x64 arm64; do
            for file in "linux-$arch/omo" "darwin-$arch/omo" "win32-$arch/omo.exe"; do
              set -- "$@" --binary "${file%/*}=target/dist/$file"
            done
          done
          chmod +x "$OMO_BINARY"
          scripts/bundle target/bundle "$@"
        env:
          OMO_BINARY: target/dist/linux-x64/omo
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: target/bundle-packs
