"""Build the static site. Every asset's name holds its hash, so versions can never mix."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from tooling import runtime, wheels
from tooling.environment import node_packages
from tooling.kernel import kernel
from tooling.licences import notices
from tooling.shell import CACHE, ROOT, fingerprint, run, say

DIST = ROOT / "dist"
EXERCISES = ROOT / "exercises"  # a teacher's own projects
MODULES = ROOT / "node_modules"
_SOURCES = ("pycore/**/*", "web/**/*", "data/*", "tooling/*", "package-lock.json", "LICENSE")

# Chrome then compiles the script on another thread, and not function by function on the page's.
_COMPILE_EAGERLY = b"//# allFunctionsCalledOnLoad\n"


def _sources() -> list[Path]:
    paths = (path for pattern in _SOURCES for path in ROOT.glob(pattern))
    return [
        path for path in (*paths, *EXERCISES.rglob("*")) if path.is_file() and path.suffix != ".pyc"
    ]


def build() -> Path:
    node_packages()
    version, stamp = fingerprint(_sources()), DIST / "version.txt"
    if not stamp.exists() or stamp.read_text() != version:
        say("Building the site")
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            site = _Site(Path(work))
            site.write(version)
            shutil.rmtree(DIST, ignore_errors=True)
            shutil.move(site.folder, DIST)
    return DIST


class _Site:
    def __init__(self, work: Path) -> None:
        self._work, self.folder = work, work / "site"
        self._assets: list[str] = []

    def _put(self, address: str, content: bytes) -> str:
        path = self.folder / address
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self._assets.append(address)
        return address

    def _asset(self, name: str, content: bytes) -> str:
        stem, _, suffix = name.rpartition(".")
        return self._put(
            f"assets/{stem}-{hashlib.sha256(content).hexdigest()[:12]}.{suffix}", content
        )

    def _folder(self, name: str, paths: list[Path]) -> str:
        """For files whose own names must stay as they are."""
        address = f"assets/{name}-{fingerprint(paths)}/"
        for path in paths:
            self._put(address + path.name, path.read_bytes())
        return address

    def _bundle(self, entry: str, constants: dict[str, object]) -> bytes:
        out, defined = self._work / "bundle", self._work / "constants.json"
        defined.write_text(json.dumps(constants), encoding="utf-8")
        run("node", "tooling/bundle.mjs", f"web/{entry}", out, defined, quiet=True)
        return out.read_bytes()

    def write(self, version: str) -> None:
        packs, rest, catalogue = runtime.build(self._work)
        pyodide = [MODULES / "pyodide" / name for name in ("pyodide.asm.mjs", "pyodide.asm.wasm")]
        later = {
            wheel.name: self._asset(f"{wheel.name}.pack", runtime.later_pack(wheel))
            for wheel in (wheels.CALAMINE, wheels.CHARDET)
        }
        later["pycore.lessons"] = self._asset("rest.pack", rest)
        later["pycore.scripting"] = self._asset("code.pack", runtime.code_pack(self._work))
        folder = self._folder("pyodide", pyodide)
        python = {
            "pyodide": folder,
            "later": later,
            "lock": runtime.lock_file(),
            "kernel": kernel(),
        }
        worker = self._bundle("src/engine/worker.ts", {"PYTHON": python})
        plotly = MODULES / "plotly.js-cartesian-dist-min" / "plotly-cartesian.min.js"
        addresses = {
            "worker": self._asset("worker.js", worker),
            "plotly": self._asset("plotly.js", _COMPILE_EAGERLY + plotly.read_bytes()),
            "editor": self._asset("editor.js", self._bundle("src/editor/editor.ts", {})),
            "wasm": folder + pyodide[1].name,
            "packs": [self._asset(f"{name}.pack", content) for name, content in packs.items()],
            "bytes": pyodide[1].stat().st_size + sum(map(len, packs.values())),
        }
        parts = {
            "SCRIPT": self._asset(
                "app.js",
                self._bundle("src/main.tsx", {"ASSETS": addresses, "CATALOGUE": catalogue}),
            ),
            "STYLE": self._asset("app.css", self._bundle("style/index.css", {})),
            "ICON": self._asset("icon.svg", (ROOT / "web" / "icon.svg").read_bytes()),
        }
        page = (ROOT / "web" / "index.html").read_text(encoding="utf-8")
        for mark, address in parts.items():
            page = page.replace(f"@@{mark}@@", address)
        self._put("licences.txt", notices().encode())
        offline = {"version": version, "files": list(self._assets), "page": page}
        self._put("service-worker.js", self._bundle("src/service-worker.ts", {"OFFLINE": offline}))
        self._put("index.html", page.encode())
        self._put("version.txt", version.encode())
        self._put(".nojekyll", b"")
        if EXERCISES.is_dir():
            shutil.copytree(EXERCISES, self.folder / EXERCISES.name)
