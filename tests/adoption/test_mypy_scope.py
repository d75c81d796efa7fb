"""mypy checks what it does for the repository's authors, and does not stop before it has."""

import pytest
import tomlkit

from tests.adoption.guarded import CODE, TEST, pasted
from tests.adoption.guessed import guessed, jobs
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate import tools
from uv_gate.envs.environment import Environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import plan
from uv_gate.project.checkout import Checkout
from uv_gate.tools import install

HOOK = "repos:\n- repo: https://example.com/mypy\n  rev: v1.11.2\n  hooks:\n  - id: mypy\n"
CODE_FILES = ("shop/a.py", "shop/old/b.py", "tests/test_a.py", "tests/cases/c.py", "sample/d.py")
EVERYTHING = ["sample", "shop", "tests"]


@pytest.mark.parametrize(
    ("files", "targets"),
    [
        ({"mypy.ini": "[mypy]\n"}, [EVERYTHING]),
        ({"mypy.ini": "[mypy]\nfiles = shop\n"}, [[]]),
        ({"mypy.ini": "[mypy]\nexclude = ^sample/\n"}, [["shop", "tests"]]),
        ({"tox.ini": "[testenv]\ncommands = mypy shop {toxinidir}/tests\n"}, [["shop", "tests"]]),
        ({"Makefile": "a:\n\tmypy tests\nb:\n\tmypy shop\n"}, [["tests"], ["shop"]]),
        (jobs("mypy shop\n    needs: [mypy, tests]"), [["shop"]]),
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
    calls = install.calls(top, "types", tools.named("mypy"))
    assert [call.targets for call in calls] == targets


@pytest.mark.slow
def test_a_package_that_is_too_new_for_the_config_is_not_verified(repository, template):
    config = "[mypy]\npython_version = 3.9\nnamespace_packages = False\n"
    files = {"mypy.ini": config, "requirements.txt": "mypy==1.13.0\npytest>=9\n", "shop.py": CODE}
    project = repository(files | {"tests/test_shop.py": f"import pytest  # noqa\n{TEST}"})
    render(template, project.root)
    done = project.gate("adopt")
    assert (done.returncode, 'skip = ["types"]' in done.stdout) == (1, True)
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "# A comment.\n")
    reason = chat.stop().notice.not_verified["types"]
    assert reason.startswith(phrase("package-too-new", "mypy", "_pytest/"))

    project.replace("mypy.ini", "3.9", "3.11")
    assert project.gate("adopt").returncode == 0
    chat.prompt()
    project.append("shop.py", 'COUNT: int = "a"\n')
    assert "[assignment]" in pasted(project, chat.stop().block).stdout


@pytest.mark.slow
def test_a_file_that_mypy_cannot_read_is_named_and_is_no_debt(repository, template):
    files = {"mypy.ini": "[mypy]\n", "shop.py": CODE, "tests/test_shop.py": TEST}
    project = repository(files | {"tests/from_long_ago.py": "print 'a'\n"})
    render(template, project.root)
    done = project.gate("adopt")
    assert (done.returncode, "tests/from_long_ago.py:1 fatal" in done.stdout) == (1, True)
    project.replace(".agents/plan.toml", 'types = "mypy"', 'types = "mypy shop.py"')
    assert project.gate("adopt").returncode == 0
