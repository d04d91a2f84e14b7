"""Stock Firefox and WebKitGTK, which Playwright cannot drive. Both obey WebDriver's commands:
WebKit over HTTP, and Firefox over Marionette, its own framing of them, which needs no geckodriver.
"""

import http.client
import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

SECONDS = 90
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_ROUTES = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "FindElement": "element",
    "ElementClick": "element/{id}/click",
    "ElementSendKeys": "element/{id}/value",
    "SetWindowRect": "window/rect",
}


class RefusedError(Exception):
    pass


def eventually(attempt, describe=lambda: ""):
    """What `attempt` gives, once that is true."""
    deadline, refusal = time.monotonic() + SECONDS, ""
    while time.monotonic() < deadline:
        try:
            if found := attempt():
                return found
        except (RefusedError, OSError) as error:
            refusal = error
        time.sleep(0.05)
    raise TimeoutError(f"{refusal} {describe()}")


class Window:
    def __init__(self, command):
        self._command = command
        command("SetWindowRect", width=1280, height=900)

    def visit(self, url):
        self._command("Navigate", url=url)

    def value(self, expression):
        return self._command("ExecuteScript", script=f"return {expression}", args=[])

    def until(self, expression):
        return eventually(lambda: self.value(expression), lambda: f"{expression}\n{self.text}")

    @property
    def text(self):
        return self.value("document.body.innerText")

    def _act(self, xpath, command, **details):
        def attempt():
            element = self._command("FindElement", using="xpath", value=xpath)[_ELEMENT]
            self._command(command, id=element, **details)
            return True

        eventually(attempt, lambda: f"{xpath}\n{self.text}")

    def click(self, xpath):
        self._act(xpath, "ElementClick")

    def type(self, xpath, keys):
        self._act(xpath, "ElementSendKeys", text=keys)


@contextmanager
def _running(*command, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def firefox(program, folder):
    # With no names to look up, it cannot call home.
    preferences = {"marionette.port": 0, "network.dns.disabled": True}
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (folder / "user.js").write_text("".join(lines))
    with _running(program, "--headless", "--marionette", "--no-remote", "--profile", folder):
        port = int(eventually((folder / "MarionetteActivePort").read_text))
        with socket.create_connection(("127.0.0.1", port), SECONDS) as link:
            replies = link.makefile("rb")

            def receive():
                length = b""
                while (digit := replies.read(1)).isdigit():
                    length += digit
                return json.loads(replies.read(int(length)))

            def command(name, **details):
                message = json.dumps([0, 1, f"WebDriver:{name}", details]).encode()
                link.sendall(b"%d:%s" % (len(message), message))
                *_, error, result = receive()
                if error:
                    raise RefusedError(error["message"])
                return (result or {}).get("value")

            with replies:
                receive()  # its greeting
                command("NewSession")
                yield Window(command)


def _request(port, method, path, body=None):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=SECONDS)
    try:
        link.request(method, path, None if body is None else json.dumps(body))
        response = link.getresponse()
        value = json.load(response)["value"]
    finally:
        link.close()
    if response.status != 200:
        raise RefusedError(f"{value['error']} {value['message']}")
    return value


@contextmanager
def webkit(program, folder):
    """It has no headless mode, and so gets a virtual screen."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ExitStack() as stack:
        xvfb = ("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp")
        screen = stack.enter_context(_running(*xvfb, stdout=subprocess.PIPE, text=True))
        own = {"DISPLAY": f":{screen.stdout.readline().strip()}", "GDK_BACKEND": "x11"}
        own |= {"HOME": str(folder), "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        stack.enter_context(_running(program, f"--port={port}", env=os.environ | own))
        eventually(lambda: _request(port, "GET", "/status"))
        session = (
            f"/session/{_request(port, 'POST', '/session', {'capabilities': {}})['sessionId']}"
        )
        stack.callback(_request, port, "DELETE", session)

        def command(name, **details):
            return _request(port, "POST", f"{session}/{_ROUTES[name].format(**details)}", details)

        yield Window(command)
