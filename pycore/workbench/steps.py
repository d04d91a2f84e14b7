"""Requests about the steps that shape the table. The page keeps them among its settings."""

from collections.abc import Callable

from pycore.formulas.functions import FUNCTIONS
from pycore.formulas.syntax import quoted_name
from pycore.plain import Json
from pycore.table.columns import Table
from pycore.views import forms, steps
from pycore.views.offers import Answers, offers_for
from pycore.views.term_form import with_term
from pycore.workbench.state import Request, State


def _whole(state: State, request: Request) -> Table:
    return steps.shaped_or_as_read(state.project.table, request.body["settings"]).whole


def list_steps(state: State, request: Request) -> Json:
    return steps.listing(state.project.table, request.body["settings"])


def try_step(state: State, request: Request) -> Json:
    """Nothing changes until the page takes the answer's settings for its own."""
    table, body = state.project.table, request.body
    found = steps.with_step(table, body["settings"], body["kind"], body["old"], body["new"])
    if "settings" in found:
        found["settings"] = forms.suited_to(table, found["settings"])[0]
    return found


def vocabulary(state: State, request: Request) -> Json:
    """What the editor offers to insert."""
    return {
        "columns": [(quoted_name(name), name) for name in _whole(state, request).names],
        "functions": [(f"{name}(", function.example) for name, function in FUNCTIONS.items()],
    }


def offers(state: State, request: Request) -> list[Json]:
    return [offer.to_json() for offer in offers_for(_whole(state, request), request.body["column"])]


def write_step(state: State, request: Request) -> str:
    body = request.body
    found = offers_for(_whole(state, request), body["column"])
    (offer,) = (offer for offer in found if offer.label == body["label"])
    return offer.write(Answers(body["fields"], body["levels"]))


def change_term(state: State, request: Request) -> Json:
    body = request.body
    change = (body[key] for key in ("setting", "old", "name", "other"))
    return with_term(_whole(state, request), body["settings"], *change)


OPERATIONS: dict[str, Callable[[State, Request], object]] = {
    "steps": list_steps,
    "try_step": try_step,
    "vocabulary": vocabulary,
    "offers": offers,
    "change_term": change_term,
    "write_step": write_step,
}
