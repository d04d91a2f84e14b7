"""A model as one small web page that needs no Python."""

from html import escape

from pycore.export.pages import fill, script_json
from pycore.export.portable import portable
from pycore.model.model import Model
from pycore.views.results import sample_source, stored_summary


def calculator_html(model: Model) -> str:
    about = [
        f"{model.title}, made with Pycore Lab.",
        stored_summary(model)[0]["text"],
        sample_source(model),
    ]
    return fill(
        "calculator.html",
        f"Predict {model.outcome.name}",
        about=escape(" ".join(about)),
        model=script_json(portable(model)),
    )
