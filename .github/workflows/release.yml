# Builds the extension for each platform. A version tag also drafts a release with the packages.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  vsix:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    # The frozen server needs a glibc as new as its builder's. This has 2.28, as VS Code needs.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'almalinux:8' || '' }}
    timeout-minutes: 30
    steps:
      - if: runner.os == 'Linux'
        run: |
          dnf install --assumeyes binutils git make python3.12 python3.12-pip tar
          echo SYSTEM_PYTHON=python3.12 >> "$GITHUB_ENV"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make vsix
      - uses: actions/upload-artifact@v7
        with:
          name: vsix-${{ matrix.os }}
          path: dist/*.vsix
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: vsix
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*.vsix
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
