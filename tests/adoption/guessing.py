"""What `adopt` would guess of a repository, asked in this process and with nothing installed."""

from uv_gate.commands.adopt import guess_install, guess_tests, guess_tools, reading
from uv_gate.commands.adopt.guesses import Evidence
from uv_gate.commands.adopt.reading import hook_configs
from uv_gate.project.checkout import Checkout


def evidence(project):
    """Of the root project. A tox config makes this start tox, so such a test is slow."""
    checkout = Checkout.open(project.root)
    steps, doubts = reading.steps(checkout, [""])
    assert doubts == []
    return Evidence(checkout.top, steps, hook_configs.of(checkout.top))


def guessed(project, tools=()):
    """The plan's keys and values. `tools` are the programs to be installed with the tests."""
    found = evidence(project)
    guesses = guess_tests.guess(found) | guess_tools.guess(found)
    guesses |= guess_install.guess(found, guesses, tools)
    return {key: guess.value for key, guess in guesses.items()}


def workflow(*commands):
    """A file for GitHub Actions, with one job for each command."""
    job = "  job{}:\n    runs-on: ubuntu-latest\n    steps:\n    - run: {}\n"
    jobs = (job.format(number, command) for number, command in enumerate(commands))
    return {".github/workflows/ci.yml": "on: push\njobs:\n" + "".join(jobs)}
