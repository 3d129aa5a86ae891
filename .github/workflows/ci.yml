name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # The tests expect Debian 12's containerd and registry. They mount file systems and make namespaces.
      image: debian:12
      options: --privileged --init
    steps:
      - name: Install what the next steps need
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git procps
          git config --system --add safe.directory '*'

      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # e2e/compat builds the earlier releases from history.
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod

      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none

      - run: .ci/run

      - run: make test-slow test-kubeadms
        env:
          CI: "true"

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - uses: ./
        with:
          args: list --k8s v1.34.3
