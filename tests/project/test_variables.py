"""The folder behind the plan's `{tmp}`."""

from uv_gate.project import variables
from uv_gate.project.checkout import Checkout


def test_the_temp_folder_is_emptied_and_stays_for_the_other_tools(project, tmp_path):
    top = Checkout.open(project.root).top
    folder = variables.temp_folder(top)
    assert variables.filled_in(top, "{tmp}") == str(folder)
    (tmp_path / "real.db").write_text("rows")
    (folder / "test.db").write_text("rows")
    (folder / "uploads/deep").mkdir(parents=True)
    (folder / "link").symlink_to(tmp_path)
    variables.empty_temp_folder(top)
    assert list(folder.iterdir()) == []
    assert (tmp_path / "real.db").read_text() == "rows"
