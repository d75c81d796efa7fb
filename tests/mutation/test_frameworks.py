"""Functions that a framework registers, and so calls under no name of theirs."""

import pytest

from tests.mutation.conftest import module
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow

FASTAPI = """\
from fastapi import FastAPI, HTTPException
app = FastAPI()
@app.get("/total")
async def total(n: int) -> dict[str, int]:
    return {"total": n * 3}
@app.get("/name")
def name(n: int) -> dict[str, str]:
    return {"name": "Ann"}
@app.delete("/invoice")
def delete(user: int, owner: int) -> None:
    if user == owner:
        raise HTTPException(403)
"""
FASTAPI_TESTS = """\
from fastapi.testclient import TestClient
from invoicing.web import app
def test_total(): assert TestClient(app).get("/total?n=5").json() == {"total": 15}
def test_name(): assert TestClient(app).get("/name?n=5").status_code == 200
"""


def test_fastapi_with_tests_inside_the_package(prove):
    files = {"src/invoicing/web.py": FASTAPI, "src/invoicing/tests/test_web.py": FASTAPI_TESTS}
    files["src/invoicing/tests/__init__.py"] = ""
    proved = prove({}, files, test_packages=["fastapi", "httpx"], pytest_args=["src"])
    assert proved.blocks == [f"src/invoicing/web.py {phrase('wrong-value-passes', 'name')}"]
    assert proved.unproven == [f"web.py:10 {phrase('no-test-runs', '`delete`')}"]


DJANGO = {
    "src/invoicing/settings.py": """\
        SECRET_KEY = "test"
        ROOT_URLCONF = "invoicing.urls"
        INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
    """,
    "src/invoicing/urls.py": """\
        from django.contrib.auth.models import Group
        from django.http import HttpResponse, JsonResponse
        from django.urls import path
        from django.views.decorators.http import require_POST
        @require_POST
        def create(request):
            if not request.POST.get("name"):
                return HttpResponse(status=400)
            Group.objects.create(name=request.POST["name"])
            return JsonResponse({})
        urlpatterns = [path("new", create)]
    """,
    "tests/test_urls.py": """\
        from django.test import TestCase
        class Groups(TestCase):
            def test_create(self):
                self.assertEqual(self.client.post("/new", {"name": "a"}).status_code, 200)
            def test_no_name(self):
                self.assertEqual(self.client.post("/new").status_code, 400)
    """,
}


def test_django(prove):
    packages, arguments = ["django", "pytest-django"], ["--ds=invoicing.settings"]
    proved = prove({}, DJANGO, test_packages=packages, pytest_args=arguments)
    (only,) = proved.missed
    assert "urls.py:9 `Group.objects.create(" in only


CLICK = """\
import click
@click.command()
@click.argument("n", type=int)
def main(n):
    if n >= 10:
        raise click.BadParameter("too many")
"""
CLICK_TESTS = """\
import asyncio, pytest
from click.testing import CliRunner
from invoicing import cli
def test_main():
    assert [CliRunner().invoke(cli.main, [n]).exit_code for n in ("1", "50")] == [0, 2]
@pytest.mark.asyncio
async def test_load():
    assert await cli.load() is not None
"""


def test_click_and_an_async_test_under_xdist_and_pytest_cov(prove):
    source = CLICK + "async def load():\n    return [1]\n"
    proved = prove(
        {},
        {"src/invoicing/cli.py": source, "tests/test_cli.py": CLICK_TESTS},
        test_packages=["click", "pytest-asyncio", "pytest-xdist", "pytest-cov"],
        pytest_args=["-n", "1", "--cov=invoicing"],
    )
    assert proved.blocks == [f"src/invoicing/cli.py {phrase('wrong-value-passes', 'load')}"]
    assert f"src/invoicing/cli.py:5 {phrase('could-be', '>=', '>')}" in proved.missed


def test_the_oldest_pytest_on_the_oldest_pluggy_that_it_takes(prove, project):
    project.replace("pyproject.toml", '"pytest>=9"', '"pytest==7.0.1", "pluggy==0.13.1"')
    project.run("uv", "lock", "-q", check=True)
    hollow = module("fee", "def fee(n): return n * 2\n", "assert m.fee(1)")
    (block,) = prove({}, hollow).blocks
    assert phrase("wrong-value-passes", "fee") in block
