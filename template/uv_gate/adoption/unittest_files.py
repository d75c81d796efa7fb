"""What pytest must be told to find the tests that unittest's and Django's runners find."""

import posixpath
import re
from fnmatch import fnmatch

from uv_gate.adoption.django_settings import Django
from uv_gate.adoption.evidence import Evidence
from uv_gate.base import files
from uv_gate.project.checkout import Project
from uv_gate.testrun import pytest_setup

_SAMPLE = r"((examples?|demos?)([_-][^/]*)?|sample[_-](project|site|app)|samples|docs?)/"
_TEST_METHOD = r"(?m)^\s+(async )?def test\w*\(\s*self"


def options(evidence: Evidence, given: str, django: Django) -> list[str]:
    """Those to add to the ones `given`."""
    project, code = evidence.project, evidence.code
    found: list[str] = []
    unusual = _unusually_named(project, code)
    named = [path for path in unusual if not _is_sample(path, code)]
    # Django's `startapp` writes a tests.py.
    names = {
        *(_pattern(path, unusual, code) for path in named),
        *(["tests.py"] if django.origin else []),
    }
    if names and "python_files" not in given + pytest_setup.config(project, {"tox.ini": "pytest"}):
        found += ["-o", f"python_files={' '.join([*pytest_setup.USUAL_NAMES, *sorted(names)])}"]
        found += [f"--ignore={path}" for path in unusual if path not in named]
    if django.module:
        # Another site in the repository, such as a sample, needs settings of its own.
        sites = {posixpath.dirname(path) for path in code if path.endswith("/manage.py")}
        found += [
            f"--ignore={site}" for site in sorted(sites - {django.site}) if "test" not in site
        ]
    texts = (files.read_text(project.folder / path) for path in (*filter(_is_usual, code), *named))
    if any(map(_is_for_unittests_loader, texts)):
        found += ["-p", pytest_setup.AS_UNITTEST]
    return found


def _pattern(path: str, tests: list[str], code: list[str]) -> str:
    """One that also fits the next such file, if it fits nothing but tests. Or else its name."""
    name = posixpath.basename(path)
    for pattern in ("tests_*.py", "*_tests.py"):
        fitting = {other for other in code if fnmatch(posixpath.basename(other), pattern)}
        if path in fitting and fitting <= set(tests):
            return pattern
    return name


def _is_usual(path: str) -> bool:
    return any(fnmatch(posixpath.basename(path), each) for each in pytest_setup.USUAL_NAMES)


def _unusually_named(project: Project, code: list[str]) -> list[str]:
    """unittest's runners find `test*.py`. A helper such as `testing.py` holds no test methods."""
    return [
        path
        for path, name in zip(code, map(posixpath.basename, code), strict=True)
        if (name.startswith("test") or name.endswith("_tests.py")) and name.endswith(".py")
        if not _is_usual(name)
        if re.search(
            r"(?m)^\s*(async )?def test" if name == "tests.py" else _TEST_METHOD,
            files.read_text(project.folder / path),
        )
    ]


def _is_sample(path: str, code: list[str]) -> bool:
    """A package of such a name is the project's own, as a Django app `samples` would be."""
    return bool(re.match(_SAMPLE, path)) and f"{path.split('/')[0]}/__init__.py" not in code


def _is_for_unittests_loader(text: str) -> bool:
    """Whether pytest alone may find less in this file than that does, or more."""
    if "import pytest" in text or not re.search(r"TestCase|doctest|unittest", text):
        return False
    with_arguments = re.findall(r"\bdef (test\w*)\(\s*(?!self\b)\w", text)
    is_used = (re.search(rf"""(?<!def )(?<!["'])\b{name}\b""", text) for name in with_arguments)
    has_mixin = re.search(r"\bclass \w+\((?=.*,)(.*, *)?Test(?!Case\b)", text)
    return "def load_tests(" in text or bool(has_mixin) or any(is_used)
