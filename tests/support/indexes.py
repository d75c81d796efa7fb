"""A private index. Its `six` has the name and the version of a public package."""

import base64
import hashlib
import importlib.metadata
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD = "clerk", "open-sesame"
VERSION = "1.16.0"
PRIVATE = "private"
"""What `six.__version__` says in this one."""


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] == f"Basic {login}":
            return super().send_head()
        self.send_response(self.server.refusal)
        self.send_header("WWW-Authenticate", 'Basic realm="index"')
        self.send_header("Content-Length", "0")
        self.end_headers()
        return None

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


class Index:
    """A folder, and a server on loopback that asks for a login."""

    def __init__(self, folder):
        self.folder = folder
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.server.refusal = 401
        self.url = f"http://127.0.0.1:{self.server.server_port}/"
        self.hash = self.publish_six()

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def url_with(self, password=PASSWORD):
        return self.url.replace("//", f"//{USER}:{password}@")

    def publish_six(self):
        """Returns the wheel's hash."""
        info = f"six-{VERSION}.dist-info"
        members = {
            "six.py": f'__version__ = "{PRIVATE}"\n',
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: six\nVersion: {VERSION}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        return self._publish("six", VERSION, members)

    def mirror_pytest(self):
        """For a project that has no other index. The wheels are packed from our own environment."""
        for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
            found = importlib.metadata.distribution(name)
            members = {
                str(file): file.read_binary()
                for file in found.files
                if file.parts[0] != ".." and file.suffix != ".pyc"
                if file.name not in ("RECORD", "INSTALLER", "REQUESTED")
            }
            self._publish(name, found.version, members)

    def _publish(self, name, version, members):
        wheel = self.folder / name / f"{name}-{version}-py3-none-any.whl"
        wheel.parent.mkdir(parents=True, exist_ok=True)
        record = f"{name}-{version}.dist-info/RECORD"
        listed = "".join(f"{path},,\n" for path in (*members, record))
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, content in (members | {record: listed}).items():
                archive.writestr(zipfile.ZipInfo(path), content)  # With no date, so one hash.
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        link = f'<a href="{wheel.name}#sha256={digest}">{wheel.name}</a>'
        (wheel.parent / "index.html").write_text(f"<!DOCTYPE html>\n{link}")
        return digest
