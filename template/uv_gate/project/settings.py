"""`.agents/gate.toml`. A wrong entry is named in `problems`, and its default applies."""

import math
import os
import re
from collections.abc import Mapping, Sequence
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
"""A line with this comment gives way to another with the same key, such as a later answer's."""
_FOUND_LINE = re.compile(rf"(?m)^(\w+) = .*{FOUND}.*\n?")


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
    """This is a line for the shell, or a program and its arguments."""
    paths: Sequence[str] = ()
    """If there are any, a turn runs the check only when one of them has changed."""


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
    """`adopt` wrote the lines of these keys."""
    plan: str | None = None
    """The text of `plan.toml` is kept, so that a turn is judged by the plan that it began with."""
    forbidden: Sequence[str] = ()
    """`gate:no-tests` has put these checks into `skip` for this turn."""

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
    """Return the mode that the user's variable sets. Only hooks obey it, and no command does."""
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
    return Settings(**values, problems=problems, found=tuple(_FOUND_LINE.findall(text)))


def without_overruled(text: str) -> str:
    """Drop each line of `adopt`'s whose key another line sets too."""
    for line in _FOUND_LINE.finditer(text):
        rest = text.replace(line[0], "", 1)
        if is_set(line[1], rest):
            text = rest
    return text


def is_set(key: str, text: str) -> bool:
    return bool(re.search(rf"""(?im)^[ \t]*["']?{key}["']?[ \t]*=""", text))


class _Range(NamedTuple):
    types: tuple[type, ...]
    lowest: float
    highest: float
    description: str


_ABOVE_ZERO = math.ulp(0)
_PERCENTAGE = _Range((int, float), 0, 100, "a number from 0 to 100, such as 90")
_SWITCH = _Range((bool,), False, True, "true or false, without quotes")
_RANGES = {
    "block_budget": _Range((int,), 1, math.inf, "a whole number above 0, such as 3"),
    "coverage_slack": _Range((int,), 0, math.inf, "a whole number of statements, such as 3"),
    "timeout": _Range((int, float), _ABOVE_ZERO, 999_999, "seconds above 0, such as 300"),
    "proof_seconds": _Range((int, float), 0, 999_999, "seconds, such as 3, or 0 for none"),
    "coverage": _PERCENTAGE,
    "patch_coverage": _PERCENTAGE,
    "pre_commit": _SWITCH,
    "ratchet": _SWITCH,
    "receipt": _SWITCH,
}
_TEXTS = 'a list of quoted texts, such as ["one", "two"]'
_VARIABLES = 'a table of quoted texts, such as { SHOP_DB = "test.db" }'
_COMMANDS = 'a list of commands, such as ["make lint", { run = "npm test", paths = ["web/"] }]'


def _checked(key: str, value: Any) -> Any:
    """Return the value as `Settings` holds it. Raise ValueError with the rest of a sentence."""

    def require(condition: bool, description: str) -> None:
        if not condition:
            raise ValueError(f"is {value!r}. Make it {description}.")

    if key not in KEYS:
        if isinstance(value, dict):
            raise ValueError("is a table, but settings are top-level keys. Remove that heading.")
        raise ValueError(f"is not a setting. Did you mean `{nearest(key, KEYS)}`?")
    if key in _RANGES:
        types, lowest, highest, description = _RANGES[key]
        require(type(value) in types and lowest <= value <= highest, description)
        return value
    if key == "env":
        require(isinstance(value, dict) and all(map(_is_a_variable, value.items())), _VARIABLES)
        return {name: str(each) for name, each in value.items()}
    if key == "extra_checks":
        require(isinstance(value, list) and all(map(_is_an_extra_check, value)), _COMMANDS)
        return [ExtraCheck(**_as_a_table(each)) for each in value]
    if key == "skip":
        require(_is_texts(value), _TEXTS)
        return [_choice(key, item) for item in value]
    if key in CHOICES:
        return _choice(key, value)
    require(_is_texts(value), _TEXTS)
    return value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _is_a_variable(entry: tuple[str, object]) -> bool:
    name, value = entry
    return bool(re.fullmatch(r"[^=\0]+", name)) and type(value) in (str, int)


def _as_a_table(extra_check: object) -> dict[str, Any]:
    return extra_check if isinstance(extra_check, dict) else {"run": extra_check}


def _is_an_extra_check(value: object) -> bool:
    table = _as_a_table(value)
    command = table.get("run")
    is_a_command = bool(command) and (isinstance(command, str) or _is_texts(command))
    return is_a_command and _is_texts(table.get("paths", [])) and table.keys() <= {"run", "paths"}


def _choice(key: str, value: object) -> str:
    word = str(value).strip().lower()
    if word not in CHOICES[key]:
        raise ValueError(
            f'cannot be {value!r}. Did you mean "{nearest(word, CHOICES[key])}"? '
            f"The choices are {', '.join(CHOICES[key])}."
        )
    return next(choice for choice in CHOICES[key] if choice == word)
