"""The workbench as the Pyodide worker calls it."""

from pathlib import Path

from pycore.workbench.exchange import Workbench

_workbench = Workbench()


def exchange(text: str, path: str) -> str:
    """`path` is where the worker has mounted the request's file, if it has one."""
    return _workbench.exchange(text, Path(path).open("rb", buffering=1 << 16) if path else None)
