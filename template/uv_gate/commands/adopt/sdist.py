"""Some build backends put each file that git tracks into the sdist, the gate's wheel too."""

from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.project.checkout import Project


def warnings(top: Project) -> Iterator[str]:
    manifest = top.manifest
    requires = str(manifest.get("build-system", "requires")).replace("_", "-")
    sdist = manifest.get("tool", "hatch", "build", "targets", "sdist") or {}
    is_limited = any(key.endswith("include") for key in sdist) or ".agents" in str(sdist)
    if "hatchling" in requires and not is_limited:
        yield (
            "hatchling would put the gate into your sdist. In pyproject.toml, under "
            '[tool.hatch.build.targets.sdist], add "/.agents" to `exclude`.'
        )
    elif "setuptools-scm" in requires and ".agents" not in files.read_text(
        top.folder / "MANIFEST.in"
    ):
        yield "setuptools-scm would put the gate into your sdist. Add to MANIFEST.in: prune .agents"
