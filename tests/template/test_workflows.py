"""The GitHub workflows: the rendered ones, and this repository's own."""

import re
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import REPOSITORY, programs, wheel
from tests.support.project import TOTALS, WRONG, Project
from tests.support.rendering import render
from tests.wording.codes import phrase


def lint(project):
    workflows = [str(path) for path in project.root.glob(".github/workflows/*.yml")]
    shellcheck = f"-shellcheck={programs.program('shellcheck')}"
    project.run(programs.program("actionlint"), shellcheck, *workflows, check=True)
    project.run(Path(sys.executable).with_name("zizmor"), "--offline", ".github", check=True)
    for workflow in workflows:
        for action in re.findall(r"uses: (.*)", project.read(workflow)):
            assert re.fullmatch(r"\S+@[0-9a-f]{40} # v[\d.]+", action)


def jobs(project, name):
    return yaml.safe_load(project.read(f".github/workflows/{name}.yml"))["jobs"]


def run_steps(project, job, event="pull_request", **env):
    """Each step's result, up to the first that fails."""
    results = []
    other_event = f"github.event_name {'!=' if event == 'push' else '=='} 'push'"
    for step in (s["run"] for s in job["steps"] if "run" in s and s.get("if") != other_event):
        results.append(project.run("bash", "-ec", step, **env))
        if results[-1].returncode:
            break
    return results


@pytest.fixture
def project(invoicing):
    return invoicing(publish=True, license="MIT OR Apache-2.0")


@pytest.mark.slow
def test_our_own_can_only_read_and_names_tests_that_exist():
    repository = Project(REPOSITORY)
    lint(repository)
    text = repository.read(".github/workflows/ci.yml")
    assert yaml.safe_load(text)["permissions"] == {"contents": "read"}
    named = re.findall(r"tests/[\w/.]+", text)
    assert named
    assert [path for path in named if not (repository / path).exists()] == []


@pytest.mark.slow
def test_the_rendered_ones_pass_the_linters_with_least_rights(project, template, tmp_path):
    lint(project)
    assert jobs(project, "gate")["check"]["strategy"]["matrix"]["python"] == ["3.11", "3.14"]
    rights = {name: job["permissions"] for name, job in jobs(project, "release").items()}
    assert rights == {"build": {"contents": "read"}, "publish": {"id-token": "write"}}
    Project(tmp_path).write("shop.py", "")
    lint(render(template, tmp_path, publish=True, ci_services="db"))


@pytest.mark.slow
def test_a_pull_request_that_guts_the_gate_is_judged_by_the_base_branchs(project):
    job = jobs(project, "gate")["check"]
    project.git("branch", "base")
    assert [step.returncode for step in run_steps(project, job, BASE="base")] == [0] * 5
    wheel.edit(
        project / ".agents/gate", "commands/check.py", lambda _: "def run(*a, **k): return 0"
    )
    project.write(TOTALS, WRONG)
    project.commit()
    restored, _, _, checked = run_steps(project, job, BASE="base")
    assert restored.stdout.startswith("::warning::")
    assert checked.stdout.summary == {"RED": ["tests"]}


@pytest.mark.slow
@pytest.mark.parametrize("push", ["plain", "forced", "new branch", "first commit"])
def test_a_push_is_judged_by_all_that_it_brought(project, tmp_path, push):
    before = {"plain": project.git("rev-parse", "HEAD").strip(), "forced": "1" * 40}
    if push == "first commit":
        project.git("checkout", "-q", "--orphan", "other")
    project.write(".env", "KEY=made-up\n")
    project.git("add", "--force", ".env")
    project.commit()
    first = project.git("rev-parse", "HEAD").strip()
    project.commit("A later commit of the same push")
    steps = {step.get("name"): step.get("run") for step in jobs(project, "gate")["check"]["steps"]}
    env = {
        "BEFORE": before.get(push, "0" * 40),
        "FIRST": first,
        "GITHUB_ENV": str(tmp_path / "env"),
    }
    project.run("bash", "-ec", steps["Find where the push began"], check=True, **env)
    name, _, base = (tmp_path / "env").read_text().strip().partition("=")
    checked = project.run("bash", "-ec", steps["Check"], BASE="HEAD", **{name: base})
    assert checked.stdout.last_line.summary == {"RED": ["secrets"]}


@pytest.mark.slow
def test_dependabot_leaves_the_templates_pins_to_the_template(template, tmp_path):
    project = render(template, tmp_path, publish=True, agents=["copilot"])
    _, actions = yaml.safe_load(project.read(".github/dependabot.yml"))["updates"]
    workflows = {path for path in project.files() if path.startswith(".github/workflows/")}
    assert set(actions["exclude-paths"]) == workflows


@pytest.mark.slow
def test_a_release_needs_the_right_tag_and_green_checks(project):
    job = jobs(project, "release")["build"]
    (refused,) = run_steps(project, job, GITHUB_REF_NAME="v0.2.0")
    assert phrase("wrong-tag", "v0.2.0", "0.1.0") in refused.stdout
    assert not any(step.returncode for step in run_steps(project, job, GITHUB_REF_NAME="v0.1.0"))
    read = ("tar", "-xOf", "dist/invoicing-0.1.0.tar.gz", "invoicing-0.1.0/PKG-INFO")
    assert "License-Expression: MIT OR Apache-2.0" in project.run(*read).stdout
    project.write(TOTALS, WRONG)
    assert "RED" in run_steps(project, job, GITHUB_REF_NAME="v0.1.0")[-1].stdout.summary
