"""Serve the viewer for one video on this machine's loopback address."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

import uvicorn

from c2f.errors import InputError
from c2f.runs.computing import worker_count
from c2f.viewer.export_choices import Backgrounds
from c2f.viewer.exporting import Exports
from c2f.viewer.guard import Guard
from c2f.viewer.routes import create_app
from c2f.viewer.session import Session

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Viewer:
    url: str
    """The page's address, with its secret token."""
    session: Session


@contextmanager
def serving(
    video: Path,
    *,
    out: Path | None = None,
    cache: Path | None = None,
    workers: int | None = None,
    workflow: str | None = None,
    port: int = 0,
) -> Iterator[Viewer]:
    """Serve in the background until the block ends. Port 0 is any that is free."""
    threads, token = worker_count(workers), secrets.token_urlsafe(24)
    with (
        _listen(port) as listener,
        closing(Session(video, out, cache, threads, workflow)) as session,
        closing(Backgrounds(session.job.folder)) as backgrounds,
        closing(Exports(session, backgrounds)) as exports,
    ):
        app = Guard(create_app(session, backgrounds, exports), token)
        config = uvicorn.Config(
            app, lifespan="off", ws="none", log_config=None, log_level="critical"
        )
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],), name="c2f-viewer", daemon=True)
        thread.start()
        try:
            yield Viewer(f"http://{HOST}:{listener.getsockname()[1]}/{token}/", session)
        finally:
            session.closing.set()
            server.should_exit = server.force_exit = True
            thread.join()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Port {port} is taken or not allowed. Choose another --port.") from error
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
