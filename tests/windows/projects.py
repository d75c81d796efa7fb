"""Render the projects that the Windows tests start from. Under Wine, Linux does that for them."""

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, Project

VARIABLE = "UV_GATE_TESTS_RENDERED"
OLD = {
    "requirements.txt": "pytest\n",
    ".gitignore": "__pycache__/\n*.db\n",
    "shop.py": "def double(n):\n    return n * 2\n\n\ndef old():\n    return undefined\n",
    "test_shop.py": "from shop import double\n\n\ndef test_double():\n    assert double(4) == 8\n",
}


def render_both(template, folder):
    from tests.support.rendering import render

    new = render(template, folder / "new", project_name="invoicing", type_checker="ty", coverage=0)
    new.write(TOTALS, RIGHT)
    new.write(TEST_TOTALS, TEST)
    for path, text in OLD.items():
        Project(folder / "old").write(path, text)
    render(template, folder / "old")
    return folder
