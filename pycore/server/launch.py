"""Start the server on the loopback address."""

import contextlib
import mimetypes
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path

import uvicorn

from pycore.backends import default_backend
from pycore.errors import PycoreError
from pycore.server.app import create_app

LOOPBACK, USUAL_PORT = "127.0.0.1", 8000


def find_site() -> Path:
    """A wheel carries the site inside the package; a clone builds it beside it."""
    package = Path(__file__).parent.parent
    for folder in (package / "site", package.parent / "dist"):
        if (folder / "index.html").is_file():
            return folder
    raise PycoreError("The site has not been built. In the clone, run: python3 build.py site")


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((LOOPBACK, 0))
        raise PycoreError(
            f"Port {port} cannot be used: {error.strerror}. Choose another (--port)."
        ) from None


def launch(*, native: bool, port: int | None, announce: Callable[[str], None]) -> None:
    site, listener = find_site(), _listen(port)
    # Small replies would otherwise wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24) if native else None
    for suffix, kind in (
        (".js", "text/javascript"),
        (".mjs", "text/javascript"),
        (".wasm", "application/wasm"),
    ):
        mimetypes.add_type(kind, suffix)  # the system's own table may say otherwise
    if native and default_backend() == "tensorflow":
        from pycore.backends.tensorflow_import import import_tensorflow

        threading.Thread(target=import_tensorflow, daemon=True).start()
    announce(f"Pycore Lab is at http://{LOOPBACK}:{port}/{f'?token={token}' if token else ''}")
    config = uvicorn.Config(
        create_app(site, port, token), log_level="warning", lifespan="off", ws="none"
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
