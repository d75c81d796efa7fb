"""Adopt real packages with all defaults: uv run python -m tests.benchmark.survey [NAME ...]

Each is also installed and tested as its authors would, and that is what the gate must match.
"""

import re
import sys

from tests.benchmark.packages import functions, insert, timed, unpack, workbench
from tests.support.rendering import render
from tests.wording.codes import pattern, phrase

PYTEST = "pytest"
# What the authors install besides the package, and how they run its tests.
PACKAGES = {
    "six==1.17.0": ("pytest", PYTEST),
    "itsdangerous==2.2.0": ("-r requirements/tests.txt", PYTEST),
    "blinker==1.9.0": ("-r requirements/tests.txt", PYTEST),
    "markupsafe==3.0.3": ("--group tests", PYTEST),
    "cachetools==5.5.2": ("pytest", PYTEST),
    "schedule==1.2.2": ("pytest", PYTEST),
    "tomlkit==0.13.3": ("pytest pyyaml", PYTEST),
    "cleo==2.1.0": ("'pytest<8' pytest-mock", PYTEST),
    "findpython==0.7.0": ("pytest", PYTEST),
    "python-dotenv==1.1.1": ("pytest click sh ipython", PYTEST),
    "pathspec==0.12.1": ("", "unittest discover -t . -s tests"),
    "django-filter==25.1": ("djangorestframework", "django test --settings=tests.settings"),
    "django-appconf==1.1.0": ("", "django test --settings=tests.test_settings"),
    "inflection==0.5.1": ("pytest", PYTEST),
    "iniconfig==2.3.0": ("pytest", PYTEST),
    "isodate==0.7.2": ("pytest", PYTEST),
    "markdown==3.8.2": ("pyyaml", "unittest discover tests"),
    "sqlite-utils==3.38": ("pytest hypothesis cogapp", PYTEST),
    "pyparsing==3.2.3": ("pytest railroad-diagrams jinja2", "pytest tests"),
}
FROM_THE_TEMPLATE = (".agents/", ".claude/", ".codex/", ".copier", ".git", "AGENTS.md", "CLAUDE.md")


def passed_in(output):
    if ran := re.search(r"Ran (\d+) test", output):
        others = re.findall(r"(?:skipped|failures|errors)=(\d+)", output)
        return int(ran[1]) - sum(map(int, others))
    return int((re.findall(r"(\d+) passed", output) or [0])[-1])


def changed_in(project):
    return {line[3:] for line in project.git("status", "--porcelain").splitlines()}


def own_run(requirement, folder):
    """The tests that pass, the files that are left, and the seconds to install and to test."""
    needs, runner = PACKAGES[requirement]
    project = unpack(requirement, folder)
    install = f"uv venv -q && uv pip install -q -e . {needs}"
    _, installing = timed(project.run, "sh", "-c", install, check=True)
    done, suite = timed(project.run, "sh", "-c", f".venv/bin/python -m {runner}")
    return passed_in(done.stdout + done.stderr), changed_in(project), installing, suite


def seed_a_bug(project):
    """In the function that the tests call most often by name."""
    listed = project.git("ls-files", "*.py").splitlines()
    tests = "".join(project.read(path) for path in listed if "test" in path and path[0] != ".")
    public = [(path, node) for path, node in functions(project) if node.name[0] != "_"]
    names = [node.name for _, node in public]
    unique = [(path, node) for path, node in public if names.count(node.name) == 1]
    path, node = max(unique, key=lambda found: len(re.findall(rf"\b{found[1].name}\(", tests)))
    insert(project, path, node, 'int("a seeded bug")')


def survey(requirement, scratch):
    expected, left_by_tests, installing, suite = own_run(requirement, scratch / "own" / requirement)
    project = unpack(requirement, scratch / "gated" / requirement)
    render(scratch / "source", project.root)
    done, seconds = timed(project.gate, "adopt")
    print(f"\n{requirement}")
    print(done.stdout[0 if done.returncode else done.stdout.find(phrase("plan-heading")) :], end="")
    changed = changed_in(project) - left_by_tests
    foreign = sorted(path for path in changed if not path.startswith(FROM_THE_TEMPLATE))
    project.commit("Adopt the gate")
    chat = project.conversation()
    chat.prompt()
    seed_a_bug(project)
    reason = chat.stop().get("reason", "")
    repeat = re.search(r"(?s:\ntests \(.*?)" + pattern("repeat"), reason)
    repeated = project.run("sh", "-c", repeat[1]) if repeat else None
    results = {
        "adopted": done.returncode == 0,
        f"the authors' {expected} pass": passed_in(done.stdout) >= expected > 0,
        " ".join(["nothing foreign", *foreign]): not foreign,
        "bug held": bool(repeat),
        "repeated": bool(repeated and repeated.returncode and "seeded bug" in str(repeated)),
    }
    print("  " + "; ".join(f"{name}: {'yes' if ok else 'NO'}" for name, ok in results.items()))
    allowance = installing + 1.5 * suite
    print(
        f"  {seconds:.1f} s: {seconds / allowance:.2f}x of an install ({installing:.1f} s) and "
        f"1.5 suites ({suite:.1f} s each)",
        flush=True,
    )
    return all(results.values())


def main():
    chosen = [each for each in PACKAGES if each.split("==")[0] in sys.argv or not sys.argv[1:]]
    with workbench() as scratch:
        right = sum(survey(requirement, scratch) for requirement in chosen)
    print(f"\n{right} of {len(chosen)} came out right.")
    return right < len(chosen)


if __name__ == "__main__":
    sys.exit(main())
