"""Faults that only starting the project's tools shows."""

import itertools
import json
import subprocess
import threading
from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.checks import pre_commit, tool_run
from uv_gate.clients import CLIENTS
from uv_gate.envs import layers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import launcher
from uv_gate.tools import install, repair
from uv_gate.tools.base import Call, Tool

_SERVER_SECONDS = 60


def installed(checkout: Checkout) -> Iterator[str]:
    for project in map(prepare, checkout.projects):
        project.need_packages()
        for check, tool in install.chosen(project).items():
            if repair.is_damaged(layers.folder(checkout.store, project.home.folder, tool.name)):
                repair.start_afresh(project, tool.name)
            (program, *_), variables = install.command(project, tool, Call(), "doctor")
            with project.run([program, "--version"], **variables) as output:
                if output.code:
                    yield f"{tool.name} does not start. {_remake(project)}\n{output.tail(400)}"
                elif check != pre_commit.NAME:
                    # It raises if the tool starts and then cannot check.
                    tool_run.run(check, project, _a_file_to_check(project, check, tool))


def _a_file_to_check(project: PreparedProject, check: str, tool: Tool) -> list[str]:
    call = install.calls(project, check, tool)[0]
    reached = (path for path in project.python_files() if tool.reaches(project, call, path))
    return [project.local(path) for path in itertools.islice(reached, 1)]


def imports(checkout: Checkout) -> Iterator[str]:
    for project in map(prepare, checkout.projects):
        for package in _packages(project):
            project.need_packages()
            variables = launcher.with_import_path(project, project.variables())
            command = [project.environment.python, "-c", f"import {package}"]
            with project.run(command, **variables) as output:
                if output.code:
                    yield (
                        f"`import {package}` fails in the project's environment. Fix the error "
                        f"below. If the environment is at fault: {_remake(project)}\n"
                        + output.tail(400)
                    )


def _remake(project: PreparedProject) -> str:
    return f"Delete {project.environment.prefix}, and the gate makes it again."


def _packages(project: PreparedProject) -> list[str]:
    """Return the packages in `src/`, and the one that is named like the project."""
    name = str(project.manifest.get("project", "name") or "").lower().replace("-", "_")
    if not project.manifest.is_installable:
        return []
    found = list(project.folder.glob("src/*/__init__.py"))
    if name:
        found.append(project.folder / name / "__init__.py")
    return sorted({f.parent.name for f in found if f.exists() and f.parent.name.isidentifier()})


def language_server(checkout: Checkout) -> Iterator[str]:
    tool = install.chosen(checkout.top).get("types")
    client = next((c for c in CLIENTS if c.server_files and c.is_set_up(checkout.root)), None)
    # The template registers one for the answer alone, not for a checker that `adopt` found.
    text = files.read_text(checkout.root / settings.PATH)
    if not tool or not tool.has_language_server or not client:
        return
    is_answered = f'type_checker = "{tool.name}"' in text.splitlines()
    if not is_answered or not checkout.settings.wants("diagnostics"):
        return
    checker = tool.name
    file, *others = client.server_files_for(checkout.root, checker)
    name = file.relative_to(checkout.root).as_posix()
    server = files.lookup(files.parse_json(name, files.read(file)), checker)
    if not files.lookup(server, "command") or not all(path.exists() for path in others):
        yield (
            f"{name} or the plugin.json beside it is missing, so {client.title} starts no "
            "language server. "
            f"Restore it from git, or run: uvx copier update -d type_checker={checker}"
        )
    elif not _answers(prepare(checkout.top), [server["command"], *server.get("args", [])]):
        yield f"The language server in {name} does not answer. Run its command to see why."


def _answers(project: PreparedProject, command: list[str]) -> bool:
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
