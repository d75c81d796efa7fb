name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      # The tests install with it what the runner lacks: actionlint, bubblewrap and socat.
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create -qy -p "$RUNNER_TEMP/mamba" --override-channels -c conda-forge micromamba
          sudo ln -s "$RUNNER_TEMP/mamba/bin/micromamba" /usr/local/bin/micromamba
      - name: Allow the user namespaces that the clients and their sandboxes run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # The real clients are driven on Linux only, so these two jobs use recorded payloads.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - name: Put the system's bash 3.2 first
        run: |
          mkdir "$RUNNER_TEMP/bin"
          ln -s /bin/bash "$RUNNER_TEMP/bin/bash"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: uv run pytest tests/one_file tests/clients tests/hooks/test_stop.py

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
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      - run: uv run pytest tests/windows tests/one_file tests/clients tests/hooks/test_stop.py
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
