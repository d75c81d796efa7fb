"""Some build backends put each file that git tracks into the sdist, the gate's wheel too.

setuptools by itself, flit_core, poetry-core, pdm-backend and uv_build take the package alone.
"""

from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.project.checkout import Project
from uv_gate.project.manifest import Manifest
from uv_gate.project.requirements import package_of, texts_in

_REMEDIES = {
    "hatchling": "In pyproject.toml, under [tool.hatch.build.targets.sdist], add "
    '"/.agents" to `exclude`.',
    "maturin": 'In pyproject.toml, under [tool.maturin], add ".agents/**/*" to `exclude`.',
    "meson-python": "Add to .gitattributes: /.agents export-ignore",
    "scikit-build-core": 'In pyproject.toml, under [tool.scikit-build], add ".agents" to '
    "`sdist.exclude`.",
    "setuptools-scm": "Add to MANIFEST.in: prune .agents",
}


def warnings(top: Project) -> Iterator[str]:
    if _leaves_the_gate_out(top.manifest):
        return
    for backend in map(package_of, texts_in(top.manifest.get("build-system", "requires"))):
        if backend in _REMEDIES:
            yield f"{backend} would put the gate into your sdist. {_REMEDIES[backend]}"


def _leaves_the_gate_out(manifest: Manifest) -> bool:
    """Tell whether the build's config names the gate's folder, or lists all that is to go in."""
    tables = [manifest.get("tool", name) for name in ("hatch", "maturin", "scikit-build")]
    config = f"{tables} {files.read_text(manifest.folder / 'MANIFEST.in')}"
    attributes = files.read_text(manifest.folder / ".gitattributes")
    lists = [
        manifest.get("tool", "hatch", "build", *table, key)
        for table in ((), ("targets", "sdist"))
        for key in ("include", "only-include", "packages")
    ]
    return ".agents" in config or ".agents export-ignore" in attributes or any(lists)
