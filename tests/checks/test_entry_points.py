"""An entry point may name a member of a class, which only running the code would prove absent."""

from tests.wording.codes import phrase

APP = "class App:\n    @staticmethod\n    def run() -> None: ...\n"
CLI = "src/invoicing/cli.py"


def test_a_member_that_is_gone_is_told_in_the_turn_that_took_it(project):
    project.configure(skip=["tests", "lock", "weakening"])
    project.write(CLI, APP)
    project.append("pyproject.toml", '\n[project.scripts]\nbill = "invoicing.cli:App.run"\n')
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.replace(CLI, "def run", "def start")
    assert phrase("member-missing", "App", "run") in chat.stop().notice

    chat = project.conversation()
    chat.prompt()
    project.append(CLI, "\n\nRATE = 1\n")
    assert chat.stop().is_green
