"""Poetry. Its tables and its lock are read here, and uv installs what they say."""

import re
from collections.abc import Iterator
from typing import Any

from uv_gate.base import files
from uv_gate.base.process import uv
from uv_gate.project.managers.base import Locked, Manager, Package, content_hash, paths_in
from uv_gate.project.requirements import FOR_TESTS, Source, normal


class Poetry(Manager):
    name = "Poetry"
    lock_file = "poetry.lock"
    add, add_for_tests = "poetry add", "poetry add --group dev"
    remove, relock = "poetry remove", "poetry lock"

    @property
    def is_configured(self) -> bool:
        return bool(self._table)

    @property
    def package(self) -> Package:
        table, main = self._table, self._table.get("dependencies", {})
        pythons = specifier(main.get("python"))
        return Package(table.get("name", ""), pythons, table.get("package-mode"), paths_in(main))

    def locked(self) -> Iterator[Locked]:
        for package in self.lock.get("package", []):
            source, marker = package.get("source", {}), package.get("markers", "")
            address = {
                "git": f"git+{source.get('url')}@{source.get('resolved_reference')}",
                "url": source.get("url"),
            }.get(source.get("type"))
            if source.get("type") not in ("directory", "file"):
                marker = marker if isinstance(marker, str) else ""
                yield Locked(normal(package["name"]), package["version"], marker, address or "")

    def sources(self) -> Iterator[Source]:
        main = self._table.get("dependencies", {})
        optional = {name for name, spec in main.items() if files.lookup(spec, "optional")}
        always = {name: main[name] for name in main if name not in {"python", *optional}}
        yield Source("", "", "Poetry's dependencies", self._lines(always), True)
        for name, packages in self._table.get("extras", {}).items():
            lines = self._lines({package: main.get(package, "*") for package in packages})
            yield Source("", name, f"extra {name}", lines, name in FOR_TESTS)
        groups = {
            name: t.get("dependencies", {}) for name, t in self._table.get("group", {}).items()
        }
        groups["dev"] = self._table.get("dev-dependencies", {}) | groups.get("dev", {})
        for name, table in groups.items():
            is_default = name in ("dev", *FOR_TESTS)
            yield Source("", name, f"Poetry's group {name}", self._lines(table), is_default)

    def indexes(self) -> list[str]:
        return [source["url"] for source in self._table.get("source", []) if "url" in source]

    def hash_matches(self) -> bool:
        table, project = self._table, self.manifest.get("project") or {}
        keys = ("requires-python", "dependencies", "optional-dependencies")
        standard = {
            "project": {key: project[key] for key in keys if key in project},
            "dependency-groups": self.manifest.get("dependency-groups"),
        }
        legacy = dict.fromkeys(("dependencies", "source", "extras", "dev-dependencies"))
        own = {key: table[key] for key in (*legacy, "group") if key in table}
        # What goes into the hash has grown twice. A lock of any of those ages may be current.
        ages = [legacy | own] * (not standard["project"]) + [
            {key: standard[key] for key in known if standard[key]} | {"tool": {"poetry": own}}
            for known in (["project"], standard)
        ]
        return files.lookup(self.lock, "metadata", "content-hash") in map(content_hash, ages)

    def lock_checks(self) -> list[list[str]]:
        return [[*start, "poetry", "check", "--lock"] for start in ([], [uv(), "tool", "run"])]

    def says_stale(self, said: str) -> bool:
        return "changed significantly" in said

    @property
    def _table(self) -> dict[str, Any]:
        return self.manifest.get("tool", "poetry") or {}

    def _lines(self, table: dict[str, Any]) -> list[str]:
        lines = []
        for name, given in table.items():
            for spec in given if isinstance(given, list) else [given]:
                spec = spec if isinstance(spec, dict) else {"version": spec}
                line = f"{name}[{','.join(spec['extras'])}]" if spec.get("extras") else name
                if "path" in spec:
                    line = "-e " * bool(spec.get("develop")) + f"./{spec['path']}"
                elif self.has_lock:
                    pass  # It has the version, or the address.
                elif "git" in spec:
                    ref = spec.get("rev") or spec.get("tag") or spec.get("branch")
                    line += f" @ git+{spec['git']}" + (f"@{ref}" if ref else "")
                else:
                    line += f" @ {spec['url']}" if "url" in spec else specifier(spec.get("version"))
                bounds = re.findall(r"([<>=!~]+)([\d.]+)", specifier(spec.get("python")))
                markers = [f"python_version {sign} '{number}'" for sign, number in bounds]
                markers += [f"sys_platform == '{spec['platform']}'"] if "platform" in spec else []
                markers += [f"({spec['markers']})"] if "markers" in spec else []
                lines.append(line + (f" ; {' and '.join(markers)}" if markers else ""))
        return lines


def specifier(constraint: object) -> str:
    """`^1.2` as `>=1.2,<2`. One with alternatives has no standard form, and allows any version."""
    parts = []
    text = constraint if isinstance(constraint, str) and "|" not in constraint else ""
    for sign, version in re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+!-]*)", text):
        numbers = [int(number) for number in re.findall(r"\d+", version)[:3]]
        if sign in ("^", "~"):
            first = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            kept = first if sign == "^" else min(1, len(numbers) - 1)
            limit = ".".join(map(str, [*numbers[:kept], numbers[kept] + 1]))
            parts += [f">={version}", f"<{limit}"]
        else:
            parts.append(("==" if sign in ("", "=") else sign) + version)
    return ",".join(parts)
