"""A change that holds a `copier update`: what that wrote, and what it took of the user's."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import files, house, upstream
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.change import Change, Tree
from uv_gate.project import answers, settings, template_files
from uv_gate.weakening.findings import NAME

_FROM_THE_ANSWERS = (upstream.PATH, house.PATH, template_files.RUFF_BASE)


class Update(NamedTuple):
    before: answers.Answers
    after: answers.Answers

    @classmethod
    def of(cls, change: Change) -> "Update":
        return cls(*(answers.read(tree.files, tree.read) for tree in change.sides))

    @property
    def has_happened(self) -> bool:
        return bool(self.before and self.after) and self.before != self.after

    def has_changed(self, answer: str) -> bool:
        return self.has_happened and self.before.get(answer) != self.after.get(answer)

    def may_have_written(self, path: str) -> bool:
        """Only another version of the template brings other code. New answers bring other data."""
        return self.has_changed("_commit") or (self.has_happened and path in _FROM_THE_ANSWERS)


def notices(update: Update, change: Change) -> Iterator[Finding]:
    if not update.has_happened:
        return
    old, new = ("".join(side.get("_commit", ["an unknown version"])) for side in update)
    changed = [key for key in update.before if update.has_changed(key) and key != "_commit"]
    what = f"from {old} to {new}" if old != new else f"at {new}"
    answered = f", with another answer for {some(changed)}" if changed else ""
    yield Finding.notice(NAME, f"The template was updated {what}{answered}. Review `git diff`.")
    if lost := _with_lost_lines(change, update.after.get("preexisting", [])):
        yield Finding.notice(
            NAME,
            f"That update removed lines of your own from {some(lost)}, as one does that is cut "
            "short by Ctrl-C or a pipe. Do not commit it, and run no `git clean`. `git restore .` "
            "brings back the last commit. Then delete the update's new files, and update again.",
        )


def upstream_texts(tree: Tree) -> dict[str, str]:
    with suppress(BrokenConfigError):  # The check for conflicts tells that.
        return files.parse_json(upstream.PATH, tree.read(upstream.PATH))
    return {}


def _with_lost_lines(change: Change, left_alone: list[str]) -> list[str]:
    lost = []
    for path, text in upstream_texts(change.before).items():
        own = _lines(change.before.lines(path)) - _lines(text.splitlines())
        if path not in left_alone and own - _lines(change.after.lines(path)):
            lost.append(path)
    for path in ("pyproject.toml", settings.PATH):
        with suppress(BrokenConfigError):
            if _entries(change.before, path) - _entries(change.after, path):
                lost.append(path)
    return lost


def _lines(lines: list[str]) -> set[str]:
    return {line.strip(" \t,") for line in lines} - {""}


def _entries(tree: Tree, path: str) -> set[str]:
    """Return what a user adds to those two files: settings, tables and dependencies."""
    document = files.parse_toml(path, tree.read(path))
    lists = (("project", "dependencies"), ("dependency-groups", "dev"))
    return {
        *document,
        *(str(each) for keys in lists for each in files.lookup(document, *keys) or ()),
    }
