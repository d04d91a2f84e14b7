"""From a table to a model that you can trust. docs/python.md describes this surface."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pycore.api.comparing import Comparison, compare
    from pycore.api.functions import (
        explore,
        find_model,
        frame,
        inspect,
        load,
        read_table,
        shape,
        train,
    )
    from pycore.api.model import Model
    from pycore.api.plotting import plot
    from pycore.api.project import Project, open_project
    from pycore.errors import (
        DivergedError,
        LimitError,
        MissingExtraError,
        ModelFileError,
        PycoreError,
        SettingsError,
        TableError,
    )
    from pycore.estimators import Classifier, Regressor
    from pycore.release import VERSION as __version__  # noqa: N811
    from pycore.table.columns import Table

# Each name is imported when it is first used, so that `import pycore` costs nothing.
_HOMES = {
    "api.comparing": ("Comparison", "compare"),
    "api.functions": (
        "explore",
        "find_model",
        "frame",
        "inspect",
        "load",
        "read_table",
        "shape",
        "train",
    ),
    "api.model": ("Model",),
    "api.plotting": ("plot",),
    "api.project": ("Project", "open_project"),
    "estimators": ("Classifier", "Regressor"),
    "table.columns": ("Table",),
}
__all__ = [
    "Classifier",
    "Comparison",
    "DivergedError",
    "LimitError",
    "MissingExtraError",
    "Model",
    "ModelFileError",
    "Project",
    "PycoreError",
    "Regressor",
    "SettingsError",
    "Table",
    "TableError",
    "__version__",
    "compare",
    "explore",
    "find_model",
    "frame",
    "inspect",
    "load",
    "open_project",
    "plot",
    "read_table",
    "shape",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'pycore' has no attribute '{name}'")
    if name == "__version__":
        return importlib.import_module("pycore.release").VERSION
    home = next((module for module, names in _HOMES.items() if name in names), "errors")
    return getattr(importlib.import_module(f"pycore.{home}"), name)


def __dir__() -> list[str]:
    return __all__
