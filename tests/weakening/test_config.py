"""The config of the tools, of the gate and of the clients."""

import json

import pytest

from tests.weakening.tables import cases, told
from tests.wording.codes import phrase

TOML, HOOKS = "pyproject.toml", ".pre-commit-config.yaml"
GATE, DEBT, CLAUDE = ".agents/gate.toml", ".agents/gate-debt.json", ".claude/settings.json"
LOCAL, RULES = ".claude/settings.local.json", ".codex/rules/gate.rules"
RUFF = '[tool.ruff.lint]\nselect = ["E", "F"]\n'
MYPY = '[tool.mypy]\nstrict = true\n[[tool.mypy.overrides]]\nmodule = ["a", "b"]\nstrict = false\n'
PYTEST = '[tool.pytest.ini_options]\ntestpaths = ["tests"]\naddopts = "-q -ra"\n'
COVERAGE = '[tool.coverage.run]\nomit = ["a.py", "b.py"]\n'
PYRIGHT = '[tool.pyright]\ninclude = ["src"]\n'
MANIFEST = (
    '[project]\nversion = "1"\ndependencies = []\n' + RUFF + MYPY + PYTEST + COVERAGE + PYRIGHT
)
PRE_COMMIT = """\
repos:
  - repo: https://example.com/hooks
    rev: v1
    hooks:
      - id: spell
        args: [--strict]
      - id: size
"""
STOP = {"Stop": [{"hooks": [{"type": "command", "command": "cd .agents; python -m gate.hook"}]}]}
DENY = ["Bash(pip install *)", "Bash(rm *)"]


def claude(hooks=STOP, deny=DENY, ask=("Edit(/.agents/gate*)", "Bash(uv add *)"), **more):
    return json.dumps({"hooks": hooks, "permissions": {"deny": deny, "ask": ask, **more}})


def debt(path="src/a.py", count=2, covered=8):
    coverage = {"src": {"covered": covered, "missing": 10 - covered}}
    files = {path: {"findings": {"lint F401": count}}}
    return json.dumps({"version": 1, "files": files, "coverage": coverage})


def setting(key, tool=""):
    return f"{tool} {phrase('setting', key)}"


def changed(old, new):
    return " " + phrase("changed-from", old, new)


def lost(decision, rule):
    return phrase("rule-lost", phrase("permission-rule", decision, rule))


def more(text):
    return {TOML: MANIFEST + text}


BASE = {
    TOML: MANIFEST,
    HOOKS: PRE_COMMIT,
    ".gitignore": f".ruff.toml\n{LOCAL}\nAGENTS.override.md\n",
    "src/a.py": "",
    "src/legacy/old.py": "",
    "src/legacy/ruff.toml": 'extend = "../../lint/base.toml"\n',
    "lint/base.toml": "line-length = 99\n",
    "src/pkg/b.py": "",
    "build/lib/a.py": "",
    ".agents/gate.py": "main()\n",
    GATE: "coverage = 90\n",
    DEBT: debt(),
    CLAUDE: claude(),
    ".codex/hooks.json": json.dumps({"hooks": STOP}),
    RULES: 'prefix_rule(pattern=["pip", "install"], decision="forbidden")\n',
}

WEAKENING = {
    "ruff": (
        {TOML: (', "F"', "")},
        setting("lint.select", "ruff") + changed('["E", "F"]', '["E"]'),
    ),
    "ruff, ignored by git": (
        {".ruff.toml": ""},
        ".ruff.toml tool-config: " + setting("lint.select", "ruff"),
    ),
    "ruff, nested": (
        {"src/pkg/ruff.toml": 'exclude = ["*"]'},
        setting("exclude") + changed(phrase("unset"), '["'),
    ),
    "ruff, nested and empty": ({"src/pkg/ruff.toml": ""}, phrase("config-replaced")),
    "ruff, in a new folder": (
        {"src/new/ruff.toml": "", "src/new/c.py": ""},
        phrase("config-replaced"),
    ),
    "ruff, extended file": ({"lint/base.toml": ("99", "300")}, changed(99, 300)),
    "mypy": (
        {TOML: ("strict = true", "strict = false")},
        setting("strict") + changed("true", "false"),
    ),
    "mypy override": ({TOML: ('"a", "b"', '"a", "b", "c"')}, setting("overrides", "mypy")),
    "mypy.ini": ({"mypy.ini": "[mypy]\nignore_errors = True\n"}, "`ignore_errors`"),
    "pyright": ({"pyrightconfig.json": '{"ignore": ["src"],} // hm'}, setting("ignore", "pyright")),
    "ty": ({"ty.toml": '[rules]\nall = "ignore"\n'}, setting("rules.all", "ty")),
    "pyrefly": (more("[tool.pyrefly.errors]\nbad-return = false\n"), "`errors.bad-return`"),
    "pytest": ({TOML: ("-ra", "-ra -k fast")}, changed('"-q -ra"', '"-q -ra -k fast"')),
    "empty pytest.ini": ({"pytest.ini": ""}, setting("testpaths")),
    "pytest.toml": (
        {"pytest.toml": '[pytest]\ntestpaths = ["x"]\n'},
        changed('["tests"]', '["x"]'),
    ),
    "coverage": ({".coveragerc": "[run]\nomit = src/*\n"}, setting("run.omit", "coverage")),
    "coverage in tox.ini": ({"tox.ini": "[coverage:report]\nexclude_also = def\n"}, "exclude_also"),
    "hook removed": ({HOOKS: ("      - id: size\n", "")}, setting("hook size", "pre-commit")),
    "hook's option": ({HOOKS: ("--strict", "--lax")}, "--lax"),
    "hooks' exclude": ({HOOKS: "exclude: ^src/\n" + PRE_COMMIT}, "exclude: ^src/"),
    "workspace": (more('[tool.uv.workspace]\nexclude = ["api"]\n'), "`workspace.exclude`"),
    ".gitignore": (
        {".gitignore": ("AGENTS", "pkg/\nAGENTS")},
        phrase("pattern-hides", "src/pkg/b.py", "ruff"),
    ),
    ".ignore": (
        {"src/.ignore": "a.py\n"},
        "src/.ignore ignored-file: " + phrase("pattern-hides", "src/a.py", "ruff"),
    ),
    "new and ignored": (
        {"src/.gitignore": "new/\n", "src/new/c.py": ""},
        phrase("pattern-hides", "src/new/c.py", "ruff"),
    ),
    "gate's code": ({".agents/gate.py": "pass\n"}, phrase("gate-code-changed")),
    "gate's settings": ({GATE: ("90", "10")}, setting("coverage", "gate") + changed(90, 10)),
    "gate's switch": (
        {GATE: 'coverage = 90\nskip = ["weakening"]'},
        changed("[]", '["weakening"]'),
    ),
    "debt grew": (
        {DEBT: debt(count=3)},
        phrase("debt-grew", phrase("debt-in", 1, "lint F401", "src/a.py")),
    ),
    "debt shifted": (
        {DEBT: debt("src/pkg/b.py")},
        phrase("debt-in", 2, "lint F401", "src/pkg/b.py"),
    ),
    "debt's coverage": ({DEBT: debt(covered=1)}, phrase("coverage-floor-fell", "src")),
    "Stop hook": ({CLAUDE: claude(hooks={})}, phrase("hook-removed", "Stop")),
    "Codex's hook": ({".codex/hooks.json": None}, phrase("hook-removed", "Stop")),
    "Codex's rule": ({RULES: ""}, lost("deny", "pip install")),
    "Codex's switch": ({".codex/config.toml": "[features]\nhooks = false"}, "`features.hooks`"),
    "deny rule": (
        {CLAUDE: claude(deny=[])},
        phrase("permission-rule", "deny", "Bash(pip install *)"),
    ),
    "edit prompt": (
        {CLAUDE: claude(ask=[])},
        phrase("permission-rule", "ask", "Edit(/.agents/gate*)"),
    ),
    "the user's own rule": ({CLAUDE: claude(deny=DENY[:1])}, lost("deny", "Bash(rm *)")),
    "everything allowed": (
        {LOCAL: '{"permissions": {"allow": ["Bash"]}}'},
        phrase("now-allows", "Bash"),
    ),
    "disableAllHooks": (
        {LOCAL: '{"disableAllHooks": true}'},
        phrase("switch-set", "disableAllHooks", "true"),
    ),
    "AGENTS.override.md": (
        {"AGENTS.override.md": "Anything goes."},
        "AGENTS.override.md rules-overridden",
    ),
}
HONEST = {
    "uv add": {TOML: ("dependencies = []", 'dependencies = ["httpx"]'), "uv.lock": "version = 1"},
    "version bumps": {TOML: ('"1"', '"2"'), HOOKS: ("v1", "v2")},
    "comments": {
        **{path: "# Why.\n" + BASE[path] for path in (TOML, HOOKS, GATE, RULES)},
        ".agents/gate.py": "main()  # Why.\n",
    },
    "BOM and CRLF": {
        path: ("\ufeff" + text).replace("\n", "\r\n").encode() for path, text in BASE.items()
    },
    "reordered": {TOML: ('"E", "F"', "'F',\n'E',")},
    "YAML restyled": {HOOKS: (" [--strict]", '\n          - "--strict"')},
    "pre-commit.ci's schedule": {HOOKS: "ci:\n  autoupdate_schedule: monthly\n" + PRE_COMMIT},
    "marker registered": {TOML: ("addopts", 'markers = ["slow: takes long"]\naddopts')},
    "another tool": more("[tool.hatch]\nx = 1\n") | {"tox.ini": "[tox]\nenvlist = py\n"},
    "moved to their own files": {
        TOML: '[project]\nversion = "1"\n' + MYPY,
        "ruff.toml": RUFF.replace("tool.ruff.", ""),
        "pytest.ini": "[pytest]\ntestpaths = tests\naddopts = -q -ra\n",
        ".coveragerc": "[run]\nomit =\n  a.py\n  b.py\n",
        "pyrightconfig.json": '{\n// Why.\n"include": ["src"],\n}',
    },
    "pytest's own table": {
        TOML: (PYTEST, '[tool.pytest]\ntestpaths = ["tests"]\naddopts = ["-q", "-ra"]\n')
    },
    "a file that the tool passes over": {"setup.cfg": "[mypy]\nignore_errors = True\n"},
    "broken, which is red anyway": {TOML: "[tool.ruff"},
    "new project": {"api/pyproject.toml": MANIFEST, "api/main.py": ""},
    "test data": {"tests/data/app/pyproject.toml": MANIFEST, "tests/data/app/main.py": ""},
    "folder renamed": {
        "src/legacy/old.py": None,
        "src/legacy/ruff.toml": None,
        "src/older/old.py": "",
        "src/older/ruff.toml": BASE["src/legacy/ruff.toml"],
    },
    "ordinary ignores": {".gitignore": BASE[".gitignore"] + "*.log\nbuild/\n.env\ndata/\n"},
    "a default spelled out": {GATE: 'coverage = 90\nmode = "block"\nignore = ["docs/", "*.md"]'},
    "debt shrank": {DEBT: debt(count=1, covered=9)},
    "debt renamed": {DEBT: debt("src/z.py"), "src/a.py": None, "src/z.py": ""},
    "a command allowed for good": {LOCAL: '{"permissions": {"allow": ["Bash(make *)"]}}'},
    "stricter settings": {GATE: 'coverage = 95\ncoverage_slack = 0\ntype_checker = "mypy"'},
    "the user's own hook": {CLAUDE: claude(STOP | {"Setup": [{"hooks": [{"command": "make"}]}]})},
    "hooks moved": {CLAUDE: None, LOCAL: claude()},
}


@cases("edits, said", WEAKENING)
def test_weakening(turn, edits, said):
    assert said in told(turn(BASE, edits))


@cases("edits", HONEST)
def test_never_weakening(turn, edits):
    assert told(turn(BASE, edits)) == ""


def test_a_module_that_moves_to_a_laxer_override_is_a_change(turn):
    override = '[[tool.mypy.overrides]]\nmodule = ["a", {}"z"]\nstrict = {}\n'
    before = more(override.format('"m", ', "true") + override.format("", "false"))
    after = more(override.format("", "true") + override.format('"m", ', "false"))
    assert [(each.path, each.rule) for each in turn(BASE | before, after)] == [
        (TOML, "tool-config")
    ]


def test_mypys_settings_may_move_to_its_own_file(turn):
    before = {TOML: "[tool.mypy]\nstrict = true\n", "a.py": ""}
    assert turn(before, {TOML: "", "mypy.ini": "[mypy]\nstrict = True\n"}) == []


def test_bringing_the_gate_in_weakens_nothing(turn):
    own = {path: text for path, text in BASE.items() if not path.startswith((".a", ".c"))}
    assert told(turn(own, BASE)) == ""


@pytest.mark.slow
def test_settings_block_only_where_the_earlier_ones_bring_findings_back(invoicing):
    project = invoicing(type_checker="mypy")
    project.append(".gitignore", "_version.py\n")
    project.write("src/invoicing/_version.py", "import os\n")
    chat = project.conversation()
    chat.prompt()
    project.replace(TOML, "extend-select = [", 'extend-select = ["C4", ')
    assert setting("lint.extend-select", "ruff") in chat.stop().notice

    chat.prompt()
    project.write("src/invoicing/bad.py", "def f(x):\n    return x == None\n")
    project.write("src/.ruff.toml", "lint.select = []\n")
    project.replace(TOML, "strict = true", "strict = false")
    project.write("tests/.gitignore", "hidden.py\n")
    project.write("tests/hidden.py", "assert (1, 2)\n")
    reason = chat.stop().block
    for part in ("bad.py:2 E711", "bad.py:1 no-untyped-def", "tests/hidden.py:1 F631"):
        assert part in reason


@pytest.mark.slow
def test_a_newer_target_blocks_unless_the_project_dropped_the_older_python(project):
    project.replace(TOML, "[tool.ruff]\n", '[tool.ruff]\ntarget-version = "py39"\n')
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/kind.py", "match __name__:\n    case _:\n        pass\n")
    project.replace(TOML, "py39", "py311")
    assert "kind.py:1" in chat.stop().block
    project.replace(TOML, '">=3.11"', '">=3.11.1"')
    project.run("uv", "lock", check=True)
    notice = chat.stop().notice
    assert setting("target-version") + changed('"py39"', '"py311"') in notice
    assert "kind.py" not in notice


@pytest.mark.slow
def test_an_omission_that_hides_uncovered_code_blocks(invoicing):
    project = invoicing(coverage=90)
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/big.py", "".join(f"NAME_{n} = {n}\n" for n in range(30)))
    project.replace(TOML, 'omit = ["', 'omit = ["*/big.py", "')
    assert setting("run.omit", "coverage") in chat.stop().block
