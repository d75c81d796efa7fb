"""`run` runs the code as it is now."""

import os
from pathlib import Path


def test_an_edit_of_the_same_size_in_the_same_second_is_run(project):
    project.write("vat_rate.py", "VAT = 20\n")
    show = ("run", "python", "-c", "import vat_rate; print(vat_rate.VAT)")
    project.gate(*show, check=True)
    (bytecode,) = (Path(os.environ["XDG_CACHE_HOME"]) / "uv-gate").rglob("vat_rate.*.pyc")
    written = (project / "vat_rate.py").stat().st_mtime_ns
    project.write("vat_rate.py", "VAT = 21\n")
    for file in (project / "vat_rate.py", bytecode):
        os.utime(file, ns=(written, written))
    assert project.gate(*show).stdout == "21\n"
