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
_UNUSED_STANDARD = [
    "__phello__",
    "_pyrepl",
    "_pydatetime",
    "_pyio",
    "_ast_unparse",
    "antigravity",
    "argparse",
    "bdb",
    "cProfile",
    "cmd",
    "compileall",
    "configparser",
    "dbm",
    "doctest",
    "email",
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
    "pdb",
    "pickletools",
    "plistlib",
    "poplib",
    "profile",
    "pstats",
    "pyclbr",
    "pydoc",
    "sched",
    "shelve",
    "smtplib",
    "socketserver",
    "sqlite3",
    "statistics",
    "symtable",
    "tabnanny",
    "tarfile",
    "this",
    "timeit",
    "tomllib",
    "trace",
    "unittest",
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
    "numpy/fft/*",
    "numpy/testing/*",
    "numpy/_pyinstaller/*",
    "numpy/polynomial/*",
    "numpy/ctypeslib/*",
    "numpy/linalg/lapack_lite.*",
]
_NATIVE_ONLY = (
    "__pycache__",
    "cli",
    "server",
    "api",
    "estimators.py",
    "parallel.py",
    "tensorflow*",
    "to_*.py",
)


def _extract(archive: Path, folder: Path, unused: list[str]) -> None:
    with zipfile.ZipFile(archive) as opened:
        names = [
            n for n in opened.namelist() if not any(fnmatchcase(n, pattern) for pattern in unused)
        ]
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
        unused = [pattern for name in _UNUSED_STANDARD for pattern in (f"{name}.py", f"{name}/*")]
        _extract(PYODIDE / "python_stdlib.zip", folder, unused)
        _extract(wheels.fetch(wheels.NUMPY), folder / "site-packages", _UNUSED_NUMPY)
        run("node", "tooling/bytecode.mjs", folder, quiet=True)
        pack.write_bytes(_pack(folder))
    return folder, pack.read_bytes()


def build(work: Path) -> tuple[dict[str, bytes], Any]:
    """The packs by name, and the catalogue of samples and lessons."""
    library, library_pack = _library()
    folder = work / "app"
    package = folder / "site-packages" / "pycore"
    shutil.copytree(ROOT / "pycore", package, ignore=shutil.ignore_patterns(*_NATIVE_ONLY))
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
        _extract(wheels.fetch(wheel), folder / "site-packages", unused)
        run("node", "tooling/bytecode.mjs", folder, quiet=True)
        pack.write_bytes(_pack(folder))
    return pack.read_bytes()


def lock_file() -> dict[str, Any]:
    """Pyodide's own lists packages that the site lacks."""
    return {"info": json.loads((PYODIDE / "pyodide-lock.json").read_text())["info"], "packages": {}}
