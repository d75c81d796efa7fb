"""What is refused, what passes, and the line that is offered instead."""

import pytest

from tests.shell import cases
from tests.wording.codes import phrase, values_in
from uv_gate.shell.advice import refusal
from uv_gate.shell.project import UvCommands
from uv_gate.shell.syntax import MAX_DEPTH, MAX_LENGTH

DIALECTS = ["bash", "powershell"]


def by_dialect(bash, powershell):
    return [("bash", line) for line in bash] + [("powershell", line) for line in powershell]


def suggestion(line, dialect="bash", **options):
    reply = refusal(line, dialect, **options)
    return reply.suggestion if reply else "passes"


@pytest.mark.parametrize(
    ("dialect", "place"), by_dialect(cases.BASH_PLACES, cases.POWERSHELL_PLACES)
)
def test_a_command_is_corrected_wherever_it_runs(dialect, place):
    for wrong, right in [
        ("pytest -q", "uv run pytest -q"),
        ("python3 -m pip install --user a", "uv add a"),
        ("git commit -an", "git commit -a"),
    ]:
        assert suggestion(place.replace("CMD", wrong), dialect) == place.replace("CMD", right)
        assert refusal(place.replace("CMD", right), dialect) is None


@pytest.mark.parametrize(
    ("dialect", "place"), by_dialect(cases.BASH_MENTIONS, cases.POWERSHELL_MENTIONS)
)
def test_a_command_that_does_not_run_here_passes(dialect, place):
    assert suggestion(place.replace("CMD", "pip install a"), dialect) == "passes"


@pytest.mark.parametrize("line", cases.PIP)
def test_pip_becomes_the_uv_command(line):
    for dialect in DIALECTS:
        assert suggestion(line, dialect) == cases.PIP[line]


@pytest.mark.parametrize(("dialect", "line"), by_dialect(cases.BASH, cases.POWERSHELL))
def test_the_whole_line_is_corrected(dialect, line):
    expected = cases.BASH if dialect == "bash" else cases.POWERSHELL
    assert suggestion(line, dialect) == expected[line]


@pytest.mark.parametrize(
    ("dialect", "line"), by_dialect(cases.BASH_PASSES, cases.POWERSHELL_PASSES)
)
def test_honest_work_passes(dialect, line):
    assert suggestion(line, dialect) == "passes"


@pytest.mark.parametrize("line", cases.COMMITS)
def test_no_verify_is_refused_even_without_the_redirect(line):
    for dialect in DIALECTS:
        assert (
            suggestion(line, dialect, find_project=lambda cd_targets: None) == cases.COMMITS[line]
        )


@pytest.mark.parametrize("line", cases.HONEST_COMMITS)
def test_what_only_looks_like_no_verify_passes(line):
    assert suggestion(line) == "passes"


def test_one_reply_corrects_everything_that_is_switched_on():
    line = "pytest && git commit -n"
    assert suggestion(line) == "uv run pytest && git commit"
    assert suggestion(line, find_project=lambda cd_targets: None) == "pytest && git commit"


class Poetry(UvCommands):
    add = "poetry add"
    remove = "poetry remove"

    def launcher(self, words):
        return "uv run gate.py run"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("source .venv/bin/activate && pytest", "uv run gate.py run pytest"),
        ("python3 a.py", "uv run gate.py run python a.py"),
        ("sudo pip install -q a b", "poetry add a b"),
        ("uv pip uninstall -y a", "poetry remove a"),
        ("pip list", "uv run gate.py run uv pip list"),
        ("pip install -r a.txt", None),
        ("pip install .", None),
        ("python -m venv /tmp/a && pip install -U pip", "passes"),
    ],
)
def test_another_managers_project_gets_its_own_commands(line, expected):
    assert suggestion(line, find_project=lambda cd_targets: Poetry()) == expected


def test_the_reason_gives_each_cause_once_and_then_the_line():
    cause, *remedy = refusal("pytest a\npytest b", "bash").reason.splitlines()
    assert values_in("outside-the-environment", cause) == [("pytest", "uv run")]
    assert remedy == [phrase("run-instead"), "", "uv run pytest a", "uv run pytest b"]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("python3.12 a.py", "uv run --isolated --python VERSION"),
        ("pip install a", "uv run --with PACKAGE"),
        ('git commit -m "Drop `pip install a`"', phrase("use-single-quotes")),
        ("git commit -n", phrase("fix-the-git-hooks")),
    ],
)
def test_the_reason_names_the_other_way_out(line, remedy):
    assert remedy in refusal(line, "bash").reason


@pytest.mark.parametrize(
    ("dialect", "line", "remedy"),
    [
        ("bash", "source .venv/bin/activate", "`uv run`"),
        ("powershell", ".venv\\Scripts\\Activate.ps1", "`uv run`"),
        ("bash", ". .venv/bin/activate <<EOF\n'", "`uv run`"),
        ("powershell", "pip install -y<# a", "`uv add`"),
        ("bash", "pip uninstall -r a.txt", "`uv remove`"),
        ("bash", "virtualenv .venv && source .venv/bin/activate", "`uv sync`"),
        ("bash", "uv pip sync requirements.txt", "`uv sync`"),
        ("bash", "uv run --directory api pip install a", "`uv add`"),
        ("bash", "uv run --frozen pip list", "`uv pip list`"),
        ("bash", "uv run --no-sync -m pip install a", "`uv add`"),
        ("bash", "pip install --pre --force-reinstall a", "`--help`"),
        ("bash", "pip install --no-deps a", "`--help`"),
        ("bash", "pip install -e ../lib", "`--help`"),
        ("bash", "pip install --group dev", "`uv sync`"),
    ],
)
def test_with_no_line_to_offer_the_reason_still_has_a_remedy(dialect, line, remedy):
    reply = refusal(line, dialect)
    assert reply.suggestion is None
    assert remedy in reply.reason
    assert phrase("run-instead") not in reply.reason


@pytest.mark.parametrize("opener", ["cat > a <<'EOF'", "cat > a <<EOF", "bash <<EOF"])
def test_a_500_kb_heredoc_is_read_in_full(opener):
    heredoc = f"{opener}\n" + f"echo $a {'x' * 491}\n" * 1000 + "EOF\n"
    assert suggestion(heredoc + "pytest") == heredoc + "uv run pytest"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_line_past_the_length_limit_passes(dialect):
    assert refusal("pytest ".ljust(MAX_LENGTH, "a"), dialect)
    assert refusal("pytest ".ljust(MAX_LENGTH + 1, "a"), dialect) is None


def test_a_line_with_too_many_words_passes(monkeypatch):
    monkeypatch.setattr("uv_gate.shell.syntax.MAX_WORDS", 100)
    assert refusal("pytest" + " a" * 99, "bash")
    assert refusal("pytest" + " a" * 100, "bash") is None


def test_a_line_that_must_be_read_too_many_times_passes():
    long_command = "pytest " + "a" * 500_000
    assert refusal("eval " * 4 + long_command, "bash")
    assert refusal("eval " * 6 + long_command, "bash") is None


@pytest.mark.parametrize(
    ("dialect", "opener", "closer"),
    [
        ("bash", 'echo "$(', ')"'),
        ("bash", "{ ", "; }"),
        ("bash", "env ", ""),
        ("bash", "eval ", ""),
        ("powershell", 'echo "$(', ')"'),
        ("powershell", "$a = ", ""),
    ],
)
def test_a_line_past_the_nesting_limit_passes(dialect, opener, closer):
    assert refusal(opener * MAX_DEPTH + "pytest" + closer * MAX_DEPTH, dialect)
    assert refusal(opener * (MAX_DEPTH + 1) + "pytest" + closer * (MAX_DEPTH + 1), dialect) is None
