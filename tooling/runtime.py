"""The Python that the page downloads: trimmed, compiled to bytecode and packed.

Compiling ahead is most of what makes the page start faster than stock Pyodide.
"""

import gzip
import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from tooling import wheels
from tooling.shell import CACHE, ROOT, fingerprint, run

PYODIDE = ROOT / "node_modules" / "pyodide"
_STANDARD = PYODIDE / "python_stdlib.zip"
_UNUSED_STANDARD = [
    "__phello__",
    "_pydatetime",
    "_pyio",
    "antigravity",
    "cProfile",
    "compileall",
    "configparser",
    "dbm",
    "filecmp",
    "fileinput",
    "ftplib",
    "getopt",
    "http",
    "imaplib",
    "mailbox",
    "modulefinder",
    "multiprocessing",
    "netrc",
    "optparse",
    "pickletools",
    "plistlib",
    "poplib",
    "profile",
    "pstats",
    "pyclbr",
    "sched",
    "shelve",
    "smtplib",
    "socketserver",
    "sqlite3",
    "symtable",
    "tabnanny",
    "tarfile",
    "tomllib",
    "trace",
    "wave",
    "wsgiref",
    "xml",
    "xmlrpc",
    "zipapp",
    "zoneinfo",
]
_UNUSED_NUMPY = [
    "*/tests/*",
    "*_tests.*",
    "*.pyi",
    "*.pxd",
    "*.h",
    "*.a",
    "*.c",
    "*.pc",
    "*.ini",
    "*.build",
    "*.dist-info/*",
    "*/_examples/*",
    "*/_simd.*",
    "numpy/conftest.py",
    "numpy/f2py/*",
    "numpy/_pyinstaller/*",
    "numpy/ctypeslib/*",
    "numpy/linalg/lapack_lite.*",
]
# What only typed code needs, which goes to the worker that runs it.
_PYCORE_FOR_CODE = [
    "api/*",
    "scripting/*",
    "table/dataframe/*",
    "estimators.py",
    "parallel.py",
    "backends/tensorflow*",
    "export/to_*",
]
_STANDARD_FOR_CODE = [
    "_ast_unparse",
    "_pyrepl",
    "argparse",
    "bdb",
    "cmd",
    "doctest",
    "email",
    "pdb",
    "pydoc",
    "statistics",
    "this",
    "timeit",
    "unittest",
]
_NUMPY_FOR_CODE = [
    *(f"numpy/{name}/*" for name in ("fft", "polynomial", "testing")),
    *(
        f"numpy/random/{name}.*"
        for name in (
            "__init__",
            "_bounded_integers",
            "_generator",
            "_mt19937",
            "_philox",
            "_pickle",
            "_sfc64",
            "mtrand",
        )
    ),
]
# pycore draws from this one generator, and the others are half a megabyte.
_ONE_GENERATOR = "from numpy.random._pcg64 import PCG64\n"
_NATIVE_ONLY = ["cli/*", "server/*"]


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _modules(names: list[str]) -> list[str]:
    return [pattern for name in names for pattern in (f"{name}.py", f"{name}/*")]


def _copy_pycore(folder: Path, wanted: list[str], unused: list[str]) -> None:
    for path in (ROOT / "pycore").rglob("*"):
        name = path.relative_to(ROOT / "pycore").as_posix()
        if path.is_file() and _matches(name, wanted) and not _matches(name, [*unused, "*.pyc"]):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)


def _extract(archive: Path, folder: Path, wanted: list[str], unused: list[str]) -> None:
    with zipfile.ZipFile(archive) as opened:
        names = [n for n in opened.namelist() if _matches(n, wanted) and not _matches(n, unused)]
        opened.extractall(folder, names)


def _files(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _pack(files: dict[str, Path]) -> bytes:
    """gzip of: the index's length, the index (a JSON list of path and size), then each file."""
    index = json.dumps([(name, path.stat().st_size) for name, path in files.items()]).encode()
    whole = b"".join(
        [len(index).to_bytes(4, "little"), index, *map(Path.read_bytes, files.values())]
    )
    kept = CACHE / "packs" / hashlib.sha256(whole).hexdigest()
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        draft = kept.with_suffix(".draft")
        draft.write_bytes(gzip.compress(whole, mtime=0))
        draft.replace(kept)
    return kept.read_bytes()


def _compiled(name: str, extract: Callable[[Path], None]) -> Path:
    """A folder of other people's Python, which changes seldom."""
    tools = (ROOT / "tooling" / file for file in ("runtime.py", "wheels.py", "bytecode.mjs"))
    folder = CACHE / f"{name}-{fingerprint([PYODIDE / 'package.json', *tools])}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        extract(draft)
        run("node", "tooling/bytecode.mjs", draft, quiet=True)
        draft.rename(folder)
    return folder


def _extract_library(folder: Path) -> None:
    _extract(_STANDARD, folder, ["*"], _modules(_UNUSED_STANDARD + _STANDARD_FOR_CODE))
    packages = folder / "site-packages"
    _extract(wheels.fetch(wheels.NUMPY), packages, ["*"], _UNUSED_NUMPY + _NUMPY_FOR_CODE)
    (packages / "numpy" / "random" / "__init__.py").write_text(_ONE_GENERATOR)


def _is_needed_first(path: str, modules: set[str]) -> bool:
    """A file that is no module goes with its package."""
    *packages, file = path.removeprefix("site-packages/").split("/")
    stem = file.partition(".")[0]
    is_module = file.endswith((".pyc", ".so")) and stem != "__init__"
    name = ".".join([*packages, stem] if is_module else packages)
    # Python takes a codec that is absent for one that does not exist, and would not ask for it.
    return name in modules or name in ("sitecustomize", "pycore.data") or "encodings" in packages


def build(work: Path) -> tuple[dict[str, bytes], bytes, Any]:
    """The packs for a first model by name, a pack of the rest, and the first screen's catalogue."""
    library = _compiled("library", _extract_library)
    folder = work / "app"
    package = folder / "site-packages" / "pycore"
    _copy_pycore(package, ["*"], _NATIVE_ONLY + _PYCORE_FOR_CODE)
    shutil.copytree(
        ROOT / "data", package / "data", ignore=shutil.ignore_patterns("*.py", "*.md", "__*")
    )
    # Start-up makes many objects and little garbage. The workbench turns collection on again.
    (package.parent / "sitecustomize.py").write_text("import gc\ngc.disable()\n")
    run("node", "tooling/bytecode.mjs", folder, library, quiet=True)
    started = json.loads((folder / "started.json").read_text())
    (folder / "started.json").unlink()
    packs, modules = {}, set(started["modules"])
    rest: dict[str, Path] = {}
    for name, files in {"library": _files(library), "pycore": _files(folder)}.items():
        first = {path: file for path, file in files.items() if _is_needed_first(path, modules)}
        packs[name] = _pack(first)
        rest |= {path: file for path, file in files.items() if path not in first}
    return packs, _pack(rest), started["catalogue"]


def later_pack(wheel: wheels.Wheel) -> bytes:
    """A library that the page fetches only when a file needs it."""

    def extract(folder: Path) -> None:
        unused = ["*.dist-info/*", "*.pyi", "*.yaml"]
        _extract(wheels.fetch(wheel), folder / "site-packages", ["*"], unused)

    return _pack(_files(_compiled(wheel.name, extract)))


def code_pack(work: Path) -> bytes:
    """As source, which is smaller than bytecode and has the docstrings that `help` shows."""
    folder = work / "code"
    _extract(_STANDARD, folder, _modules(_STANDARD_FOR_CODE), [])
    _extract(wheels.fetch(wheels.NUMPY), folder / "site-packages", _NUMPY_FOR_CODE, _UNUSED_NUMPY)
    _copy_pycore(folder / "site-packages" / "pycore", _PYCORE_FOR_CODE, [])
    return _pack(_files(folder))


def lock_file() -> dict[str, Any]:
    """Pyodide's own lists packages that the site lacks."""
    return {"info": json.loads((PYODIDE / "pyodide-lock.json").read_text())["info"], "packages": {}}
