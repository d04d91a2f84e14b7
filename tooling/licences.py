"""The licence notices of everything that the site ships."""

import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from tooling import wheels
from tooling.shell import ROOT


def _npm_packages() -> list[str]:
    """The page's dependencies and theirs, but for Pyodide, which has its notices here."""
    locked = json.loads((ROOT / "package-lock.json").read_text(encoding="utf-8"))["packages"]
    names = [name for name in locked[""]["dependencies"] if name != "pyodide"]
    for name in names:
        names += [
            n for n in locked[f"node_modules/{name}"].get("dependencies", ()) if n not in names
        ]
    return sorted(names)


def _sections() -> Iterator[tuple[str, str]]:
    yield "Pycore Lab", (ROOT / "LICENSE").read_text(encoding="utf-8")
    yield "The sample tables", (ROOT / "data" / "README.md").read_text(encoding="utf-8")
    # Pyodide's npm package carries no licence files, so these are kept here.
    for path in sorted((ROOT / "tooling" / "notices").iterdir()):
        yield path.stem.replace("_", " "), path.read_text(encoding="utf-8")
    for name in _npm_packages():
        folder = ROOT / "node_modules" / name
        version = json.loads((folder / "package.json").read_text(encoding="utf-8"))["version"]
        yield f"{name} {version}", (folder / "LICENSE").read_text(encoding="utf-8")
    for wheel in (wheels.NUMPY, wheels.CHARDET, wheels.CALAMINE):
        with zipfile.ZipFile(wheels.fetch(wheel)) as archive:
            for name in archive.namelist():
                title = f"{wheel.name} {wheel.version}: {name.partition('/')[2]}"
                if re.search(r"dist-info/licenses/.*[^/]$", name):
                    yield title, archive.read(name).decode()
                elif name.endswith(".cyclonedx.json"):
                    yield (
                        title,
                        "\n".join(map(_component, json.loads(archive.read(name))["components"])),
                    )


def _component(component: dict[str, Any]) -> str:
    licences = " ".join(entry.get("expression", "") for entry in component.get("licenses", ()))
    return (
        f"{component['name']} {component['version']}, {licences}. {component.get('author', '')}"
    ).strip()


def notices() -> str:
    return (
        "\n\n".join(
            f"{'=' * 80}\n{title}\n{'=' * 80}\n\n{text.strip()}" for title, text in _sections()
        )
        + "\n"
    )
