"""How a Stop grows with the repository: uv run python -m tests.benchmark.growth"""

import itertools
import statistics

from tests.benchmark.packages import show, timed, workbench
from tests.benchmark.subject import add_data_files
from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS
from tests.support.rendering import render

numbers = itertools.count()


def invoicing(scratch, name, **answers):
    project = render(scratch / "source", scratch / name / "invoicing", **answers)
    project.write(TOTALS, RIGHT)
    project.write(TEST_TOTALS, TEST)
    project.run("uv", "sync", "-q", check=True)
    project.commit()
    assert project.gate("check").returncode == 0
    return project


def stop_after(project, edit, times=5):
    chat, waits = project.conversation(), []
    for _ in range(times):
        chat.prompt()
        edit(project, next(numbers))
        reply, seconds = timed(chat.stop)
        assert reply.receipt, reply
        waits.append(seconds)
    return statistics.median(waits)


def a_comment(project, n):
    project.write(TOTALS, f"# {n}\n{RIGHT}")


def a_function(project, n):
    project.write(TOTALS, RIGHT.replace("return ", f"return {n} * 0 + "))


def a_test(project, n):
    project.write(TEST_TOTALS, TEST.replace("== 90", f"== 90 + {n} * 0"))


def small_project(scratch):
    project = invoicing(scratch, "small")
    commands = (["pytest", "-q"], [project.settings["type_checker"]])
    slowest = max(
        statistics.median(timed(project.run, "uv", "run", *command)[1] for _ in range(5))
        for command in commands
    )
    show(
        "A Stop with nothing to prove, to its slowest check",
        stop_after(project, a_comment),
        slowest,
    )
    show("The same with a function to prove", stop_after(project, a_function), slowest)


def what_others_get(scratch):
    """Each turn adds an import of an installed package, and a test."""
    project = invoicing(scratch, "others", type_checker="none", coverage=0)
    project.run("uv", "add", "-q", "python-dateutil", check=True)

    def edit(project, n):
        project.write(f"src/invoicing/m{n}.py", "import dateutil\n\nNAME = dateutil.__name__\n")
        project.write(f"tests/test_m{n}.py", TEST.replace("== 90", f"== 90 + {n} * 0"))

    waits = {True: [], False: []}
    for is_on in [True, False] * 7:
        project.configure(skip=[] if is_on else ["imports"])
        project.commit()
        waits[is_on].append(stop_after(project, edit, 1))
    medians = map(statistics.median, waits.values())
    show("A Stop with the check of imports, to one without", *medians)


def changed_files(scratch):
    def modules(count):
        def write(project, n):
            for number in range(count):
                project.write(f"src/invoicing/m{number}.py", f"A = {n}\n")

        project = invoicing(scratch, f"files-{count}", type_checker="none", coverage=0)
        return stop_after(project, write, 1)

    show("5,000 changed files, to 500", modules(5000), modules(500))


def many_files(scratch):
    project = invoicing(scratch, "big", type_checker="none", coverage=0)
    add_data_files(project, 50_000)
    show(
        "An edited test among 50,000 files, to a function",
        *(stop_after(project, edit, 3) for edit in (a_test, a_function)),
    )


def workspace(scratch):
    def of(count):
        project = invoicing(scratch, f"members-{count}", type_checker="none", coverage=0)
        for n in range(count):
            project.run("uv", "init", "-q", "--lib", f"packages/leaf{n}", check=True)
            test = f"import leaf{n}\n\n\ndef test_it() -> None:\n    assert leaf{n}.hello()\n"
            project.write(f"packages/leaf{n}/tests/test_leaf{n}.py", test)
        project.run("uv", "sync", "-q", "--all-packages", check=True)
        project.commit()
        assert (done := project.gate("check")).returncode == 0, done.stdout
        leaf = "packages/leaf0/src/leaf0/__init__.py"
        return stop_after(project, lambda _, n: project.append(leaf, f"\n\nA{n} = 1\n"), 3)

    show("One leaf of a workspace of 30, to one of 3", of(30), of(3))


if __name__ == "__main__":
    with workbench() as folder:
        for row in (small_project, what_others_get, changed_files, many_files, workspace):
            row(folder)
