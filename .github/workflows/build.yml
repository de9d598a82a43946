name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An app runs on the system that built it and on later ones, so these are the oldest
          # that GitHub has not deprecated. Before macOS 15, OpenCV's wheel holds GPL libraries.
          - {os: ubuntu-24.04, name: linux-x64, app: nmfexplorer, program: nmfexplorer}
          - {os: windows-2022, name: windows-x64, app: nmfexplorer, program: nmfexplorer.exe}
          - {os: macos-15, name: macos-arm64, app: NMF Explorer.app, program: Contents/MacOS/nmfexplorer}
          - {os: macos-15-intel, name: macos-x64, app: NMF Explorer.app, program: Contents/MacOS/nmfexplorer}
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      APP: ${{ matrix.app }}
      ARCHIVE: nmfexplorer-${{ matrix.name }}
      PROGRAM: dist/${{ matrix.app }}/${{ matrix.program }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip

      - name: Install Qt's libraries and the tests' tools
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y fonts-dejavu-core libimage-exiftool-perl libjpeg-turbo-progs \
            imagemagick mesa-vulkan-drivers openbox x11-utils xdotool xvfb
          echo ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1 >> "$GITHUB_ENV"  # in place of a card
          sudo DISPLAY=:0 "$(command -v python)" -m nmfexplorer.runtime.system_libraries

      - name: Test
        run: python run.py test

      - name: Build
        run: |
          python -m pip install --prefer-binary ".[app]"
          pyinstaller .packaging/nmfexplorer.spec

      - name: Try the app on a small screen
        if: runner.os == 'Linux'
        run: |
          # shellcheck disable=SC2016
          xvfb-run -a -s "-screen 0 1366x768x24" sh -c 'openbox & python tests/check_app.py "$PROGRAM"'
      - name: Try the app
        if: runner.os != 'Linux'
        run: python tests/check_app.py "$PROGRAM"

      # An archive of our own, since an upload loses links and permissions.
      - name: Pack
        working-directory: dist
        run: |
          case "$RUNNER_OS" in
            Linux) tar -czf "$ARCHIVE.tar.gz" "$APP" ;;
            macOS) ditto -c -k --keepParent "$APP" "$ARCHIVE.zip" ;;
            Windows) 7z a "$ARCHIVE.zip" "$APP" ;;
          esac
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.ARCHIVE }}
          path: dist/${{ env.ARCHIVE }}.*
          if-no-files-found: error
