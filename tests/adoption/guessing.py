"""What `adopt` would guess of a repository, asked in this process and with nothing installed."""

from uv_gate.adoption import guessing
from uv_gate.project.checkout import Checkout


def evidence(project):
    """Of the root project."""
    return guessing.guess(Checkout.open(project.root))[""].evidence


def guessed(project):
    """The plan's keys and values."""
    found = guessing.guess(Checkout.open(project.root))[""]
    return {key: guess.value for key, guess in found.guesses.items()}


def workflow(*commands):
    """A file for GitHub Actions, with one job for each command."""
    job = "  job{}:\n    runs-on: ubuntu-latest\n    steps:\n    - run: {}\n"
    jobs = (job.format(number, command) for number, command in enumerate(commands))
    return {".github/workflows/ci.yml": "on: push\njobs:\n" + "".join(jobs)}
