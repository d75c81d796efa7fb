"""`adopt` warns exactly where a build would put the gate's wheel into the sdist."""

import pytest

from tests.adoption.guarded import pyproject
from uv_gate.commands.adopt import sdist
from uv_gate.project.checkout import Checkout


@pytest.mark.parametrize(
    ("requirement", "config", "is_packed"),
    [
        ("hatchling", "", True),
        ("hatchling", '[tool.hatch.build.targets.wheel]\npackages = ["shop"]', True),
        ("hatchling", '[tool.hatch.build]\ninclude = ["shop"]', False),
        ("hatchling", '[tool.hatch.build.targets.sdist]\npackages = ["shop"]', False),
        ("setuptools_scm[toml]>=8", "", True),
        ("scikit-build-core", "", True),
        ("scikit-build-core", '[tool.scikit-build]\nsdist.exclude = [".agents"]', False),
        ("maturin>=1", "", True),
        ("meson-python", "", True),
        *((name, "", False) for name in ("setuptools", "flit_core", "poetry-core", "uv_build")),
    ],
)
def test_which_backends_bring_a_warning(repository, requirement, config, is_packed):
    manifest = pyproject(more=f'[build-system]\nrequires = ["{requirement}"]\n{config}')
    top = Checkout.open(repository({"pyproject.toml": manifest}).root).top
    assert bool(list(sdist.warnings(top))) == is_packed
