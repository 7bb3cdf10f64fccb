name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # ./dev installs packages by their Debian 12 names.
    container:
      image: debian:12
      # The tests run gdb, and ThreadSanitizer may have to turn off address randomisation.
      options: --cap-add=SYS_PTRACE --security-opt seccomp=unconfined
    timeout-minutes: 60
    steps:
      # Without git the checkout would be an archive, and ./dev lint asks git for the files.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
