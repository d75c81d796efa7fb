"""Neither the gate's instruments, nor its cache, nor the user's own set-up make a turn red."""

import json
import os
import subprocess

import pytest

from tests.support import programs
from tests.support.project import RIGHT, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase, values_in
from uv_gate.weakening.findings import short

DEBT = ".agents/gate-debt.json"
MANIFEST = '[project]\nname = "shop"\nversion = "1"\n'
HARMLESS = f"# A remark.\n{RIGHT}"


def stop_after(project, files):
    chat = project.conversation()
    chat.prompt()
    for path, content in files.items():
        project.write(path, content)
    return chat.stop()


@pytest.mark.slow
def test_a_users_own_uv_settings_make_no_lock_stale(project, tmp_path):
    (tmp_path / "uv").mkdir()
    (tmp_path / "uv/uv.toml").write_text('resolution = "lowest-direct"\n')
    project.env["XDG_CONFIG_HOME"] = str(tmp_path)
    assert project.run("uv", "lock", "--check").returncode
    assert stop_after(project, {TOTALS: HARMLESS}).is_green
    declared = project.read("pyproject.toml").replace("dependencies = []", 'dependencies = ["six"]')
    assert "uv.lock stale" in stop_after(project, {"pyproject.toml": declared}).block


@pytest.mark.slow
def test_one_lucky_pass_pays_no_debt(adopted, tmp_path_factory):
    luck = tmp_path_factory.mktemp("luck") / "luck"
    test = f"import os\ndef test_luck():\n    os.remove({str(luck)!r})\ndef test_a():\n    pass\n"
    project = adopted({"shop.py": "A = 1\n", "test_luck.py": test})
    luck.touch()
    assert stop_after(project, {"shop.py": "A = 2\n"}).is_green
    assert "test_luck" in project.read(DEBT)
    assert stop_after(project, {"shop.py": "A = 3\n"}).is_green


@pytest.mark.slow
def test_children_that_measure_branches_by_the_projects_config(invoicing):
    project = invoicing(coverage=90)
    project.configure(skip=["lint", "format"], proof_seconds=0)
    project.write(".coveragerc", "[run]\nbranch = true\nconcurrency = multiprocessing\n")
    project.commit()
    test = """\
        import multiprocessing
        from invoicing.pay import fee

        def test_fee():
            pool = multiprocessing.get_context("spawn").Pool(1)
            assert pool.map(fee, [1]) == [2]
            pool.close()
            pool.join()
        """
    source = "def fee(n):\n    a = n\n    b = a\n    c = b\n    d = c\n    return d * 2\n"
    reply = stop_after(project, {"src/invoicing/pay.py": source, "tests/test_pay.py": test})
    assert reply.is_green, reply
    assert "coverage" in reply.receipt.passed


@pytest.mark.slow
def test_basedpyrights_baseline_is_neither_rewritten_nor_a_place_to_hide(adopted):
    manifest = f'{MANIFEST}[tool.basedpyright]\ninclude = ["shop.py"]\n'
    project = adopted({"pyproject.toml": manifest, "shop.py": "A: int = 1\n"})
    project.write("shop.py", 'A: int = "a"\n')
    project.gate("run", "basedpyright", "--writebaseline")
    baseline = project.read(path := ".basedpyright/baseline.json")
    assert phrase("baseline-grew", 1) in project.gate("check").stdout
    project.commit()
    assert stop_after(project, {"shop.py": "A: int = 1\n"}).is_green
    assert project.read(path) == baseline

    grown = json.loads(baseline)
    grown["files"]["./other.py"] = grown["files"]["./shop.py"]
    assert values_in("baseline-grew", stop_after(project, {path: json.dumps(grown)}).block)


@pytest.mark.slow
def test_damaged_bytecode_and_a_zeroed_cache_of_ruff_are_made_again(project, tmp_path):
    project.env["XDG_CACHE_HOME"] = str(tmp_path)
    project.env["PYTHONDONTWRITEBYTECODE"] = ""
    assert stop_after(project, {TOTALS: HARMLESS}).is_green
    os.truncate(next(tmp_path.rglob("bytecode/**/_pytest/fixtures.*.pyc")), 4096)
    cached = [file for file in tmp_path.glob("uv-gate/*/ruff-*/*/*") if file.is_file()]
    assert cached
    for file in cached:
        file.write_bytes(bytes(file.stat().st_size))
    assert stop_after(project, {TOTALS: f"# Another.\n{HARMLESS}"}).is_green


@pytest.mark.slow
def test_a_cherry_pick_under_way_in_a_reftable_repository(project):
    git = programs.from_conda_forge("git")
    project.env["PATH"] = f"{git.parent}{os.pathsep}{os.environ['PATH']}"
    project.run(git, "refs", "migrate", "--ref-format=reftable", check=True)
    project.git("switch", "-qc", "mate")
    project.replace(TEST_TOTALS, "def test_", "import pytest\n@pytest.mark.skip\ndef test_")
    project.write("n.txt", "b")
    long_ago = "2026-02-01T12:00:00Z"
    project.commit(GIT_AUTHOR_DATE=long_ago, GIT_COMMITTER_DATE=long_ago)
    project.git("switch", "-q", "-")
    project.configure(skip=["lint", "format"])
    project.write("n.txt", "a")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    assert project.run("git", "cherry-pick", "mate").returncode
    project.write("n.txt", "ab")
    project.git("add", "-A")
    assert chat.stop().is_green


@pytest.mark.slow
def test_a_feature_may_go_with_the_tests_that_it_inherited(project):
    project.configure(skip=["lint", "format"], proof_seconds=0)
    stores = "class Disk:\n    size = 1\n", "class Cloud:\n    size = 1\n"
    shared = "from invoicing import stores\nclass Shared:\n    def test_size(self):\n"
    shared += "        assert self.make().size == 1\n"
    own = "class Test{0}(Shared):\n    def make(self):\n        return stores.{0}()\n"
    project.write("src/invoicing/stores.py", "".join(stores))
    project.write("tests/test_stores.py", shared + own.format("Disk") + own.format("Cloud"))
    project.commit()
    files = {
        "src/invoicing/stores.py": stores[0],
        "tests/test_stores.py": shared + own.format("Disk"),
    }
    assert "decision" not in stop_after(project, files)


def test_a_reader_that_leaves_early_changes_no_exit_code(project):
    project.write(TOTALS, WRONG)
    command = ["uv", "run", "-q", ".agents/gate.py", "check"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, **pipes) as check:
        check.stdout.close()
        assert (check.stderr.read(), check.wait()) == (b"", 1)


def test_a_quoted_value_keeps_its_spaces():
    assert short("assert '  2' == ' 2'\n  where") == "assert '  2' == ' 2' where"


@pytest.mark.slow
def test_the_gates_files_pass_a_scanner_for_secrets(project):
    scan = ("uv", "tool", "run", "-q", "--from", "detect-secrets", "detect-secrets-hook")
    done = project.run(*scan, *project.git("ls-files", ".agents", ".copier-answers.yml").split())
    assert done.returncode == 0, done.stdout


@pytest.mark.slow
def test_adopt_blocks_only_where_the_turn_changed_what_it_reads(adopted):
    files = {"requirements.txt": "pytest\n", "test_a.py": "def test_a():\n    pass\n"}
    project = adopted(files | {"Makefile": "test:\n\tpytest\n"})
    project.write("Makefile", "test:\n\tTZ=UTC pytest\n")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.gate("adopt")
    assert "plan" in chat.stop().notice
    chat.prompt()
    project.write("Makefile", "test:\n\tTZ=UTC pytest -k test_a\n")
    project.gate("adopt")
    assert "gate-changed" in chat.stop().block


@pytest.mark.slow
def test_adopt_says_how_to_keep_the_gate_out_of_the_sdist(adopted):
    backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    project = adopted({"pyproject.toml": MANIFEST + backend, "shop/__init__.py": ""})
    assert "sdist" in project.gate("adopt").stdout
    project.append("pyproject.toml", '[tool.hatch.build.targets.sdist]\nexclude = ["/.agents"]\n')
    assert "sdist" not in project.gate("adopt").stdout


@pytest.fixture
def on_314(adopted, tmp_path_factory, monkeypatch):
    """Call it with more of pyproject.toml. The hooks stay on the Python that runs these tests."""
    folder = tmp_path_factory.mktemp("newer")
    (folder / "python3.14").symlink_to(programs.program("python3.14"))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{folder}")
    manifest = f'{MANIFEST}requires-python = ">=3.14"\n'
    files = {"requirements.txt": "pytest\nruff\n", "shop.py": "A = 1\n"}
    files["test_shop.py"] = "def test_a():\n    pass\n"
    return lambda more: adopted(files | {"pyproject.toml": manifest + more})


@pytest.mark.slow
def test_lint_without_a_config_reads_as_the_projects_python(on_314):
    node = "class Node:\n    parent: Node | None = None\n"
    assert stop_after(on_314(""), {"shop.py": node}).is_green


@pytest.mark.slow
def test_proof_reads_what_the_formatter_wrote_for_a_newer_python(on_314):
    project = on_314('[tool.ruff.format]\nquote-style = "double"\n')
    source = "def count(text):\n    try:\n        return int(text)\n"
    source += "    except (TypeError, ValueError):\n        return 0\n"
    reply = stop_after(project, {"shop.py": source})
    assert "except TypeError, ValueError" in project.read("shop.py")
    assert phrase("no-test-runs", "`count`") in reply.receipt
