"""uv, which keeps the project's `.venv` itself."""

from uv_gate.base.process import uv
from uv_gate.project.managers.base import Manager, Package, paths_in


class Uv(Manager):
    name = "uv"
    lock_file = "uv.lock"
    add, add_for_tests, remove, relock = "uv add", "uv add --dev", "uv remove", "uv lock"
    installs_itself = True

    @property
    def has_lock(self) -> bool:
        """Where uv has no project, `uv run` still leaves a lock, but an empty one."""
        manifest = self.manifest
        is_uvs = manifest.has_project_table or manifest.is_workspace or not manifest.get()
        return is_uvs and super().has_lock

    @property
    def is_configured(self) -> bool:
        return bool(self.manifest.get("build-system", "build-backend") == "uv_build")

    @property
    def package(self) -> Package:
        table = self.manifest.get("tool", "uv") or {}
        pythons = self.manifest.get("project", "requires-python") or ""
        return Package(
            self.manifest.name, pythons, table.get("package"), paths_in(table.get("sources"))
        )

    def lock_checks(self) -> list[list[str]]:
        # Offline is quick and enough for a current lock, unless uv must build to learn a version.
        return [[uv(), "lock", "--check", "--offline"], [uv(), "lock", "--check"]]

    def says_stale(self, said: str) -> bool:
        """uv resolves, and so asks the network, only once it has found the lock out of date."""
        has_resolved = "No solution" in said or "to fetch" in said
        is_online = "network was disabled" not in said and "Failed to build" not in said
        return "needs to be updated" in said or (has_resolved and is_online)
