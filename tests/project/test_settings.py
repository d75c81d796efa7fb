import pytest

from uv_gate.base import paths
from uv_gate.project.settings import Settings, parse

CLEAN = 'mode = "warn"\nblock_budget = 5\nskip = ["lint"]\ncoverage = 80\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace(" ", "\t").encode(),
        CLEAN.upper().encode(),
        CLEAN.strip().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert parse(saved) == Settings(
        "warn", 5, skip=["lint"], coverage=80, patch_coverage=80, problems=[]
    )


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (b"block-budget = 2", "Did you mean `block_budget`?"),
        (b'mode = "warning"', 'Did you mean "warn"?'),
        (b'skip = ["test"]', 'Did you mean "tests"?'),
        (b'skip = "tests"', "Make it a list"),
        (b"block_budget = 0", "a whole number above 0"),
        (b"block_budget = true", "a whole number above 0"),
        (b"coverage = 101", "from 0 to 100"),
        (b"timeout = nan", "seconds above 0"),
        (b'ratchet = "false"', "true or false"),
        (b"extra_checks = [1]", "a list of commands"),
        (b'[gate]\nmode = "off"', "Remove that heading"),
        (b"mode = off", "not valid TOML"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_entry_is_named_and_its_default_applies(saved, said):
    settings = parse(saved)
    assert said in settings.problems[0]
    assert ".agents/gate.toml" in settings.problems[0]
    assert settings._replace(problems=()) == Settings()


@pytest.mark.parametrize(
    ("path", "glob", "expected"),
    [
        ("README.md", "*.md", True),
        ("README.MD", "*.md", True),
        ("src/prompt.md", "*.md", False),
        ("src/prompt.md", "**/*.md", True),
        ("docs/a/b.png", "docs/", True),
        ("docs/a/b.png", "docs/**", True),
        ("docs/a/b.png", ".\\docs\\a", True),
        ("docs2/a", "docs/", False),
        ("src/docs/a", "docs/", False),
    ],
)
def test_ignore_globs(path, glob, expected):
    assert paths.matches(path, [glob]) == expected
