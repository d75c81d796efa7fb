"""A run whose packages or variables are not the expected ones is told."""

import os
import shutil

import pytest

from tests.support.project import TOTALS
from tests.support.shop import adopt, needing, stop_after_a_harmless_edit, stop_after_adding
from tests.wording.codes import phrase
from uv_gate.base.variables import MAYBE_EXPORTED
from uv_gate.clients import gemini_variables


def harmless_turn(project):
    chat = project.conversation()
    chat.prompt()
    project.append(TOTALS, "\n\nRATE = 1\n")
    return chat.stop()


@pytest.mark.slow
@pytest.mark.parametrize("new", ["BENJAMIN", "Somebody else"], ids=["same size", "longer"])
def test_an_edit_to_an_installed_package_is_told(shop, new):
    project = shop({"requirements.txt": "six\n", **needing("six")})
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green
    where = project.gate("run", "python", "-c", "import six; print(six.__file__)").stdout.strip()
    text = project.read(where)
    os.unlink(where)  # It may be a hard link into uv's cache.
    project.write(where, text.replace("Benjamin", new).encode())
    project.write("shop/rates.py", "VAT = 20\n")
    assert phrase("edited-package", where) in project.gate("check").stdout

    shutil.rmtree(where.partition(f"{os.sep}lib{os.sep}")[0])
    assert stop_after_adding(project, "shop/rates.py", "TIP = 10\n").is_green


def test_a_withheld_variable_is_told_only_if_the_tests_look_it_up(project):
    test = 'import os\n\n\ndef test_it() -> None:\n    assert not os.getenv("SHOP_DB")\n'
    project.write("tests/test_database.py", test)
    project.commit()
    project.env[MAYBE_EXPORTED] = "GEMINI_API_KEY SHOP_DB"
    assert phrase("withheld-variable", "SHOP_DB") in harmless_turn(project).notice


def test_a_system_that_hides_the_clients_variables_has_the_dropped_ones_noted(
    tmp_path, monkeypatch
):
    (tmp_path / ".env").write_text("SHOP_DB=dev.db\nSHOP_RATE=7\n")
    monkeypatch.setattr(os, "environ", {"SHOP_DB": "dev.db", "SHOP_RATE": "9"})
    monkeypatch.setattr(gemini_variables, "_PROCESSES", tmp_path / "no-proc")
    gemini_variables.drop_dotenv_variables(str(tmp_path))
    assert os.environ == {"SHOP_RATE": "9", MAYBE_EXPORTED: "SHOP_DB"}
