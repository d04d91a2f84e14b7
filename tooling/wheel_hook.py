"""Put the built site and the samples into the wheel."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiteHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from tooling import site

        included = build_data["force_include"]
        included[str(site.build())] = "pycore/site"
        for path in (*Path(self.root, "data").glob("*.csv"), Path(self.root, "data", "README.md")):
            included[str(path)] = f"pycore/data/{path.name}"
