"""Faults that only starting the project's tools shows."""

import json
import subprocess
import threading
from collections.abc import Iterator

from gate.checks.types import CHECKERS
from gate.clients import settings_files
from gate.workspace import files
from gate.workspace.environment import PINNED
from gate.workspace.projects import Checkout, Project

_SERVER_SECONDS = 60


def installed(checkout: Checkout) -> Iterator[str]:
    for home in dict.fromkeys(project.home for project in checkout.projects(checkout.tree())):
        for tool in home.tools:
            environment = home.environment
            if tool in PINNED:
                command = [*environment.tool(tool), "--version"]
            else:
                command = [*environment.python_with(tool), "-c", f"import {tool}"]
            with home.run(command) as output:
                if output.code:
                    remedy = home.command_line(
                        "uv", "sync", "--inexact", "--reinstall-package", tool
                    )
                    yield f"{tool} does not start. Run: {remedy}\n{output.tail(400)}"


def imports(checkout: Checkout) -> Iterator[str]:
    for project in checkout.projects(checkout.tree()):
        for package in _packages(project):
            with project.run([project.environment.python, "-c", f"import {package}"]) as output:
                if output.code:
                    remedy = project.command_line("uv", "sync", "--inexact")
                    yield (
                        f"`import {package}` fails in the project's environment. Fix the error "
                        f"below, or run: {remedy}\n{output.tail(400)}"
                    )


def _packages(project: Project) -> list[str]:
    """What lies in `src/`, or else the package that is named like the project."""
    name = str(project.manifest.get("project", "name") or "").lower().replace("-", "_")
    found = [*project.folder.glob("src/*/__init__.py"), project.folder / name / "__init__.py"]
    if not project.manifest.is_installable or not (name or found[:-1]):
        return []
    return sorted({f.parent.name for f in found if f.exists() and f.parent.name.isidentifier()})


def language_server(checkout: Checkout) -> Iterator[str]:
    checker = checkout.settings.type_checker
    has_claude = (checkout.root / ".agents/upstream/claude-settings.json").exists()
    wanted = checker in CHECKERS.keys() - {"mypy"} and checkout.settings.wants("diagnostics")
    if not has_claude or not wanted:
        return
    file = settings_files.language_server(checkout.root, checker)
    name = file.relative_to(checkout.root).as_posix()
    server = files.lookup(files.parse_json(name, files.read(file)), checker)
    if (
        not files.lookup(server, "command")
        or not (file.parent / ".claude-plugin/plugin.json").exists()
    ):
        yield (
            f"{name} or the plugin.json beside it is missing, so Claude Code starts no language "
            f"server. Restore it from git, or run: uvx copier update -d type_checker={checker}"
        )
    elif not _answers(checkout.top, [server["command"], *server.get("args", [])]):
        yield f"The language server in {name} does not answer. Run its command to see why."


def _answers(project: Project, command: list[str]) -> bool:
    """A server leaves at the end of its input, so this one needs a pipe that stays open."""
    params: dict[str, object] = {"processId": None, "rootUri": None, "capabilities": {}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    # These keep the server's `uv run` from writing a lock or a .venv into the project.
    env = project.environment.variables() | {"UV_NO_SYNC": "1"}
    env["UV_PROJECT_ENVIRONMENT"] = str(project.environment.prefix)
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=project.folder, env=env, stdin=pipe, stdout=pipe, stderr=quiet, bufsize=0
    ) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(_SERVER_SECONDS, server.terminate)
        watchdog.start()
        try:
            server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
            return server.stdout.readline().startswith(b"Content-")
        except OSError:
            return False
        finally:
            watchdog.cancel()
            server.terminate()
