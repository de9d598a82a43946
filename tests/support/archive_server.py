"""A web server on the loopback interface, and the data sets pointed at it."""

import io
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from nmfexplorer.cli.commands import datasets as command
from nmfexplorer.collection import datasets


@contextmanager
def serving(monkeypatch, name, files, cut_short=()):
    """Data set `name` becomes those of its archives that are in `files` (name → bytes or None).

    Yields the list of the files requested.
    """
    requested = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            file = self.path.lstrip("/")
            requested.append(file)
            if files.get(file) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(files[file]) + (file in cut_short))
            self.end_headers()
            return self.wfile.write(files[file])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        real = datasets.dataset_named(name)
        local = replace(
            real,
            address=f"http://127.0.0.1:{server.server_port}",
            archives=tuple(archive for archive in real.archives if archive.file in files),
        )
        for module in (datasets, command):
            monkeypatch.setattr(module, "known_datasets", lambda: (local,))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield requested
        finally:
            server.shutdown()
            thread.join()


def tar(members, mode="w"):
    """`members` maps each path to its bytes, or to the target of a link."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for path, content in members.items():
            info = tarfile.TarInfo(path)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                archive.addfile(info)
            else:
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))
    return stream.getvalue()
