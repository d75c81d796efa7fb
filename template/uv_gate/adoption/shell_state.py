"""The folder and the variables of a shell, as far as they are known without running it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from uv_gate.adoption.tasks import ROOT
from uv_gate.project.plan import folder_name
from uv_gate.project.variables import TEMP
from uv_gate.shell.syntax import UNKNOWN, Word

_REFERENCE = re.compile(r"\$\{(\w+|[@*])(?::?-([^{}]*))?\}|\$(\w+|[@*])")
_WITH_A_DEFAULT = re.compile(r"\$\{\w+:-([^{}]*)\}")
_COMPUTED = re.compile(r"\$\(.*|`.*|\$\{(?!\w+(:-[^{}]*)?\}).*", re.DOTALL)
_NO_ARGUMENTS = dict.fromkeys("@*123", "")
"""A task is followed as if it was started with no arguments."""


@dataclass
class Shell:
    folder: str
    exported: dict[str, str] = field(default_factory=dict)
    env_files: dict[str, bool] = field(default_factory=dict)
    """Each path starts at the root, and maps to whether the file has to exist."""
    local: dict[str, str] = field(default_factory=dict)
    exports_all: bool = False
    script_folder: str = UNKNOWN

    def child(self) -> "Shell":
        """Return the shell of a program that this one starts. It inherits what is exported."""
        return Shell(self.folder, dict(self.exported), dict(self.env_files))

    def expanded(self, text: str) -> str:
        """Fill in the variables. One that the task does not set stays as `${NAME}`."""
        here = posixpath.join(ROOT, self.folder).rstrip("/")
        values = {"PWD": here, **_NO_ARGUMENTS, **self.exported, **self.local}
        outputs = {
            '$(dirname "$0")': self.script_folder,
            "$(dirname $0)": self.script_folder,
            "$(pwd)": here,
            "$(mktemp -d)": TEMP,
            "$(git rev-parse --show-toplevel)": ROOT,
        }

        def value_of(reference: re.Match[str]) -> str:
            in_braces, default, bare = reference.groups("")
            name = in_braces + bare
            if name in values:
                return values[name] or default
            return f"${{{name}}}" if reference[2] is None else f"${{{name}:-{default}}}"

        for command, output in outputs.items():
            text = text.replace(command, output)
        return _COMPUTED.sub(UNKNOWN, _REFERENCE.sub(value_of, text))

    def value_of(self, word: Word) -> str:
        source = word.script.text
        return "".join(
            self.expanded(source[start:end]) if text == UNKNOWN else text
            for text, start, end, _ in word.pieces
        )

    def arguments(self, words: list[Word]) -> Iterator[str]:
        """A variable that stands alone and unquoted may hold several words, or none."""
        for word in words:
            value = _WITH_A_DEFAULT.sub(r"\1", self.value_of(word))
            if word.value == UNKNOWN and (not value or not word.raw.startswith('"')):
                yield from value.split()
            else:
                yield value

    def path_from_the_root(self, word: str) -> str:
        if word.startswith(ROOT):
            return folder_name(f".{word.removeprefix(ROOT)}")
        if word.startswith(("/", "~", "-")):
            return UNKNOWN
        return folder_name(posixpath.join(self.folder, word))

    def export(self, name: str, value: str) -> None:
        self.local.pop(name, None)
        self.exported[name] = value

    def assign(self, name: str, value: str) -> None:
        if self.exports_all or name in self.exported:
            self.export(name, value)
        else:
            self.local[name] = value
