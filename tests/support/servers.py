"""Servers on loopback that were there before the tests of a gated project ran."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import programs

NOBODY = 65534


class Listener:
    def __enter__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port, self.calls = self.socket.getsockname()[1], 0
        threading.Thread(target=self._count, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def _count(self):
        with suppress(OSError):
            while True:
                with self.socket.accept()[0] as client:
                    self.calls += 1
                    client.sendall(b"ok")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs_folder, folder):
        self.programs, self.folder, self.port = programs_folder, folder, free_port()
        self.address = f"postgresql://shop@127.0.0.1:{self.port}/postgres"

    def run(self, program, *arguments):
        """PostgreSQL refuses to run as root."""
        user = {"user": NOBODY, "group": NOBODY} if os.getuid() == 0 else {}
        command = [self.programs / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False, **user
        )
        assert not done.returncode, done.stdout + done.stderr
        return done.stdout.strip()

    def ask(self, statement):
        return self.run("psql", self.address, "-Atc", statement)


@contextmanager
def postgres_in_a_temporary_folder():
    if os.name == "nt":
        programs.unavailable("the tests start PostgreSQL only on Linux and macOS")
    home = programs.program("initdb").resolve().parents[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if os.getuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
            if home.is_relative_to(Path.home()):  # No other user can read there.
                home = shutil.copytree(home, folder / "programs", symlinks=True)
        server = Postgres(home / "bin", folder)
        plain = ("--no-sync", "--no-locale", "--encoding=UTF8")
        server.run("initdb", "-D", "data", "-U", "shop", "-A", "trust", *plain)
        options = f"-p {server.port} -h 127.0.0.1 -k {folder} -F"
        server.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")
        try:
            yield server
        finally:
            server.run("pg_ctl", "-D", "data", "-m", "immediate", "stop")
