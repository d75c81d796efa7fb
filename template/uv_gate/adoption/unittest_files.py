"""What pytest must be told to find the tests that unittest's and Django's runners find."""

import posixpath
import re
from fnmatch import fnmatch

from uv_gate.adoption.django_settings import Django
from uv_gate.adoption.evidence import Evidence
from uv_gate.testrun import pytest_setup

_SAMPLE_FOLDER = re.compile(
    r"(examples?|demos?)([_-].*)?|sample[_-](project|site|app)|samples|docs?"
)
_TEST_FUNCTION = re.compile(r"(?m)^\s*(async )?def test")
_TEST_METHOD = re.compile(r"(?m)^\s+(async )?def test\w*\(\s*self")
_FUNCTION_WITH_ARGUMENTS = re.compile(r"\bdef (test\w*)\(\s*(?!self\b)\w")
_CLASS_WITH_A_TEST_MIXIN = re.compile(r"\bclass \w+\((?=.*,)(.*, *)?Test(?!Case\b)")


def options(evidence: Evidence, given: str, django: Django) -> list[str]:
    """Return the options to add to those that the test command is `given`."""
    code = evidence.code
    unusual = [path for path in code if _has_tests_under_an_unusual_name(evidence, path)]
    samples = [path for path in unusual if _is_a_sample(path, code)]
    own = sorted(set(unusual) - set(samples))
    patterns = {_pattern_for(path, unusual, code) for path in own}
    if django.origin:
        patterns.add("tests.py")  # Django's `startapp` writes such a file.
    added = []
    config = pytest_setup.config(evidence.project, {"tox.ini": "pytest"})
    if patterns and "python_files" not in given + config:
        added += ["-o", f"python_files={' '.join([*pytest_setup.USUAL_NAMES, *sorted(patterns)])}"]
        added += [f"--ignore={path}" for path in samples]
    if django.module:
        added += [f"--ignore={site}" for site in _other_sites(code, django)]
    test_files = [path for path in code if _is_named(path, *pytest_setup.USUAL_NAMES)] + own
    if any(_needs_unittests_loader(evidence.read(path)) for path in test_files):
        added += ["-p", pytest_setup.AS_UNITTEST]
    return added


def _is_named(path: str, *patterns: str) -> bool:
    return any(fnmatch(posixpath.basename(path), pattern) for pattern in patterns)


def _has_tests_under_an_unusual_name(evidence: Evidence, path: str) -> bool:
    """unittest's runners find `test*.py`. A helper such as `testing.py` holds no test methods."""
    if not _is_named(path, "test*.py", "*_tests.py") or _is_named(path, *pytest_setup.USUAL_NAMES):
        return False
    test = _TEST_FUNCTION if _is_named(path, "tests.py") else _TEST_METHOD
    return bool(test.search(evidence.read(path)))


def _is_a_sample(path: str, code: list[str]) -> bool:
    """A package of such a name is the project's own, as a Django app `samples` would be."""
    top = path.partition("/")[0]
    return bool(_SAMPLE_FOLDER.fullmatch(top)) and f"{top}/__init__.py" not in code


def _pattern_for(path: str, tests: list[str], code: list[str]) -> str:
    """Return a pattern that also fits the next such file and only tests, or else its name."""
    for pattern in ("tests_*.py", "*_tests.py"):
        fitting = {other for other in code if _is_named(other, pattern)}
        if path in fitting and fitting <= set(tests):
            return pattern
    return posixpath.basename(path)


def _other_sites(code: list[str], django: Django) -> list[str]:
    """Another Django site in the repository, such as a sample, needs settings of its own."""
    sites = {posixpath.dirname(path) for path in code if path.endswith("/manage.py")}
    return [site for site in sorted(sites - {django.site}) if "test" not in site]


def _needs_unittests_loader(text: str) -> bool:
    """Tell whether pytest alone may find fewer tests in this file than unittest does, or more."""
    is_for_unittest = any(word in text for word in ("TestCase", "doctest", "unittest"))
    if "import pytest" in text or not is_for_unittest:
        return False
    # A function such as `test_data(name)` that the file itself calls is a helper, and no test.
    has_a_helper = any(
        re.search(rf"""(?<!def )(?<!["'])\b{name}\b""", text)
        for name in _FUNCTION_WITH_ARGUMENTS.findall(text)
    )
    return has_a_helper or "def load_tests(" in text or bool(_CLASS_WITH_A_TEST_MIXIN.search(text))
