"""The virtual environment, the npm packages and the browsers, each set up once."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tooling.shell import ROOT, fingerprint, run, say

VENV = ROOT / ".venv"
_BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


class OtherBrowser(NamedTuple):
    programs: tuple[str, ...]  # any one of which will do
    packages: tuple[str, ...]  # Debian's
    helpers: tuple[str, ...] = ()


OTHER_BROWSERS = {
    "firefox": OtherBrowser(
        ("firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox"),
        ("firefox-esr",),
    ),
    "webkit": OtherBrowser(("WebKitWebDriver",), ("webkit2gtk-driver", "xvfb"), ("Xvfb",)),
}


def _once(stamp: Path, inputs: list[Path], install: Callable[[], None]) -> None:
    wanted = fingerprint(inputs)
    if not stamp.exists() or stamp.read_text() != wanted:
        install()
        stamp.write_text(wanted)


def python(extra: str = "") -> Path:
    """The environment's Python, with pycore and this extra installed."""
    path = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not path.exists():
        run(sys.executable, "-m", "venv", VENV)
    pins = ROOT / "tooling" / "constraints.txt"

    def install() -> None:
        say(f"Installing Python packages{' for ' + extra if extra else ''} into .venv (once)")
        run(
            path,
            "-m",
            "pip",
            "install",
            "-c",
            pins,
            "-e",
            f".[{extra}]" if extra else ".",
            quiet=True,
        )

    _once(VENV / f"installed-{extra}", [ROOT / "pyproject.toml", pins], install)
    return path


def node_packages(folder: Path = ROOT) -> None:
    def install() -> None:
        say("Installing npm packages (once)")
        run("npm", "ci", "--ignore-scripts", "--include=dev", "--prefix", folder, quiet=True)

    _once(folder / "node_modules" / ".installed", [folder / "package-lock.json"], install)


def installed_browser() -> str | None:
    names = filter(None, (os.environ.get("PYCORE_BROWSER"), *_BROWSERS))
    return next(filter(None, map(shutil.which, names)), None)


def _install_from_debian(*packages: str) -> None:
    """Only as root, as on a machine made for the tests."""
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return
    say(f"Installing {', '.join(packages)}")
    for step in (["update"], ["install", "--yes", "--no-install-recommends", *packages]):
        subprocess.run(
            ["apt-get", "-qq", *step],
            check=False,
            stdout=subprocess.DEVNULL,
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )


def other_browser(name: str) -> str | None:
    programs, _, helpers = OTHER_BROWSERS[name]
    if not all(map(shutil.which, helpers)):
        return None
    return next(filter(None, map(shutil.which, programs)), None)


def other_browsers() -> None:
    """The tests of any that cannot be had are skipped."""
    for name, wanted in OTHER_BROWSERS.items():
        if not other_browser(name):
            _install_from_debian(*wanted.packages)


def browser(python_path: Path) -> None:
    """Make sure of a Chromium: the one installed, else Debian's, else Playwright's own."""
    if not installed_browser():
        _install_from_debian("chromium")
    if installed_browser():
        return
    say("Installing Chromium")
    if subprocess.run(
        [python_path, "-m", "playwright", "install", "chromium"], check=False
    ).returncode:
        command = (
            "brew install --cask google-chrome"
            if sys.platform == "darwin"
            else "sudo apt-get install chromium"
        )
        sys.exit(f"The tests need Chromium or Chrome. Run: {command}")


def become(*command: str | Path) -> None:
    """Hand over to a command, so that whatever stops this process stops it."""
    if os.name == "nt":
        run(*command)
    else:
        os.execv(command[0], command)
