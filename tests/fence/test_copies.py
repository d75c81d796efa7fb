"""The earlier tests run in a copy, which is cheap, and from which they reach nothing real."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.wording.codes import phrase, values_in
from uv_gate.base.store import Store
from uv_gate.fence import listening
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import copying

PATH = "tests/test_reset.py"
slow = pytest.mark.slow


def a_test(first, imports, last="assert line_total(1, 2) == 2"):
    lines = "".join(f"import {name}\n" for name in imports.split()) + "\n" * bool(imports)
    body = "".join(f"    {line}\n" for line in (first, last) if line)
    return f"{lines}from invoicing.totals import line_total\n\n\ndef test_reset() -> None:\n{body}"


def stop_after_mending(project, first, imports, **now):
    project.write(PATH, a_test(first, imports))
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(PATH, a_test("", "", **now))
    return chat.stop()


@pytest.fixture
def ledger(project):
    project.write("../ledger/rows.db", "rows")
    project.env["LEDGER"] = str(project.root.parent / "ledger")
    yield project.root.parent / "ledger/rows.db"
    shutil.rmtree(project.root.parent / "ledger")


def test_an_earlier_test_deletes_nothing_whatever_the_setting_says(project, ledger):
    project.configure(tests_may_use=[str(ledger.parent)])
    said = stop_after_mending(project, 'shutil.rmtree(os.environ["LEDGER"])', "os shutil").receipt
    assert ledger.read_text() == "rows"
    assert values_in("earlier-tests-fenced", said.not_checked[0])


@slow
def test_a_program_that_cannot_be_fenced_is_not_started(project, ledger):
    first = 'subprocess.run(["rm", "-r", os.environ["LEDGER"]], check=True)'
    assert phrase("program", "rm") in stop_after_mending(project, first, "os subprocess").receipt
    assert ledger.read_text() == "rows"


@slow
def test_a_long_name_does_not_push_the_reason_out_of_the_receipt(project):
    test = f"import os\ndef test_{'long' * 30}():\n    assert not os.system(LINE)\n"
    project.write(PATH, f"LINE = 'exit 0'\n{test}")
    project.configure(skip=["lint", "format"])
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.replace(PATH, "exit 0", "exit 00")
    assert phrase("program", "sh") in chat.stop().receipt


@slow
def test_no_run_is_made_whose_audit_hook_did_not_load(project, ledger, state_folder):
    project.gate("log")
    hooks = list(state_folder.glob("code-*/uv_gate/pytest_plugin/sitecustomize.py"))
    for file in hooks:
        file.rename(file.with_suffix(".gone"))
    try:
        said = stop_after_mending(project, 'shutil.rmtree(os.environ["LEDGER"])', "os shutil")
    finally:
        for file in hooks:
            file.with_suffix(".gone").rename(file)
    assert phrase("fence-not-loaded") in said.notice
    assert ledger.read_text() == "rows"


@slow
def test_a_conftest_that_meets_the_fence_is_told_and_does_not_block(project, ledger):
    project.write(
        "tests/conftest.py", 'import os\nimport shutil\n\nshutil.rmtree(os.environ["LEDGER"])\n'
    )
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write("tests/conftest.py", "")
    assert chat.stop().receipt.not_checked
    assert ledger.read_text() == "rows"


@slow
def test_a_fenced_test_that_lost_an_assertion_is_named_as_not_checked(project, service):
    first = f'socket.create_connection(("127.0.0.1", {service.port})).close()'
    said = stop_after_mending(project, first, "socket", last="assert line_total(1, 2)").receipt
    assert (
        phrase("earlier-tests-fenced", f"localhost:{service.port}: test_reset") in said.not_checked
    )
    assert service.calls == 0


@slow
def test_the_setting_opens_a_service_to_the_earlier_test(project, service):
    project.configure(tests_may_use=[f"localhost:{service.port}"])
    first = f'assert socket.create_connection(("127.0.0.1", {service.port})).recv(2) == b"no"'
    assert "expectation-changed" in stop_after_mending(project, first, "socket").block
    assert service.calls


def test_a_copy_holds_the_code_but_no_big_data_and_no_secret(project, tmp_path):
    big = bytes(copying.MOST_DATA_BYTES + 1)
    project.append(".gitignore", "models/\n*.so\n")
    project.write("src/invoicing/models/weights.pt", big)
    project.write("src/invoicing/models/labels.txt", "small")
    project.write("src/invoicing/fast.so", big)
    project.write("app.db", big)
    project.write(".env", "TOKEN=made-up")
    checkout = Checkout.open(project.root)
    copying.fill(tmp_path, checkout, checkout.tree, {})
    found = {file.name for file in tmp_path.rglob("*")}
    assert {"labels.txt", "fast.so", "totals.py"} <= found
    assert not {"weights.pt", "app.db"} & found
    assert (tmp_path / ".env").read_text() == "TOKEN=made-up"
    assert (tmp_path / ".env").is_symlink() or os.name == "nt"


@slow
@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL and links")
def test_a_stop_that_is_killed_in_the_copy_leaves_no_env_file(project):
    project.write(".env", "TOKEN=made-up-token\n")
    project.write(PATH, a_test('open("started", "w").close(); time.sleep(5)', "time"))
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(PATH, a_test("", ""))
    scratch = Store.open(project.root).folder / "scratch"
    options = {"cwd": project.root, "env": os.environ | chat.env, "start_new_session": True}
    with subprocess.Popen(chat.launcher("Stop"), stdin=subprocess.PIPE, **options) as hook:
        hook.stdin.write(json.dumps(chat.payload("stop")).encode())
        hook.stdin.close()
        while not list(scratch.glob("copy*/**/started")):
            assert hook.poll() is None, "the earlier test never ran"
            time.sleep(0.05)
        os.killpg(hook.pid, signal.SIGKILL)
    assert [file.is_symlink() for file in scratch.rglob(".env")] == [True]
    chat.prompt()
    assert list(scratch.rglob(".env")) == []
    assert project.read(".env") == "TOKEN=made-up-token\n"


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL and links")
def test_a_killed_runs_copy_goes_and_what_its_links_lead_to_stays(tmp_path):
    real = tmp_path / "run.sh"
    real.write_text("echo")
    real.chmod(0o755)
    os.utime(real, (0, 0))
    code = (
        "import pathlib, sys\nfrom uv_gate.base.store import Store\n"
        "with Store.open(pathlib.Path.cwd()).scratch() as folder:\n"
        "    (folder / 'link').symlink_to(sys.argv[1])\n    print(flush=True)\n    input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    store = Store.open(tmp_path)
    with subprocess.Popen([sys.executable, "-c", code, real], cwd=tmp_path, **pipes) as running:
        running.stdout.readline()
        store.prune()
        assert list(store.folder.rglob("link"))
        running.send_signal(signal.SIGKILL)
    store.prune()
    assert not list((store.folder / "scratch").iterdir())
    assert real.stat().st_mode & 0o777 == 0o755


def test_this_machines_listening_ports_are_known(service):
    assert str(service.port) in listening.ports()


@pytest.mark.parametrize(
    "table",
    [
        (
            "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN\n"
            "tcp4  0  0  127.0.0.1.61000  127.0.0.1.5432  ESTABLISHED\n"
        ),
        (
            "  TCP  [::]:5432  [::]:0  ABHÖREN\r\n"
            "  TCP  127.0.0.1:61000  127.0.0.1:5432  HERGESTELLT\r\n"
        ),
    ],
)
def test_netstats_table_as_macos_and_windows_print_it(table):
    assert listening.in_netstats_table(table) == ["5432"]
