# This workflow has been checked by actionlint, and has not been run.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask lint

  newcomer:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        # Cargo cannot depend on a shallow clone.
        with: { fetch-depth: 0 }
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask release-check --only git

  test:
    name: test on ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          # The image has conda, through which xtask installs lavapipe and the validation layer.
          - { name: Linux (lavapipe), os: ubuntu-24.04, backend: vulkan }
          # With no card, Direct3D 12 offers its software adapter.
          - { name: Windows (WARP), os: windows-2025, backend: dx12 }
          - { name: macOS (Metal), os: macos-15, backend: metal }
    env:
      WGPU_BACKEND: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo xtask test
