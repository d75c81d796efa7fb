name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # The tests install with it what the runner lacks: actionlint, bubblewrap and socat.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that the clients and their sandboxes run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The real clients are driven on Linux only, so these two jobs use recorded payloads.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - name: Put the system's bash 3.2 first
        run: |
          mkdir "$RUNNER_TEMP/bin"
          ln -s /bin/bash "$RUNNER_TEMP/bin/bash"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: uv run pytest tests/one_file tests/clients tests/gate/test_stop.py

  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      # The tests' projects have an accent in their path, which a .pth file holds only from 3.13.
      UV_PYTHON: "3.13"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - run: uv run pytest tests/one_file tests/clients tests/gate/test_stop.py
      - name: Run the PowerShell gate in Windows PowerShell 5.1
        if: ${{ !cancelled() }}
        run: |
          uv run copier copy --defaults -r HEAD -d gate_script=powershell . "$RUNNER_TEMP/demo"
          cd "$RUNNER_TEMP/demo"
          gate() { powershell -NoProfile -ExecutionPolicy Bypass -File .agents/gate.ps1 "$1"; }
          gate check
          echo '{"hook_event_name": "UserPromptSubmit"}' | gate hook
          echo 'print(undefined)' > src/demo/red.py
          echo '{"hook_event_name": "Stop"}' | gate hook | grep 'Gate block 1 of 3'
