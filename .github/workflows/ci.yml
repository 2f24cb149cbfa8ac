name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:1.95.0-bookworm
      # Tests make mount and network namespaces of their own, which Docker's profiles forbid.
      options: --security-opt seccomp=unconfined --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends iproute2 python3-pip python3-venv
          rustup component add clippy rustfmt
          git config --global --add safe.directory '*'
      - run: .ci/run

  # The test suite is written for Linux. Elsewhere, prism is built and tried.
  others:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked
      - run: |
          source=$PWD
          cd "$(mktemp -d)"
          PRISM_HOME=$RUNNER_TEMP/home "$source/tests/interop/install.d/try" "$source/target/debug/prism"
