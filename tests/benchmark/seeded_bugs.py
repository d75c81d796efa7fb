"""Bugs in the functions of real packages: which of them the quick look blocks at once."""

import ast
import random
from collections import Counter

from tests.benchmark.packages import plain_suite, start_afresh
from tests.support.replies import Output
from tests.wording.codes import phrase


def with_a_bug(content, function, chance):
    """One condition of the function is turned round, or else one result is None."""
    nodes = [n.test for n in ast.walk(function) if isinstance(n, ast.If)]
    results = [n.value for n in ast.walk(function) if isinstance(n, ast.Return) and n.value]
    if not nodes + results:
        return None
    node = chance.choice(nodes + results)
    text = "None" if node in results else f"not ({ast.unparse(node)})"
    lines = content.splitlines(keepends=True)
    first, last = lines[node.lineno - 1], lines[node.end_lineno - 1]
    middle = first[: node.col_offset] + text.encode() + last[node.end_col_offset :]
    return b"".join([*lines[: node.lineno - 1], middle, *lines[node.end_lineno :]])


def count(project, functions, bugs, plain):
    """The tests are the only check, since a type checker would find many of these bugs too."""
    chance, fates = random.Random(1), Counter()
    project.configure(skip=["lint", "format", "types"], coverage=0, patch_coverage=0)
    project.configure(timeout=round(3 * plain) + 10)
    project.commit()
    for path, function in chance.sample(functions, len(functions)):
        if fates.total() == bugs:
            break
        if content := with_a_bug((project / path).read_bytes(), function, chance):
            fate = _fate(project, path, content)
            fates[fate] += 1
            if fate != "blocked at once":
                print(f"    {fate}: {path}:{function.name}", flush=True)
            start_afresh(project)
    print(f"  Seeded bugs: {dict(fates)}", flush=True)
    return fates


def _fate(project, path, content):
    chat = project.conversation(is_attended=True)
    chat.prompt()
    project.write(path, content)
    reply = chat.stop()
    if "tests" in Output(reply.get("reason", "")).counts:
        return "blocked at once"
    told = str(reply)
    if reply.is_green_so_far:
        project.wait_for_the_full_check()
        late = chat.prompt()
        told = str(late)
        # A green receipt also names the tests, but only a red result is told to the agent.
        if "hookSpecificOutput" in late and "tests" in late.context.counts:
            return "told afterwards"
    if phrase("timed-out") in told:
        return "told as a hang"
    is_red = plain_suite(project, "-x")[0].returncode
    return "MISSED" if is_red else "not caught by the suite"
