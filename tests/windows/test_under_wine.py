"""Run `test_natively.py` with Windows builds of Python, uv and git, under Wine."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, programs
from tests.windows import projects

WHEELS = "tomlkit packaging pyyaml pip psutil"


@pytest.mark.slow
def test_the_windows_tests_pass(template, tmp_path):
    release = Path("/etc/debian_version")
    if sys.platform != "linux" or not release.exists() or not release.read_text().startswith("12"):
        pytest.skip("Wine is set up for Debian 12. On Windows these tests run by themselves")
    wine = programs.CACHE / "wine"
    setup = ["bash", REPOSITORY / ".ci/wine-setup.sh", wine]
    own = [entry for entry in os.get_exec_path() if not entry.startswith(str(REPOSITORY))]
    env = os.environ | {"WHEELS": WHEELS, "PATH": os.pathsep.join(own)}  # That Python has pip.
    subprocess.run(setup, env=env, stdin=subprocess.DEVNULL, check=True)
    rendered = projects.render_both(template, tmp_path)
    start = (
        f"import os, pytest, sys; os.environ[{projects.VARIABLE!r}] = 'Z:{rendered}'; "
        "sys.exit(pytest.main(sys.argv[1:]))"
    )
    command = [wine / "win", "uv", "run", "-q", "--no-project", "--with=pytest", "--with=tomlkit"]
    command += ["--with=psutil", "python", "-B", "-c", start]
    command += ["--noconftest", "-o", "addopts=", "-p", "no:cacheprovider"]
    command += [*shlex.split(os.environ.get("IN_WINE", "")), "tests/windows/test_natively.py"]
    try:
        # Wine's programs need a pipe or a terminal, and fail on a file.
        done = subprocess.run(command, cwd=REPOSITORY, input=b"", capture_output=True, check=False)
    finally:
        subprocess.run([wine / "win", "--stop"], check=False)
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, said
    assert " passed" in said and "skipped" not in said, said
