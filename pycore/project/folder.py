"""The project's tables as files, for code to read by name as it would natively."""

import re
from pathlib import PurePosixPath

from pycore.project.kept import KeptTable
from pycore.project.project import Project


def _without_number(name: str) -> str:
    """A later file of the same name is numbered, as in 'visits (2).csv'."""
    path = PurePosixPath(name)
    return re.sub(r" \(\d+\)$", "", path.stem) + path.suffix


def files_of(project: Project) -> dict[str, KeptTable]:
    """Code that names a file which has since been opened anew must not get the stale one."""
    files: dict[str, KeptTable] = {}
    reopened = {
        _without_number(t.name) for t in project.tables if _without_number(t.name) != t.name
    }
    for kept in project.tables:
        is_plain_name = (
            kept.name not in ("", "-", "..") and PurePosixPath(kept.name).name == kept.name
        )
        is_stale = kept.name in reopened and kept is not project.open
        if is_plain_name and not (is_stale or kept.copy or kept.is_bundled):
            files.setdefault(kept.name, kept)
    return files
