"""mypy checks what it does for the repository's authors, and does not stop before it has."""

import pytest
import tomlkit

from tests.adoption.guarded import CODE, TEST, pasted
from tests.adoption.guessing import guessed, workflow
from tests.support.rendering import render
from uv_gate import tools
from uv_gate.envs.environment import Environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import plan
from uv_gate.project.checkout import Checkout
from uv_gate.tools import providing

HOOK = "repos:\n- repo: https://example.com/mypy\n  rev: v1.11.2\n  hooks:\n  - id: mypy\n"
CODE_FILES = ("shop/a.py", "shop/old/b.py", "tests/test_a.py", "tests/cases/c.py", "sample/d.py")
EVERYTHING = ["sample", "shop", "tests"]


@pytest.mark.parametrize(
    ("files", "targets"),
    [
        ({"mypy.ini": "[mypy]\n"}, [EVERYTHING]),
        ({"mypy.ini": "[mypy]\nfiles = shop\n"}, [[]]),
        ({"mypy.ini": "[mypy]\nexclude = ^sample/\n"}, [["shop", "tests"]]),
        pytest.param(
            {"tox.ini": "[testenv]\ncommands = mypy ./shop/ {toxinidir}/tests\n"},
            [["shop", "tests"]],
            marks=pytest.mark.slow,
        ),
        ({"Makefile": "a:\n\tmypy tests\nb:\n\tmypy tests/cases\n"}, [["tests"]]),
        (workflow("mypy shop\n    needs: [mypy, tests]"), [["shop"]]),
        (
            {".pre-commit-config.yaml": HOOK, "Makefile": "a:\n\tmypy tests/cases\n"},
            [["tests/cases"], EVERYTHING],
        ),
        ({".pre-commit-config.yaml": f"{HOOK}    args: [shop]\n"}, [["shop"]]),
        (
            {".pre-commit-config.yaml": f"{HOOK}    exclude: ^(sample|tests/cases)/\n"},
            [["shop", "tests/test_a.py"]],
        ),
    ],
)
def test_what_each_call_of_mypy_is_given(repository, files, targets):
    project = repository(dict.fromkeys(CODE_FILES, "") | files)
    project.write(plan.PATH, tomlkit.dumps({"version": 1, "project": [guessed(project)]}))
    top = PreparedProject(Checkout.open(project.root), "", environment=Environment(project / "env"))
    calls = providing.calls(top, "types", tools.named("mypy"))
    assert [call.targets for call in calls] == targets


@pytest.mark.slow
def test_a_package_that_is_newer_than_the_config_or_than_mypy(repository, template):
    config = "[mypy]\npython_version = 3.9\nnamespace_packages = False\n"
    files = {"mypy.ini": config, "requirements.txt": "mypy==1.13.0\npytest>=9\n", "shop.py": CODE}
    project = repository(files | {"tests/test_shop.py": f"import pytest  # noqa\n{TEST}"})
    render(template, project.root)
    assert project.gate("adopt").returncode == 0, "pytest has `match`, which 3.9 cannot read"
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", 'COUNT: int = "a"\n')
    assert "[assignment]" in pasted(project, chat.stop().block).stdout

    (project / ".agents/gate-debt.json").unlink()
    project.write("vendor/odd/odd/__init__.py", "print 'from long ago'\n")
    project.write("vendor/odd/odd/py.typed", "")
    project.write("vendor/odd/setup.py", "import setuptools\nsetuptools.setup(name='odd')\n")
    project.run("sh", "-c", "uv build -q --wheel -o . vendor/odd && rm -r vendor", check=True)
    project.append("requirements.txt", f"./{next(project.root.glob('*.whl')).name}\n")
    project.write("old.py", "import odd\n")
    done = project.gate("adopt")
    assert (done.returncode, 'put skip = ["types"] into' in done.stdout) == (1, True)
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "# A comment.\n")
    assert "types: not verified: mypy cannot read odd/" in chat.stop().notice, "F401 is debt"


@pytest.mark.slow
def test_tests_that_mypy_cannot_read_and_no_command_names_are_left_out(adopted):
    files = {"mypy.ini": "[mypy]\n", "shop.py": CODE, "tests/test_shop.py": TEST}
    project = adopted(files | {"tests/from_long_ago.py": "print 'a'\n"})
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", 'COUNT: int = "a"\n')
    assert "[assignment]" in pasted(project, chat.stop().block).stdout
    assert "without the tests" in project.gate("doctor").stdout

    project.git("checkout", "-q", ".")
    project.write("tests/from_long_ago.py", 'COUNT: int = "a"\n')
    assert "tests/from_long_ago.py:1 assignment" in chat.stop().block

    project.write("tests/from_long_ago.py", "print 'b'\n")
    project.commit("By the agent")
    assert (
        "mypy runs without the tests until tests/from_long_ago.py" in project.gate("check").stdout
    )
