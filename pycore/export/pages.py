"""What the HTML files that pycore writes have in common."""

import html
import re
from importlib.resources import files
from pathlib import Path

from pycore.plain import to_json
from pycore.release import IN_BROWSER


def plotly_script() -> str:
    """In the page, the worker that runs code puts the page's own copy there."""
    if IN_BROWSER:
        return Path("/plotly/file").read_text(encoding="utf-8")
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")


def script_json(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return to_json(value).replace("<", "\\u003c")


def fill(template: str, title: str, **parts: str) -> str:
    """Put parts into a template in one pass, so that no part is searched for placeholders."""
    folder = files(__package__)
    parts |= {
        "title": html.escape(title),
        "style": (folder / "page.css").read_text(encoding="utf-8"),
    }
    page = (folder / template).read_text(encoding="utf-8")
    return re.sub(r"@@(\w+)@@", lambda found: parts[found[1]], page)
