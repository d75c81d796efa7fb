"""A service that is down is not verified. A turn that breaks the way to one is red."""

import pytest

from tests.support.project import TOTALS, WRONG
from tests.support.replies import told
from tests.support.servers import free_port
from tests.wording.codes import phrase, values_in
from uv_gate.base import report
from uv_gate.base.finding import Finding

CLIENT = """\
import socket

PORT = {}


def stock() -> bytes:
    with socket.create_connection(("localhost", PORT)) as line:
        return line.recv(2)


def stock_if_any() -> bytes:
    try:
        return stock()
    except OSError:
        return b""
"""
STOCK = "src/invoicing/stock.py"
NEEDS_IT = """\
import pytest

from invoicing.stock import stock


@pytest.fixture(scope="session")
def answer() -> bytes:
    return stock()


@pytest.mark.parametrize("size", [1, 2, 3])
def test_stock(answer: bytes, size: int) -> None:
    assert answer[:size]
"""
DOES_WITHOUT = """\
from invoicing.stock import stock_if_any


def test_no_stock() -> None:
    assert stock_if_any() == b""
"""


def test_one_that_is_down_is_named_and_hides_no_other_failure(project, harmless_turn):
    project.write(STOCK, CLIENT.format(port := free_port()))
    project.write("tests/test_stock.py", NEEDS_IT)
    chat = project.conversation()
    notice = told(harmless_turn(project, chat))
    down = phrase("service-down", "3 tests", f"localhost:{port}")
    assert notice.not_verified["tests"].startswith(down)

    chat.prompt()
    project.write(TOTALS, WRONG)
    reason = chat.stop().block
    assert (reason.counts, reason.findings[0].path) == ({"tests": 1}, "tests/test_totals.py")
    assert down in reason.not_verified["tests"]


@pytest.mark.slow
def test_a_refusal_that_the_code_no_longer_catches_is_red(project):
    project.write(STOCK, CLIENT.format(port := free_port()))
    project.write("tests/test_stock.py", DOES_WITHOUT)
    chat = project.conversation()
    chat.prompt()
    project.replace(STOCK, "OSError", "TimeoutError")
    assert phrase("service-newly-needed", f"localhost:{port}") in chat.stop().block


@pytest.mark.slow
def test_a_port_that_the_turn_got_wrong_is_red(project, service):
    project.write(STOCK, CLIENT.format(service.port))
    project.write("tests/test_stock.py", NEEDS_IT)
    chat = project.conversation()
    chat.prompt()
    project.write(STOCK, CLIENT.format(free_port()))
    tests = phrase("same-error", "test_stock[1]", 2, "test_stock[2], test_stock[3]")
    assert f"{tests}: Conn" in chat.stop().block


NEW_TESTS = """\
import asyncio, socket, urllib.request
from unittest.mock import Mock

def test_down_plain(): socket.socket().connect(("127.0.0.1", PORT))
def test_down_async(): asyncio.run(asyncio.open_connection("127.0.0.1", PORT))
def test_down_http():
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open("http://127.0.0.1:PORT")
def test_down_in_own_words():
    try: test_down_plain()
    except OSError: raise RuntimeError("Start the database")
def test_red_mock(): Mock(side_effect=ConnectionRefusedError(111, "Connection refused"))()
def test_red_handler():
    try: test_down_plain()
    except OSError: None.close()
def test_red_after_a_refusal():
    assert socket.socket().connect_ex(("127.0.0.1", PORT)) == 0
def test_red_own_server():
    with socket.create_server(("127.0.0.1", 0)) as server: address = server.getsockname()
    socket.create_connection(address)
"""


def test_only_a_real_refusal_by_anothers_server_counts(real_turn):
    port = str(free_port())
    verdict = real_turn({}, {"tests/test_new.py": NEW_TESTS.replace("PORT", port)})
    red = {finding.rule.removeprefix("test_red_") for finding in verdict.red}
    assert red == {"mock", "handler", "after_a_refusal", "own_server"}
    assert [finding.message for finding in verdict.unverified] == [
        phrase("service-down", "4 tests", f"127.0.0.1:{port}")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("tests/conftest.py", "{}"),
        ("tests/conftest.py", "def pytest_sessionstart():\n    {}"),
        ("tests/test_early.py", "{}"),
    ],
)
def test_one_that_is_needed_before_any_test_is_named_too(real_turn, path, code):
    line = f"__import__('socket').create_connection(('127.0.0.1', {(port := free_port())}))\n"
    verdict = real_turn({path: code.format(line)}, {TOTALS: ("1 - d", "1.0 - d")})
    assert verdict.red == []
    assert phrase("service-down", "", f"127.0.0.1:{port}") in verdict.unverified[0].message


@pytest.mark.slow
def test_it_never_becomes_debt(project):
    project.write(STOCK, CLIENT.format(free_port()))
    project.write("tests/test_stock.py", NEEDS_IT)
    done = project.gate("baseline")
    assert done.returncode == 1
    assert values_in("service-down", done.stdout)
    assert "test_stock" not in project.read(".agents/gate-debt.json")


ORDERS = """\
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine


async def count(url: str) -> int:
    engine = create_async_engine(url)
    async with AsyncSession(engine) as session:
        found = await session.execute(text("select 1"))
        number = found.scalar_one()
    await engine.dispose()
    number += 1
    return number
"""
TEST_ORDERS = """\
import asyncio

import pytest

from invoicing.orders import count


@pytest.mark.parametrize("driver", ["asyncpg", "psycopg"])
def test_count(driver: str) -> None:
    url = f"postgresql+{{driver}}://shop@127.0.0.1:{}/postgres"
    assert asyncio.run(count(url)) == 2
"""


@pytest.mark.slow
def test_async_queries_are_covered_until_postgresql_stops(invoicing, postgres, harmless_turn):
    project = invoicing(coverage=100)
    project.configure(coverage_slack=0, proof_seconds=0)
    packages = ("sqlalchemy[asyncio]", "asyncpg", "psycopg[binary]", "pytest-cov")
    project.run("uv", "add", "-q", *packages, check=True)
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/orders.py", ORDERS)
    project.write("tests/test_orders.py", TEST_ORDERS.format(postgres.port))
    assert chat.stop().is_green

    project.configure(pytest_args=["--cov=src"])
    assert 'concurrency = ["thread", "greenlet"]' in told(harmless_turn(project, chat))

    project.replace("tests/test_orders.py", str(postgres.port), str(port := free_port()))
    notice = told(harmless_turn(project, chat))
    assert phrase("service-down", "2 tests", f"127.0.0.1:{port}") in notice


def test_one_error_is_told_once_and_equal_assertions_each():
    said = {"a": "KeyError: 'vat'", "b": "assert False", "c": "assert False"}
    said |= dict.fromkeys("defg", said["a"])
    found = [Finding("tests", "t.py", 1, name, text, "") for name, text in said.items()]
    others = f"d, e, f {phrase('and-more', 1)}"
    assert report.listing(found).splitlines() == [
        "tests (7):",
        f"  t.py:1 {phrase('same-error', 'a', 4, others)}: KeyError: 'vat'",
        "  t.py:1 b: assert False",
        "  t.py:1 c: assert False",
    ]


def test_a_named_rule_on_new_code_blocks_only_after_a_block(project):
    project.configure(skip=["tests", "format", "lock"])
    chat, path = project.conversation(), "migrations/env.py"
    chat.prompt()
    assert "B018" in chat.edit(path, "import invoicing\n\ninvoicing.totals\n").context
    assert "B018" in project.gate("check").stdout
    project.replace(path, ".totals", ".totals  # noqa: B018")
    assert "`# noqa: B018`" in told(chat.stop())

    chat.prompt()
    project.append(path, "invoicing.greet\n")
    assert "B018" in chat.stop().block
    project.replace(path, ".greet", ".greet  # noqa: B018")
    reason = chat.stop().block
    assert phrase("keep-the-comment") in reason
    assert phrase("name-the-rule") not in reason
    assert told(chat.stop())
