"""The site's files, and the workbench over HTTP. docs/native.md says what guards it."""

import secrets
import tempfile
import threading
from collections import OrderedDict
from pathlib import Path
from typing import BinaryIO, cast

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pycore import limits
from pycore.backends import default_backend
from pycore.errors import LimitError
from pycore.parallel import ParallelPool
from pycore.workbench.exchange import Workbench

MOST_TABS = 32
_UPLOAD_IN_MEMORY = 256_000_000


class _Guard:
    """Only this computer's own address, and only this page: no other site, nor a rebound name."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_hashed = scope["path"].startswith("/assets/") and message["status"] == 200
                headers = MutableHeaders(scope=message)
                headers["Cache-Control"] = (
                    "max-age=31536000, immutable" if is_hashed else "no-cache"
                )
                headers["X-Frame-Options"], headers["X-Content-Type-Options"] = "DENY", "nosniff"
            await send(message)

        headers = Headers(scope=scope)
        host = headers.get("host")
        is_ours = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        app = (
            self._app
            if is_ours
            else PlainTextResponse("This server answers its own page only.", 403)
        )
        await app(scope, receive, send_with_headers)


class _Tab:
    def __init__(self) -> None:
        self._workbench, self._lock = Workbench(ParallelPool), threading.Lock()
        self.upload: BinaryIO | None = None

    def exchange(self, text: str) -> str:
        with self._lock:
            upload, self.upload = self.upload, None
            return self._workbench.exchange(text, upload)


class _Engine:
    """A workbench for each tab. A table arrives as bytes, never as a path."""

    def __init__(self, token: str) -> None:
        self._authorization = f"Bearer {token}".encode()
        self._tabs: OrderedDict[str, _Tab] = OrderedDict()

    async def answer(self, request: Request) -> Response:
        if not secrets.compare_digest(
            request.headers.get("authorization", "").encode(), self._authorization
        ):
            return PlainTextResponse(
                "The token is wrong. Open the address that `pycore serve --native` printed.", 403
            )
        name, action = request.path_params["tab"], request.path_params["action"]
        if action == "open":
            self._tabs[name] = _Tab()
            if len(self._tabs) > MOST_TABS:
                self._tabs.popitem(last=False)
            has_tensorflow = default_backend() == "tensorflow"
            return PlainTextResponse(f"native, with {'TensorFlow' if has_tensorflow else 'NumPy'}")
        if name not in self._tabs:
            return PlainTextResponse("The native engine no longer has this tab's work.", 410)
        self._tabs.move_to_end(name)
        try:
            return await self._act(name, action, request)
        except LimitError as error:
            return PlainTextResponse(str(error), 200 if action == "size" else 413)
        except (ValueError, KeyError, TypeError):
            return PlainTextResponse("That is not a request of the page.", 400)

    async def _act(self, name: str, action: str, request: Request) -> Response:
        tab = self._tabs[name]
        if action == "exchange":
            reply = await run_in_threadpool(tab.exchange, (await request.body()).decode())
            return Response(reply, media_type="application/json")
        if action == "size":
            limits.FILE_BYTES.check(int(await request.body()), "The file has")
        elif action == "file":
            # Past this size it spills to a file that has no name, and goes with the request.
            upload = tempfile.SpooledTemporaryFile(_UPLOAD_IN_MEMORY)  # noqa: SIM115
            async for chunk in request.stream():
                upload.write(chunk)
                limits.FILE_BYTES.check(upload.tell(), "The file has at least")
            upload.seek(0)
            tab.upload = cast(BinaryIO, upload)
        elif action == "close":
            del self._tabs[name]
        else:
            raise KeyError(action)
        return Response()


def create_app(site: Path, port: int, token: str | None) -> Starlette:
    routes: list[BaseRoute] = [Mount("/", StaticFiles(directory=site, html=True))]
    if token:
        routes.insert(0, Route("/engine/{tab}/{action}", _Engine(token).answer, methods=["POST"]))
    return Starlette(routes=routes, middleware=[Middleware(_Guard, port=port)])
