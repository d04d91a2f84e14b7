"""The Python that the page downloads: trimmed, compiled to bytecode and packed.

Compiling ahead is most of what makes the page start faster than stock Pyodide.
"""

import gzip
import json
import shutil
import zipfile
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
_NUMPY_FOR_CODE = ["numpy/fft/*", "numpy/polynomial/*", "numpy/testing/*"]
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


def _pack(folder: Path) -> bytes:
    """gzip of: the index's length, the index (a JSON list of path and size), then each file."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    index = json.dumps(
        [(p.relative_to(folder).as_posix(), p.stat().st_size) for p in files]
    ).encode()
    return gzip.compress(
        len(index).to_bytes(4, "little") + index + b"".join(p.read_bytes() for p in files), mtime=0
    )


def _library() -> tuple[Path, bytes]:
    """The standard library and NumPy, which change seldom."""
    inputs = [
        PYODIDE / "package.json",
        *(ROOT / "tooling" / n for n in ("runtime.py", "wheels.py", "bytecode.mjs")),
    ]
    folder = CACHE / f"library-{fingerprint(inputs)}"
    pack = folder.with_suffix(".pack")
    if not pack.exists():
        shutil.rmtree(folder, ignore_errors=True)
        _extract(_STANDARD, folder, ["*"], _modules(_UNUSED_STANDARD + _STANDARD_FOR_CODE))
        unused = _UNUSED_NUMPY + _NUMPY_FOR_CODE
        _extract(wheels.fetch(wheels.NUMPY), folder / "site-packages", ["*"], unused)
        run("node", "tooling/bytecode.mjs", folder, quiet=True)
        pack.write_bytes(_pack(folder))
    return folder, pack.read_bytes()


def build(work: Path) -> tuple[dict[str, bytes], Any]:
    """The packs by name, and the catalogue of samples and lessons."""
    library, library_pack = _library()
    folder = work / "app"
    package = folder / "site-packages" / "pycore"
    _copy_pycore(package, ["*"], _NATIVE_ONLY + _PYCORE_FOR_CODE)
    shutil.copytree(
        ROOT / "data", package / "data", ignore=shutil.ignore_patterns("*.py", "*.md", "__*")
    )
    # Start-up makes many objects and little garbage. The workbench turns collection on again.
    (package.parent / "sitecustomize.py").write_text("import gc\ngc.disable()\n")
    run("node", "tooling/bytecode.mjs", folder, library, quiet=True)
    catalogue = json.loads((folder / "catalogue.json").read_text())
    (folder / "catalogue.json").unlink()
    return {"library": library_pack, "pycore": _pack(folder)}, catalogue


def later_pack(wheel: wheels.Wheel) -> bytes:
    """A library that the page fetches only when a file needs it."""
    inputs = [PYODIDE / "package.json", Path(__file__), ROOT / "tooling" / "bytecode.mjs"]
    folder = CACHE / f"{wheel.name}-{wheel.sha256[:12]}-{fingerprint(inputs)}"
    pack = folder.with_suffix(".pack")
    if not pack.exists():
        shutil.rmtree(folder, ignore_errors=True)
        unused = ["*.dist-info/*", "*.pyi", "*.yaml"]
        _extract(wheels.fetch(wheel), folder / "site-packages", ["*"], unused)
        run("node", "tooling/bytecode.mjs", folder, quiet=True)
        pack.write_bytes(_pack(folder))
    return pack.read_bytes()


def code_pack(work: Path) -> bytes:
    """As source, which is smaller than bytecode and has the docstrings that `help` shows."""
    folder = work / "code"
    _extract(_STANDARD, folder, _modules(_STANDARD_FOR_CODE), [])
    _extract(wheels.fetch(wheels.NUMPY), folder / "site-packages", _NUMPY_FOR_CODE, _UNUSED_NUMPY)
    _copy_pycore(folder / "site-packages" / "pycore", _PYCORE_FOR_CODE, [])
    return _pack(folder)


def lock_file() -> dict[str, Any]:
    """Pyodide's own lists packages that the site lacks."""
    return {"info": json.loads((PYODIDE / "pyodide-lock.json").read_text())["info"], "packages": {}}
