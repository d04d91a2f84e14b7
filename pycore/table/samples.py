"""The bundled tables."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from pycore.plain import Json

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the samples inside the package; a clone keeps them beside it.
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


@dataclass(frozen=True)
class Sample:
    title: str
    summary: str
    target: str
    source: str
    suggested: Json = field(default_factory=dict)
    outcome_flags: Mapping[str, str] = field(default_factory=dict)  # that it opens with in the page


_GENERATED = "Generated points; no real data."
SAMPLES: Mapping[str, Sample] = {
    "diabetes": Sample(
        "Diabetes",
        "Who has been diagnosed? Blood tests and body measures of US adults.",
        "Diabetes",
        "NHANES 2017-2018, US National Center for Health Statistics; public domain. "
        "For teaching only: it is no diagnostic tool.",
    ),
    "penguins": Sample(
        "Penguins",
        "Tell three species apart by bill, flipper and weight.",
        "species",
        "Palmer Station LTER, collected by Kristen Gorman; CC0.",
    ),
    "smokers": Sample(
        "Smokers",
        "Who dies within ten years, and when? A time to an event.",
        "Months",
        "NHANES I Epidemiologic Follow-up Study, US National Center for Health Statistics; public "
        "domain. For teaching only.",
        outcome_flags={"event": "Died", "horizon": "120"},
    ),
    "cubic": Sample(
        "Cubic", "Fit a curve to noisy points.", "y", _GENERATED, {"model": "polynomial"}
    ),
    "rings": Sample(
        "Rings", "One class inside another.", "class", _GENERATED, {"model": "mlp", "hidden": (8,)}
    ),
    "xor": Sample(
        "XOR",
        "Four corners that no line can split.",
        "class",
        _GENERATED,
        {"model": "mlp", "hidden": (8,)},
    ),
    "spirals": Sample(
        "Spirals",
        "Two arms wound together.",
        "class",
        _GENERATED,
        {"model": "mlp", "hidden": (32, 16)},
    ),
}


def open_sample(name: str) -> BinaryIO:
    return io.BytesIO((FOLDER / f"{name}.csv").read_bytes())
