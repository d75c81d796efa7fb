import pytest

from tests.wording.codes import phrase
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
        (b"block-budget = 2", phrase("unknown-setting", "block_budget")),
        (b'mode = "warning"', phrase("unknown-choice", "warn")),
        (b'skip = ["test"]', phrase("unknown-choice", "tests")),
        (b'skip = "tests"', phrase("wants-texts")),
        (b"block_budget = 0", phrase("wants-positive-number")),
        (b"block_budget = true", phrase("wants-positive-number")),
        (b"coverage = 101", phrase("wants-percentage")),
        (b"timeout = nan", phrase("wants-seconds")),
        (b'ratchet = "false"', phrase("wants-boolean")),
        (b"extra_checks = [1]", phrase("wants-commands")),
        (b'[gate]\nmode = "off"', phrase("heading-in-settings")),
        (b"mode = off", phrase("invalid-toml", ".agents/gate.toml")),
        (CLEAN.encode("utf-16"), phrase("not-utf-8", ".agents/gate.toml")),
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
