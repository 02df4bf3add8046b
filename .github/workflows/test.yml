# Tests on each of wgpu's native back ends. This workflow has not been run yet.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: 0

jobs:
  test:
    name: ${{ matrix.backend }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, backend: vulkan, features: "studio,mpi" }
          - { os: macos-latest, backend: metal, features: studio }
          - { os: windows-latest, backend: dx12, features: studio }
    env:
      WGPU_BACKEND: ${{ matrix.backend }}
      # What Windows users get, whatever else the machine has installed.
      WGPU_DX12_COMPILER: fxc
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the files' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - name: Install the oldest supported Rust
        run: |
          rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
          rustup default 1.100
      - name: Install a software driver and MPI
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes mesa-vulkan-drivers libvulkan1 libclang-dev libopenmpi-dev openmpi-bin
      # The hosted machines have no GPU to speak of, so this says what did the work.
      - name: Check the adapter
        run: cargo run --locked --features ${{ matrix.features }} -- devices --check
      - name: Test
        run: cargo test --locked --no-fail-fast --features ${{ matrix.features }}
      - name: Lint
        if: runner.os == 'Linux'
        run: |
          cargo fmt --check
          cargo clippy --all-targets --features ${{ matrix.features }} -- --deny warnings
          cargo clippy --no-default-features -- --deny warnings
          RUSTDOCFLAGS='--deny warnings' cargo doc --no-deps --lib
