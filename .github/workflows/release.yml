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
        # An old Ubuntu, because the frozen server needs a glibc at least as new as its builder's.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make vsix
      - uses: actions/upload-artifact@v4
        with:
          name: vsix-${{ matrix.os }}
          path: dist/*.vsix
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: vsix
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*.vsix
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
