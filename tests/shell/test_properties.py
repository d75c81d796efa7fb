"""Seeded properties of the lexers and the advice. No generated line is ever run."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
import tree_sitter_bash
from tree_sitter import Language, Parser

import uv_gate
from tests.shell import cases
from tests.shell.test_corpus import CORPUS
from uv_gate.shell import bash
from uv_gate.shell.advice import refusal
from uv_gate.shell.calls import calls
from uv_gate.shell.syntax import Script

PARSER = Parser(Language(tree_sitter_bash.language()))
FRAGMENTS = [
    *"'\"`\\$(){}[]<>|&;#@=!,^ \t\r\n\0\u201c\xa0\xe9",
    *("$(", "${", "$((", "<<", "<<<", "<#", "#>", "@'\n", "\n'@", "&&", "||", "EOF", " -- "),
    *(
        "if ",
        "fi",
        "do ",
        "case ",
        "esac",
        " in ",
        "eval ",
        "sh -c ",
        "cmd /c ",
        "sudo ",
        "uv run ",
    ),
    *(
        "pip ",
        " install ",
        " -m ",
        " -e ",
        "python",
        "git commit ",
        " -n",
        ". a/.venv/bin/activate",
    ),
]
SAMPLES = [
    *(case["command"] for case in CORPUS),
    *(*cases.PIP, *cases.BASH, *cases.POWERSHELL, *cases.COMMITS),
    *(*cases.BASH_PLACES, *cases.POWERSHELL_PLACES),
]
# These take any list in place of CMD, so they nest in one another.
NESTING = {
    "bash": [
        *("a && CMD", "CMD; b 'c; d'", "CMD\nCMD", "a | { CMD; }", "( CMD ) > out"),
        *('a "b $( CMD )"', "x=$( CMD )", "a <( CMD )", "if CMD; then CMD; else a; fi"),
        *("while a; do CMD; done", "for x in a b; do CMD; done", "case a in b|c) CMD;; esac"),
        *("f() { CMD; }", "[[ -n $( CMD ) ]]", "# a; b\nCMD", "a <<'E'\nb\nE\nCMD"),
    ],
    "powershell": [
        *("a; CMD", "CMD\r\nCMD", "a | % { CMD }", "$x = $( CMD )", "a @( CMD )"),
        *("if ($x) { CMD } else { CMD }", "try { CMD } catch { a }", "<# a #> CMD"),
    ],
}
LEAVES = [
    *("pytest -q", "python3 a.py", "pip install -U a", "git commit -nm a", "echo pip"),
    *(". .venv/bin/activate", "python -m venv .venv", "uv run ruff", "sh -c 'mypy a'"),
]


def mangled(rng):
    line = rng.choice(SAMPLES).replace("CMD", rng.choice(SAMPLES))
    for _ in range(rng.randint(1, 5)):
        at = rng.randint(0, len(line))
        line = line[:at] + rng.choice(FRAGMENTS) + line[at + rng.choice([0, 0, 1, 5]) :]
    return line


def generated(rng, dialect, depth=3):
    if not depth:
        return rng.choice(LEAVES)
    first, *rest = rng.choice(NESTING[dialect]).split("CMD")
    return first + "".join(generated(rng, dialect, rng.randrange(depth)) + part for part in rest)


@pytest.mark.parametrize("dialect", ["bash", "powershell"])
def test_no_input_raises_and_any_suggestion_passes(dialect):
    rng = random.Random(1)
    replies = [refusal(mangled(rng), dialect) for _ in range(2000)]
    suggestions = [reply.suggestion for reply in replies if reply and reply.suggestion]
    assert len(suggestions) > 200
    assert [line for line in suggestions if refusal(line, dialect)] == []


@pytest.mark.parametrize("dialect", ["bash", "powershell"])
def test_a_valid_line_always_gets_a_valid_suggestion(dialect):
    rng = random.Random(2)
    for _ in range(300):
        line = generated(rng, dialect) + "; pytest"
        suggestion = refusal(line, dialect).suggestion
        assert suggestion, line
        assert calls(Script(suggestion, dialect))[-1].program == "pytest"
        assert refusal(suggestion, dialect) is None
        if dialect == "bash":
            assert not PARSER.parse(suggestion.encode()).root_node.has_error, suggestion


def tree_sitter_names(node):
    own = [node.text.decode()] if node.type == "command_name" else []
    return own + [name for child in node.children for name in tree_sitter_names(child)]


def test_the_commands_found_are_those_that_tree_sitter_finds():
    rng = random.Random(3)
    lines = [case["command"] for case in CORPUS if case["shell"] == "bash"]
    lines += [generated(rng, "bash", depth=4) for _ in range(500)]
    # To tree-sitter these are syntax of their own, and to bash ordinary commands.
    builtins = {"export", "["}
    for line in lines:
        tree = PARSER.parse(line.encode()).root_node
        assert not tree.has_error, line
        ours = [command.words[0].raw for command in bash.commands(Script(line, "bash"))]
        assert sorted(n for n in ours if n not in builtins) == sorted(tree_sitter_names(tree)), line


def lines_executed(line, dialect):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    refusal(line, dialect)  # Imports are not the work being measured.
    outer = sys.gettrace()
    sys.settrace(trace)
    try:
        refusal(line, dialect)
    finally:
        sys.settrace(outer)
    return count


@pytest.mark.parametrize(
    ("dialect", "start", "unit", "end"),
    [
        ("bash", "", "pytest; ", ""),
        ("bash", "", ". .venv/bin/activate && ", "pytest"),
        ("bash", "bash -c '", "pytest;'\"\"'", "'"),
        ("bash", "pip install ", "-U a --user ", ""),
        ("bash", "git commit -", "an", ""),
        ("bash", "find . ", "-exec pytest \\; ", ""),
        ("bash", "", "cat <<E\n$(pytest)\nE\n", ""),
        ("bash", "", "((a) | b); ", ""),
        ("bash", "", "$((1)) ", ""),
        ("bash", "eval eval eval pytest ", "a ", ""),
        ("bash", "echo ", "`pytest` ", ""),
        ("powershell", "", "$a = pytest | % { b }\n", ""),
        ("powershell", 'echo "', "$(pytest) `n", '"'),
        ("powershell", "", "<# ", ""),
        ("powershell", "cmd /c '", "pytest & ", "'"),
    ],
)
def test_work_grows_no_faster_than_the_line(dialect, start, unit, end):
    small, large = (lines_executed(start + unit * n + end, dialect) for n in (40, 160))
    assert large <= 4.2 * small


def test_judging_a_bash_line_loads_no_heavy_module():
    code = (
        "import json, sys; before = set(sys.modules); sys.path.append(sys.argv[1]);"
        "from uv_gate.shell.advice import refusal; refusal('pytest', 'bash');"
        "print(*set(sys.modules) - before)"
    )
    command = [sys.executable, "-IS", "-c", code, str(Path(uv_gate.__file__).parents[1])]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "uv_gate.shell.bash" in loaded
    assert not loaded & {"dataclasses", "typing", "pathlib", "shlex"}
    assert not loaded & {"uv_gate.shell.powershell", "uv_gate.shell.pip"}
