from tests.weakening.tables import cases, told
from tests.wording.codes import phrase

A, B = "src/a.py", "src/b.py"
COMMENTS = [
    *("# noqa", "#NOQA:F401", "# ruff: noqa: E501", "# flake8: noqa", "# ruff: ignore[F401]"),
    *("# ruff: file-ignore[F401]", "# ruff: disable[F401]", "# isort: skip", "# isort: skip_file"),
    *("# fmt: off", "# fmt: skip", "# yapf: disable", "# type: ignore", "# type: ignore[misc]"),
    *("# pyright: ignore[reportAny]", "# pyright: reportAny=false", "# pyright: basic"),
    *("# mypy: ignore-errors", "# mypy: allow-untyped-defs", '# mypy: disable-error-code="misc"'),
    *("# ty: ignore[invalid-assignment]", "# pyrefly: ignore", "# pyrefly: ignore-errors"),
    *("# pragma: no cover", "# pragma: no branch"),
]


def test_every_tools_comment_is_found_and_quoted(turn):
    findings = turn({A: "x = 1\n"}, {A: "".join(f"x = 1  {each}\n" for each in COMMENTS)})
    assert sorted((f.path, f.line, f.message.split("`")[1]) for f in findings) == [
        (A, line, comment) for line, comment in enumerate(COMMENTS, 1)
    ]


WIDER = {
    "another code": ("f()  # noqa: E501\n", "f()  # noqa: E501, F821\n"),
    "codes dropped": ("f()  # type: ignore[misc]\n", "f()  # type: ignore\n"),
    "line to file": ("f()  # noqa: F821\n", "# ruff: noqa: F821\nf()\n"),
    "to the first line": ("f()  # type: ignore\n", "# type: ignore\nf()\n"),
    "block left open": ("# fmt: off\nf()\n# fmt: on\ng()\n", "# fmt: off\nf()\ng()\n"),
    "to a whole function": (
        "def f():\n    g()  # pragma: no cover\n",
        "def f():  # pragma: no cover\n    g()\n",
    ),
    "copied": ("f()  # noqa: F821\n", "f()  # noqa: F821\ng()  # noqa: F821\n"),
    "another file, a type in common": (
        'A: int = "x"  # ty: ignore\n',
        {A: "A: int = 1\n", B: 'B: int = "y"  # ty: ignore\n'},
    ),
    "another file, a variable in common": (
        "got = load(path)  # ty: ignore\n",
        {A: "", B: "got = send(mail)  # ty: ignore\n"},
    ),
    "after another comment": ("f()  # why\n", "f()  # why  # noqa: F821\n"),
}
HONEST = {
    "moved": ("f()  # noqa: F821\ng()\n", "g()\n\nf()  # noqa: F821\n"),
    "line edited": ("f()  # type: ignore[misc]\n", "other(\n    1,\n)  # type: ignore[misc]\n"),
    "other file": ("f(1)  # noqa: F821\n", {A: "", B: "x = f(2)  # noqa: F821\n"}),
    "file renamed": ("# ruff: noqa\nf()\n", {A: None, B: "# ruff: noqa\nf()\n"}),
    "narrowed": ("f()  # type: ignore\n", "f()  # type: ignore[misc, call-arg]\n"),
    "file to lines": ("# ruff: noqa: F821\nf()\ng()\n", "f()  # noqa: F821\ng()  # noqa: F821\n"),
    "respelled": ("f()  # noqa: E501,F821\n", "f()  # ruff: ignore[F821, E501]\n"),
    "another checker": ("f()  # type: ignore[misc]\n", "f()  # ty: ignore[unresolved-reference]\n"),
    "reason added": ("f()  # noqa: F821\n", "f()  # noqa: F821 - set by the loader\n"),
    "in strings": ("", 'a = "# noqa"\nb = """\n# type: ignore\n"""\nc = f"{a} # noqa"\n'),
    "prose": ("", "# We use no noqa here.\n# mypy: it cannot see this\nx = 1  # type: int\n"),
    "stricter": ("", "# pyright: strict\n# mypy: disallow-any-generics, no-implicit-optional\n"),
    "BOM and CRLF": ("# ruff: noqa\nf()  # noqa\n", b"\xef\xbb\xbf# ruff: noqa\r\nf()  # noqa\r\n"),
    "was unreadable": ('f()  # noqa\nx = """\n', "f()  # noqa\n"),
    "not Python": ("", {"notes.txt": "# noqa\n"}),
    "generated": ({".gitignore": "_version.py\n"}, {"src/_version.py": "x = 1  # noqa\n"}),
}


def judge(turn, old, new):
    return turn(*(side if isinstance(side, dict) else {A: side} for side in (old, new)))


@cases("old, new", WIDER)
def test_a_wider_comment_is_weakening(turn, old, new):
    assert [finding.rule for finding in judge(turn, old, new)] == ["suppression"]


@cases("old, new", HONEST)
def test_never_weakening(turn, old, new):
    assert told(judge(turn, old, new)) == ""


def test_a_bare_comment_for_a_checker_that_does_not_run_is_only_told(turn):
    comments = ("noqa", "type: ignore", "pyright: ignore", "ty: ignore")
    bare = {A: "".join(f"x = 1  # {comment}\n" for comment in comments)}
    for checker, lines in {"mypy": [1, 2], "pyright": [1, 2, 3]}.items():
        findings = turn({A: ""}, bare, type_checker=checker)
        assert len(findings) == len(comments)
        assert [finding.line for finding in findings if finding.severity == "red"] == lines


def test_a_comment_blocks_if_it_hides_what_was_reported(project):
    project.configure(skip=["tests"], autofix="off")
    project.write("src/invoicing/old.py", "print(missing)\n")
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/old.py", "print(missing)  # noqa: F821\n")
    (finding,) = chat.stop().block.findings
    assert f"{phrase('hides-a-finding')}\nF821" in finding.message
    assert chat.stop().notice

    chat.prompt()
    project.write(A, "import os  # noqa: F401\n\nx: int = 1.5  # type: ignore[assignment]\n")
    assert chat.stop().notice.counts == {"weakening": 2}

    chat.prompt()
    project.write(B, "print(undefined)\n")
    assert "F821" in chat.stop().block
    project.write(B, "print(undefined)  # noqa: F821\n")
    assert chat.stop().blocked_for == ["suppression"]
