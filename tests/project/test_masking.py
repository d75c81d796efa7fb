"""A value that git does not hold is in no tracked file, in no message and not in the cache."""

import pytest

from tests.support.shop import SOURCE, told, try_to_adopt, turn
from tests.wording.codes import phrase
from uv_gate.project import masking
from uv_gate.project.checkout import Checkout

SECRET = "invented-7f3a9c1e5b"
LOUD_TESTS = """\
import os

import pytest

from shop import double

VALUE = os.environ.get("SHOP_LOGIN", "")


@pytest.mark.parametrize("value", [VALUE])
def test_old(value):
    assert value == "another", value


def test_new():
    assert double(1) == 2, VALUE
"""
IN_A_FILE = {".env": f"SHOP_LOGIN={SECRET}\n"}
IN_THE_SHELL = {"TEAM_LOGIN": SECRET}
TOX = "[testenv]\nsetenv =\n    {}\ncommands = pytest\n"
LOADING = 'import os\n\nos.environ["SHOP_LOGIN"] = open(".env").read().split("=")[1].strip()\n'
PLACES = {
    "make's .env": (IN_A_FILE | {"Makefile": "include .env\nexport\ntest:\n\tpytest\n"}, {}),
    "just's .env": (IN_A_FILE | {"justfile": "set dotenv-load\ntest:\n  pytest\n"}, {}),
    "tox's .env": (IN_A_FILE | {"tox.ini": TOX.format("file|.env")}, {}),
    "a .env that the tests load": (IN_A_FILE | {"conftest.py": LOADING}, {}),
    "the shell, through make": (
        {"Makefile": "test:\n\tSHOP_LOGIN=$(TEAM_LOGIN) pytest\n"},
        IN_THE_SHELL,
    ),
    "the shell, through tox": (
        {"tox.ini": TOX.format("SHOP_LOGIN={env:TEAM_LOGIN}")},
        IN_THE_SHELL,
    ),
}
IN_IGNORED_TASKS = {
    "an ignored Makefile": {"GNUmakefile": f"test:\n\tSHOP_LOGIN={SECRET} pytest\n"},
    "an ignored part of one": {
        "Makefile": "include mine.mk\ntest:\n\tpytest\n",
        "mine.mk": f"export SHOP_LOGIN = {SECRET}\n",
    },
}
IGNORED = {".gitignore": ".env\nGNUmakefile\nmine.mk\n__pycache__\n"}


def files_with_the_secret(project, state_folder):
    tracked = project.run("git", "grep", "-l", SECRET).stdout.split()
    return tracked + project.run("grep", "-rl", SECRET, str(state_folder)).stdout.split()


@pytest.mark.slow
@pytest.mark.parametrize(("files", "env"), PLACES.values(), ids=PLACES)
def test_the_tests_get_it_and_nobody_else(shop, state_folder, files, env):
    project = shop(IGNORED | files | {"tests/test_loud.py": LOUD_TESTS}, env=env)
    code, adopting = try_to_adopt(project)
    chat = turn(project)
    project.replace(SOURCE, "n * 2", "n * 3")
    reply = chat.stop()
    assert (code, "_LOGIN}" in reply.block, "test_old" in reply.block) == (0, True, False)
    said = [adopting, told(reply), project.gate("check").stdout, project.gate("log").stdout]
    assert SECRET not in "".join(said)
    assert files_with_the_secret(project, state_folder) == []


@pytest.mark.slow
@pytest.mark.parametrize("files", IN_IGNORED_TASKS.values(), ids=IN_IGNORED_TASKS)
def test_an_ignored_task_file_is_asked_about_and_not_copied(shop, state_folder, files):
    code, said = try_to_adopt(project := shop(IGNORED | files))
    assert (code, phrase("question") in said, SECRET in said) == (1, True, False)
    assert files_with_the_secret(project, state_folder) == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"login {SECRET} refused", "login ${LOGIN} refused"),
        (f"'{SECRET[:8]}...{SECRET[-5:]}' == 1", "'${LOGIN}...${LOGIN}' == 1"),
        ("password open-sesame", "password ${URL}"),
        ("GET /?k=a%2Fb+c%26d and a/b%20c%26d", "GET /?k=${API_KEY} and ${API_KEY}"),
        ("login with p@ss-word", "login with ${DSN}"),
        ("pin x7k2, a test with py3", "pin ${PIN_SECRET}, a test with py3"),
        ("True at 5432 with sample-value", "True at 5432 with sample-value"),
    ],
)
def test_what_is_masked(repository, text, shown):
    ignored = f"LOGIN='{SECRET}'\r\nURL=db://me:open-sesame@host\r\nDEBUG=True\r\nPORT=5432\r\n"
    ignored += "API_KEY='a/b c&d'\r\nDSN=db://me:p%40ss-word@host\r\n"
    ignored += "PIN_SECRET=x7k2\r\nDB_PASS=test\r\nTARGET=py3\r\n"
    files = {".env": ignored.encode("utf-8-sig"), ".env.example": "LOGIN=sample-value\n"}
    project = repository(IGNORED | files)
    assert masking.masked(Checkout.open(project.root).top, text) == shown
