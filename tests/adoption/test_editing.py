"""The plan is the user's to edit: it is read as they save it, and `adopt` keeps what they wrote."""

import pytest

from tests.adoption.guessed import write_plan
from tests.support.project import Project
from tests.wording.codes import phrase
from uv_gate.project import plan, plan_sources

MAKEFILE = "test:\n\tA=1 pytest tests\nlint:\n\tmypy shop\n"
PLAN = 'version = 1\n\n[[project]]\npath = "api"\nmanager = "poetry"\nenv = { PORT = "80" }\n'


@pytest.fixture
def shop(tmp_path):
    write_plan(tmp_path, {"Makefile": MAKEFILE})
    return Project(tmp_path)


def test_a_second_run_changes_nothing(shop):
    before = shop.files()
    write_plan(shop.root)
    assert shop.files() == before


def test_a_line_that_the_user_left_alone_follows_its_source(shop):
    found = write_plan(shop.root, {"Makefile": MAKEFILE.replace("tests", "tests/unit")})[""]
    assert found.test == "pytest tests/unit"


def test_an_edited_line_and_a_comment_stay(shop):
    shop.replace(plan.PATH, 'test = "pytest tests"', '# Ours.\ntest = "pytest -k quick"')
    found = write_plan(shop.root, {"Makefile": MAKEFILE.replace("tests", "tests/unit")})[""]
    assert (found.test, "# Ours.\n" in shop.read(plan.PATH)) == ("pytest -k quick", True)


def test_a_deleted_line_stays_deleted(shop):
    shop.replace(plan.PATH, "types = ", "# types = ")
    assert write_plan(shop.root)[""].types == ()


def test_variables_merge_one_by_one(shop):
    shop.replace(plan.PATH, 'A = "1"', 'A = "1", MINE = "2"')
    found = write_plan(shop.root, {"Makefile": MAKEFILE.replace("A=1", "B=3")})[""]
    assert found.env == {"MINE": "2", "B": "3"}


def test_line_ends_and_a_bom_are_kept(shop):
    shop.write(plan.PATH, shop.read(plan.PATH).replace("\n", "\r\n").encode("utf-8-sig"))
    write_plan(shop.root, {"Makefile": MAKEFILE.replace("A=1", "A=2")})
    saved = (shop / plan.PATH).read_bytes()
    assert (saved[:3], b'A = "2"' in saved) == (b"\xef\xbb\xbf", True)
    assert saved.count(b"\n") == saved.count(b"\r\n")


def test_the_found_type_checker_follows_the_plan(shop):
    write_plan(shop.root, {"Makefile": MAKEFILE.replace("mypy", "pyright")})
    assert shop.settings["type_checker"] == "pyright"


@pytest.mark.parametrize(
    "saved",
    [
        PLAN.replace("\n", "\r\n"),
        PLAN.replace("manager", "Manager").replace("poetry", "Poetry"),
        PLAN.replace('"api"', "'.\\api\\'"),
        PLAN.replace('"80"', "80"),
    ],
)
def test_a_plan_reads_the_same_however_it_was_typed(saved):
    assert plan.parse(saved) == plan.parse(PLAN)
    assert plan.parse(saved).projects["api"].env == {"PORT": "80"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tests = 'pytest'", phrase("unknown-plan-key", "test")),
        ("test = 'make test'", "`extra_checks`"),
        ("test = 'pytest && pytest'", phrase("several-commands")),
        ("test = 'pytest -k \"a'", "No closing quotation"),
        (
            "test = 'uv run --env-file .env.test pytest'",
            phrase("wrong-program", "--env-file", "pytest"),
        ),
        ("types = ['mypy', 'pyright']", phrase("two-tools")),
        ("lint = 1", phrase("wants-texts")),
        ("only = { ruff = '(' }", phrase("bad-regex")),
        ("test = ", phrase("invalid-toml", plan.PATH)),
    ],
)
def test_a_mistake_is_named(line, said):
    assert said in plan.parse(PLAN + line).problem


@pytest.mark.parametrize(
    ("edited", "is_same"),
    [
        (f"# A remark.\n{MAKEFILE}docs:\n\tmkdocs build\n", True),
        (MAKEFILE.replace("\n", "\r\n"), True),
        (MAKEFILE.replace("pytest", "pytest -m quick"), False),
        (f"export SHOP_DB = test.db\n{MAKEFILE}", False),
    ],
)
def test_only_a_change_to_the_commands_outdates_the_plan(edited, is_same):
    marks = {plan_sources.fingerprint("Makefile", text.encode()) for text in (MAKEFILE, edited)}
    assert (len(marks) == 1) is is_same
