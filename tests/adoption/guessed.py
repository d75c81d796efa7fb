"""The plan that `adopt` guesses for some files, with nothing installed and nothing run."""

from tests.support.project import Project
from uv_gate.adoption import guessing
from uv_gate.commands.adopt import planning
from uv_gate.project import plan
from uv_gate.project.checkout import Checkout

SHOP = dict.fromkeys(("shop/a.py", "tests/unit/test_a.py", "tests/api/test_b.py"), "")
SETTINGS = 'formatter = "auto"\n'


def evidence(project):
    """Return what the guesses at the root project start from."""
    return guessing.guess(Checkout.open(project.root))[""].evidence


def guessed(project):
    """Return the keys and values of the root project's plan, without writing it."""
    found = guessing.guess(Checkout.open(project.root))[""]
    return {key: guess.value for key, guess in found.guesses.items()}


def write_plan(root, files=()):
    return _written(root, files)[0]


def question_about(root, files):
    """Where the root project's question points, as `file:line`. Its plan must run no test."""
    projects, questions = _written(root, files)
    assert projects[""].test == ""
    return f"{questions[''].file}:{questions[''].line}"


def _written(root, files):
    project = Project(root)
    for path, content in dict(files).items():
        project.write(path, content)
    if not (root / ".git").exists():
        for path, content in (SHOP | {".agents/gate.toml": SETTINGS}).items():
            if not (root / path).exists():
                project.write(path, content)
        project.git("init", "-q")
    planned = planning.write(root.resolve())
    parsed = plan.parse(project.read(plan.PATH).lstrip("\ufeff"))
    assert not parsed.problem
    return parsed.projects, planned.questions


def workflow(steps, job=""):
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n{job}    steps:\n{steps}"}


def jobs(*commands):
    """Return a workflow with one job for each command."""
    job = "  job{}:\n    runs-on: ubuntu-latest\n    steps:\n    - run: {}\n"
    written = (job.format(number, command) for number, command in enumerate(commands))
    return {".github/workflows/ci.yml": "on: push\njobs:\n" + "".join(written)}
