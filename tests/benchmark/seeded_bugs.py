"""Bugs of each shape that selection tells apart, in real packages."""

import ast
import itertools
import os
import random
import shutil
from collections import Counter
from pathlib import Path

from tests.benchmark.packages import adopt, functions, plain_suite

QUICK = ("isodate==0.7.2", "tomlkit==0.13.3", "cachetools==5.5.2")
EACH = 100
SHADOWED = ("len", "int", "isinstance", "sorted", "next", "min", "max", "list", "super")


def put(lines, node, text):
    """The lines with this text in the node's place. Columns count bytes."""
    first, last = lines[node.lineno - 1], lines[node.end_lineno - 1]
    middle = first[: node.col_offset] + text.encode() + last[node.end_col_offset :]
    return b"".join([*lines[: node.lineno - 1], middle, *lines[node.end_lineno :]])


def before(lines, node, text):
    at = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    added = "".join(f"{' ' * node.col_offset}{line}\n" for line in text.splitlines())
    return b"".join([*lines[:at], added.encode(), *lines[at:]])


def other_value(node):
    return repr(
        node.value + "x" if isinstance(node.value, str) else not node.value or node.value + 1
    )


def constants(roots):
    nodes = (node for root in roots if root for node in ast.walk(root))
    return [n for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str | int)]


def in_module(content):
    """Each shape, and the module with a bug of it."""
    module, lines = ast.parse(content), content.splitlines(keepends=True)
    names = {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    last = module.body[-1]
    for name in names.intersection(SHADOWED):
        yield "a new function that shadows", before(lines, last, f"def {name}(*_):\n    return 0")
        yield "a new import that shadows", before(lines, last, f"from math import sqrt as {name}")
        yield "a new constant that shadows", before(lines, last, f"{name} = None")
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef) and node.body[0].lineno > node.lineno:
            yield "a body", before(lines, node.body[-1], "return None")
            for default in constants(node.args.defaults):
                yield "a default", put(lines, default, other_value(default))
            if node.args.args[1:] and not node.args.defaults:
                last_one = node.args.args[-1]
                yield "a signature", put(lines, last_one, f"{last_one.arg}, one_more")
        if isinstance(node, ast.ClassDef) and node.bases and node.body[0].lineno > node.lineno:
            for name in ("__eq__", "__init__", "__str__", "__iter__", "get", "pop"):
                method = f"def {name}(self, *_):\n    return 1 / 0"
                yield "a new method that overrides", before(lines, node.body[-1], method)
        if isinstance(node, ast.Module | ast.ClassDef):
            shape = "a constant" if node is module else "a class attribute"
            assigned = (n.value for n in node.body if isinstance(n, ast.Assign | ast.AnnAssign))
            for value in constants(assigned)[:6]:
                yield shape, put(lines, value, other_value(value))
    for node in module.body:
        if isinstance(node, ast.ImportFrom) and node.module != "__future__":
            yield "a removed import", put(lines, node, "pass")
        if isinstance(node, ast.ClassDef):
            yield "an effect at import", content + f"\n{node.name}.__init__ = None\n".encode()


def bugs(project):
    """Shapes take turns."""
    by_shape = {}
    for path in sorted({path for path, _ in functions(project)}):
        for shape, content in in_module((project / path).read_bytes()):
            by_shape.setdefault(shape, []).append((shape, path, content))
    for path in project.git("ls-files", "tests/*.toml", "tests/*.json").splitlines()[:40]:
        by_shape.setdefault("a data file", []).append(("a data file", path, b"= broken\n"))
    for each in by_shape.values():
        random.Random(0).shuffle(each)
    return filter(None, itertools.chain(*itertools.zip_longest(*by_shape.values())))


def hold(scratch, only):
    """A bug counts where the gate holds it, or else where the whole suite fails on it."""
    held, selected, missed = Counter(), Counter(), 0
    for requirement in (each for each in QUICK if each.startswith(only)):
        skip = ["lint", "format", "types", "weakening", "imports"]
        project = adopt(requirement, scratch, select_tests="always", skip=skip, proof_seconds=0)
        project.configure(timeout=15, autofix="off", coverage=0)
        assert project.gate("check").returncode == 0
        (runs,) = Path(os.environ["XDG_CACHE_HOME"]).glob("uv-gate/*/runs/reach-*")
        runs, green, enough = runs.parent, scratch / "green", held.total() + missed + EACH
        shutil.copytree(runs, green)
        for shape, path, content in bugs(project):
            if held.total() + missed >= enough:
                break
            chat, original = project.conversation(), (project / path).read_bytes()
            chat.prompt()
            project.write(path, content)
            said = str(chat.stop())
            if "tests (" in said:
                held[shape] += 1
                last_turn = (runs.parent / "log.jsonl").read_text().splitlines()[-1]
                selected[shape] += "whole suite" not in last_turn
            elif "timed out" not in said and plain_suite(project, "-x")[0].returncode:
                missed += 1
                print(
                    f"  MISSED: {shape} in {path}\n{project.git('diff', '-U0', path)}", flush=True
                )
            project.write(path, original)
            shutil.copytree(green, runs, dirs_exist_ok=True)  # As a green turn would renew it.
        shutil.rmtree(green)
        shutil.rmtree(runs)
    for shape, count in sorted(held.items()):
        print(f"    {shape}: {count} held, {selected[shape]} by a selection")
    print(f"  {held.total()} of {held.total() + missed} held, {selected.total()} by a selection")
