"""Makefiles and Justfiles. They are read here, since even `make -n` runs some of their lines."""

import posixpath
import re
from collections.abc import Iterator

from uv_gate.commands.adopt.reading.tasks import ROOT, Task, matching, text_of
from uv_gate.project.checkout import Checkout

_ASSIGNMENT = re.compile(r"(?:override )?(export )?\s*([\w.]+)\s*(:{0,3}=|\?=|\+=|!=)\s*(.*)")
_RULE = re.compile(
    r"(?m)^([^\s:=#][^:=#\n]*)::?(?!=)([^\n]*)((?:\n(?:\t.*|#.*|(?:if|else|endif).*|[ \t]*))*)$"
)
_RECIPE = re.compile(
    r"(?m)^@?([\w-]+)((?:[^:\n\"']|\"[^\"]*\"|'[^']*')*):(?!=)(.*)((?:\n(?:[ \t]+.*)?)*)$"
)


def make(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"(gnu)?makefile"):
        text = re.sub(r"(?ms)^define .*?^endef", "", _with_includes(checkout, folder, path))
        text = re.sub(r"\\\n\s*", " ", text)
        top = [re.sub(r"\s*(?<!\\)#.*", "", x).strip() for x in text.splitlines() if x[:1] != "\t"]
        rules: dict[str, list[tuple[str, str]]] = {}
        for names, head, body in _RULE.findall(text):
            for name in names.split():
                rules.setdefault(name, []).append((re.sub(r"#.*", "", head).strip(), body))
        for name, parts in rules.items():
            if not name.startswith("."):
                yield _target(Task("make", path, name, folder, ()), top, parts)


def _target(task: Task, top: list[str], parts: list[tuple[str, str]]) -> Task:
    """`top` holds the lines outside all recipes, and `parts` each of its rules' head and body."""
    built_in = {"MAKE": "make", "CURDIR": posixpath.join(ROOT, task.folder).rstrip("/")}
    values, (heads, bodies) = dict(built_in), zip(*parts, strict=True)
    exported = _assign([*top, *heads], values) & values.keys()
    env_files = []
    if "export" in top or ".EXPORT_ALL_VARIABLES:" in top:
        exported = values.keys() - built_in.keys()
        env_files = re.findall(r"(?m)^[-s]?include\s+(\S*\.env\S*)", "\n".join(top))
    lines = [_expanded(line, values) for line in _recipe("".join(bodies), "\t")]
    return task._replace(
        scripts=["\n".join(lines)] if ".ONESHELL:" in top else lines,
        variables={name: _expanded(values[name], values) for name in sorted(exported)},
        env_files=[posixpath.join(task.folder, name) for name in env_files],
        needs=" ".join(_expanded(head, values) for head in heads if "=" not in head).split(),
    )


def just(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"\.?justfile"):
        text = text_of(checkout, path)
        assigned = re.findall(r"(?m)^(export )?([\w-]+)\s*:=\s*(.*)", text)
        values = {name: _just_value(value) for _, name, value in assigned}
        exports_all = re.search(r"(?m)^set export(?!\s*:=\s*false)", text)
        exported = {name: values[name] for export, name, _ in assigned if export or exports_all}
        env_files = re.findall(r"""(?m)^set dotenv-(?:filename|path)\s*:=\s*["'](.*)["']""", text)
        if re.search(r"(?m)^set dotenv-load(?!\s*:=\s*false)", text):
            env_files = env_files or [".env"]
        for name, parameters, needs, body in _RECIPE.findall(text):
            given = re.findall(r"""(\$?)([\w-]+)(?:=("[^"]*"|'[^']*'))?""", parameters)
            own = values | {each: default[1:-1] for _, each, default in given}
            lines = [_filled_in(line, own) for line in _recipe(body, "")]
            yield Task(
                "just",
                path,
                name,
                folder,
                ["\n".join(lines)] if "#!" in body.lstrip()[:2] else lines,
                exported | {each: own[each] for dollar, each, _ in given if dollar},
                [posixpath.join(folder, each) for each in env_files],
                re.findall(r"[\w-]+", needs.partition("#")[0]),
            )


def _with_includes(checkout: Checkout, folder: str, path: str) -> str:
    def included(found: re.Match[str]) -> str:
        return text_of(checkout, posixpath.join(folder, found[1]))

    return re.sub(r"(?m)^-?include\s+(\S+\.(?:mk|make))$", included, text_of(checkout, path))


def _assign(lines: list[str], values: dict[str, str]) -> set[str]:
    """Put what these lines assign into `values`. Returns the names that they export."""
    exported = set()
    for line in lines:
        if found := _ASSIGNMENT.fullmatch(line):
            export, name, sign, value = found.groups()
            value = f"$(shell {value})" if sign == "!=" else value
            if sign == "+=":
                values[name] = f"{values.get(name, '')} {value}".strip()
            elif sign != "?=" or name not in values:
                values[name] = _expanded(value, values, "$$") if sign[0] == ":" else value
            if export:
                exported.add(name)
        elif line.startswith("export "):
            exported.update(line.split()[1:])
    return exported


def _expanded(text: str, values: dict[str, str], dollar: str = "$") -> str:
    """As the shell gets it. An unset variable is left for the shell, whose own make would take."""

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if not name:
            return dollar
        others = {key: each for key, each in values.items() if key != name}
        return _expanded(values[name], others, dollar) if name in values else f"${{{name}}}"

    text = re.sub(r"\$\$|\$\((\w+)\)|\$\{(\w+)\}", value, text)
    return text.replace("$(shell ", "$(")


def _recipe(body: str, indent: str) -> list[str]:
    """Without the lines that are allowed to fail."""
    lines = [x.strip() for x in re.sub(r"\\\n\s*", " ", body).splitlines() if x.startswith(indent)]
    return [line.lstrip("@+") for line in lines if line and not re.match(r"@?-", line)]


def _just_value(text: str) -> str:
    """A quoted text, or the default of `env`. Anything else is computed."""
    plain = re.match(r"""(?:env\w*\([^,]+,\s*)?(["'])(.*?)\1\)?\s*(#.*)?$""", text)
    return plain[2] if plain else f"$({text.strip('`')})"


def _filled_in(line: str, values: dict[str, str]) -> str:
    return re.sub(r"\{\{\s*(.*?)\s*\}\}", lambda found: values.get(found[1], "${UNKNOWN}"), line)
