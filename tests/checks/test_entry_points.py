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


def test_the_object_may_be_imported(project):
    project.configure(skip=["tests", "lock", "weakening"])
    project.write("src/invoicing/app.py", APP)
    project.write("src/invoicing/rates.py", "run = 1\n")
    project.write(CLI, 'from invoicing.app import App\n\n__all__ = ["App"]\n')
    project.commit()
    chat = project.conversation()
    chat.prompt()
    scripts = 'bill = "invoicing.cli:App.run"\ntypo = "invoicing.cli:App.rnu"\n'
    project.append("pyproject.toml", f"\n[project.scripts]\n{scripts}")
    notice = chat.stop().notice
    assert phrase("member-missing", "App", "rnu") in notice
    assert phrase("member-missing", "App", "run") not in notice

    chat.prompt()
    project.replace("src/invoicing/rates.py", "run = ", "rate = ")
    assert chat.stop().is_green

    chat.prompt()
    project.replace("src/invoicing/app.py", "def run", "def start")
    assert phrase("member-missing", "App", "run") in chat.stop().notice
