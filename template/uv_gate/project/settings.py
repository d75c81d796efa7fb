"""`.agents/gate.toml`. A wrong entry is named in `problems`, and its default applies."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files, house, tool_names
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.roots import gate_file
from uv_gate.base.wording import nearest

PATH = ".agents/gate.toml"
VARIABLE = "UV_GATE_MODE"
FOUND = "# found by adopt"
"""Ends a line that gives way to another line with the same key, such as a later answer's."""


FOUND_LINE = rf"(?m)^(\w+) = .*{FOUND}.*\n?"


class Mode(StrEnum):
    BLOCK = "block"
    WARN = "warn"
    OFF = "off"


class Autofix(StrEnum):
    STOP = "stop"
    EDIT = "edit"
    OFF = "off"


class SelectTests(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


class ExtraCheck(NamedTuple):
    run: str | Sequence[str]
    """A line for the shell, or a program and its arguments."""
    paths: Sequence[str] = ()
    """With any, a turn runs it only when one of them has changed."""


class Settings(NamedTuple):
    mode: Mode = Mode.BLOCK
    block_budget: int = 3
    timeout: float = 300
    type_checker: str = "none"
    autofix: Autofix = Autofix.STOP
    pre_commit: bool = False
    coverage: float = 0
    patch_coverage: float = 0
    ratchet: bool = True
    pytest_args: Sequence[str] = ()
    skip: Sequence[str] = ()
    ignore: Sequence[str] = ("*.md", "docs/")
    extra_checks: Sequence[ExtraCheck] = ()
    formatter: str = next(iter(tool_names.FORMATTERS))
    test_packages: Sequence[str] = ()
    coverage_slack: int = 3
    select_tests: SelectTests = SelectTests.AUTO
    env: Mapping[str, str] = {}
    tests_may_use: Sequence[str] = ()
    receipt: bool = True
    proof_seconds: float = 3
    protected: Sequence[str] = ()
    # The fields from here on are no keys of the file.
    problems: Sequence[str] = ()
    found: Sequence[str] = ()
    """The keys whose lines `adopt` wrote."""
    plan: str | None = None
    """The text of `plan.toml`, so that a turn is judged by the plan that it began with."""
    forbidden: Sequence[str] = ()
    """The checks that `gate:no-tests` has put into `skip` for this turn."""

    def wants(self, check: str) -> bool:
        switches = {
            "types": self.type_checker != "none",
            "format": self.formatter != "none",
            "coverage": (self.coverage or self.patch_coverage) and "tests" not in self.skip,
            "pre-commit": self.pre_commit,
            "extra": self.extra_checks,
        }
        return check not in self.skip and bool(switches.get(check, True))


KEYS = Settings._fields[: Settings._fields.index("problems")]
CHOICES: dict[str, tuple[str, ...]] = {
    "mode": tuple(Mode),
    "type_checker": (*tool_names.TYPE_CHECKERS, "none", "auto"),
    "formatter": (*tool_names.FORMATTERS, "none", "auto"),
    "select_tests": tuple(SelectTests),
    "autofix": tuple(Autofix),
    "skip": (
        *("lint", "format", "types", "tests", "lock", "weakening", "redirect", "diagnostics"),
        *("discarded", "secrets", "dependencies", "log", "imports", "notebooks"),
    ),
}


def load(root: Path) -> Settings:
    return with_plan(with_house(parse(content_in(root)), root), root)


def content_in(root: Path) -> bytes:
    return files.read(gate_file(root, "gate.toml"))


def with_house(own: Settings, root: Path) -> Settings:
    """A project adds to its team's rules."""
    try:
        team = house.load(root)
    except BrokenConfigError as error:
        return own._replace(problems=[*own.problems, str(error)])
    return own._replace(
        extra_checks=[*map(ExtraCheck, team.extra_checks), *own.extra_checks],
        protected=[*team.protected, *own.protected],
    )


def with_plan(settings: Settings, root: Path) -> Settings:
    plan = gate_file(root, "plan.toml")
    return settings._replace(plan=files.read_text(plan) if plan.exists() else None)


def personal_mode() -> Mode | None:
    """For hooks alone. Commands take no notice of it."""
    mode = os.environ.get(VARIABLE, "").strip().lower()
    return Mode(mode) if mode in (Mode.WARN, Mode.OFF) else None


def problems_of_the_variable() -> list[str]:
    value = os.environ.get(VARIABLE, "")
    is_known = value.strip().lower() in ("", *CHOICES["mode"])
    return [] if is_known else [f'{VARIABLE} is {value!r}, and ignored. Make it "warn" or "off".']


def parse(content: bytes) -> Settings:
    try:
        text = without_overruled(files.decode(PATH, content))
        document = files.parse_toml(PATH, text.encode())
    except BrokenConfigError as error:
        return Settings(problems=[f"{error} Until then every setting has its default."])
    values: dict[str, Any] = {}
    problems = []
    for written, value in document.items():
        key = written.lower()
        try:
            if key in values:
                raise ValueError("is set twice. Remove one.")
            values[key] = _checked(key, value)
        except ValueError as error:
            problems.append(f"{PATH}: `{written}` {error}")
    values.setdefault("patch_coverage", values.get("coverage", 0))
    return Settings(**values, problems=problems, found=tuple(re.findall(FOUND_LINE, text)))


def without_overruled(text: str) -> str:
    for found in re.finditer(FOUND_LINE, text):
        rest = text.replace(found[0], "", 1)
        text = rest if is_set(found[1], rest) else text
    return text


def is_set(key: str, text: str) -> bool:
    return bool(re.search(rf"""(?im)^[ \t]*["']?{key}["']?[ \t]*=""", text))


def _checked(key: str, value: Any) -> Any:
    if key not in KEYS:
        if isinstance(value, dict):
            raise ValueError("is a table, but settings are top-level keys. Remove that heading.")
        raise ValueError(f"is not a setting. Did you mean `{nearest(key, KEYS)}`?")
    if key == "skip" and _is_texts(value):
        return [_choice(key, item) for item in value]
    if key in CHOICES and key != "skip":
        return _choice(key, value)
    fits, wanted = _FORMS.get(key, (_is_texts, 'a list of quoted texts, such as ["one", "two"]'))
    if not fits(value):
        raise ValueError(f"is {value!r}. Make it {wanted}.")
    if key == "extra_checks":
        return [ExtraCheck(**each) if type(each) is dict else ExtraCheck(each) for each in value]
    return {name: str(each) for name, each in value.items()} if key == "env" else value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_variables(value: object) -> bool:
    return isinstance(value, dict) and all(
        re.fullmatch(r"[^=\0]+", name) and type(each) in (str, int) for name, each in value.items()
    )


def _is_extra_check(value: object) -> bool:
    table = value if isinstance(value, dict) else {"run": value}
    command, places = table.get("run"), table.get("paths", [])
    is_command = bool(command) and (isinstance(command, str) or _is_texts(command))
    return is_command and _is_texts(places) and table.keys() <= {"run", "paths"}


_Form = tuple[Callable[[Any], bool], str]
_PERCENTAGE: _Form = lambda v: _is_number(v) and 0 <= v <= 100, "a number from 0 to 100, such as 90"
_SWITCH: _Form = lambda v: type(v) is bool, "true or false, without quotes"
_FORMS: dict[str, _Form] = {
    "block_budget": (lambda v: type(v) is int and v > 0, "a whole number above 0, such as 3"),
    "coverage_slack": (
        lambda v: type(v) is int and v >= 0,
        "a whole number of statements, such as 3",
    ),
    "timeout": (lambda v: _is_number(v) and 0 < v < 1e6, "seconds above 0, such as 300"),
    "coverage": _PERCENTAGE,
    "patch_coverage": _PERCENTAGE,
    "pre_commit": _SWITCH,
    "ratchet": _SWITCH,
    "receipt": _SWITCH,
    "proof_seconds": (
        lambda v: _is_number(v) and 0 <= v < 1e6,
        "seconds, such as 3, or 0 for none",
    ),
    "env": (_is_variables, 'a table of quoted texts, such as { SHOP_DB = "test.db" }'),
    "extra_checks": (
        lambda v: isinstance(v, list) and all(map(_is_extra_check, v)),
        'a list of commands, such as ["make lint", { run = "npm test", paths = ["web/"] }]',
    ),
}


def _choice(key: str, value: object) -> str:
    word = str(value).strip().lower()
    if word not in CHOICES[key]:
        raise ValueError(
            f'cannot be {value!r}. Did you mean "{nearest(word, CHOICES[key])}"? '
            f"The choices are {', '.join(CHOICES[key])}."
        )
    return next(choice for choice in CHOICES[key] if choice == word)
