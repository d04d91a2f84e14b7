"""Run the commands of a build."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(*command: str | Path, quiet: bool = False) -> None:
    """Run a command, and end the build if it fails. A quiet one speaks only then."""
    program = shutil.which(str(command[0]))
    if program is None:
        sys.exit(f"'{command[0]}' is not installed. Pycore Lab needs Python 3.11+ and Node 20+.")
    done = subprocess.run([program, *command[1:]], cwd=ROOT, capture_output=quiet, check=False)
    if done.returncode:
        if quiet:
            say((done.stdout + done.stderr).decode(errors="replace"))
        sys.exit(f"Failed: {' '.join(map(str, command))}")


def fingerprint(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:12]
