"""The pinned wheels that the site ships."""

import hashlib
import sys
from pathlib import Path
from typing import NamedTuple

from tooling.shell import CACHE, run, say

PYODIDE_PLATFORM = ("--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32")


class Wheel(NamedTuple):
    name: str
    version: str
    sha256: str


NUMPY = Wheel("numpy", "2.6.0", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc")
CHARDET = Wheel(
    "chardet", "7.8.0", "e3cb7e2dd1522269dc1ac66be97f7c15275d302d08038e43d1cf605fbc63bd11"
)
CALAMINE = Wheel(
    "python_calamine", "0.12.0", "5ecb19e9637f41008c670023bf54615478f03dc78a356f096ed91fca21ddb603"
)


def fetch(wheel: Wheel) -> Path:
    """Download a wheel once, and check it against its hash every time."""
    folder, pattern = CACHE / "wheels", f"{wheel.name}-{wheel.version}-*.whl"
    if not any(folder.glob(pattern)):
        say(f"Downloading {wheel.name} {wheel.version}")
        options = ("--no-deps", "--only-binary=:all:", *PYODIDE_PLATFORM, "--dest", folder)
        run(
            sys.executable,
            "-m",
            "pip",
            "download",
            *options,
            f"{wheel.name}=={wheel.version}",
            quiet=True,
        )
    path = next(folder.glob(pattern))
    if hashlib.sha256(path.read_bytes()).hexdigest() != wheel.sha256:
        path.unlink()
        sys.exit(f"{path.name} did not match its pinned hash, and was removed. Try again.")
    return path
