"""The inside of a network, for the page: its units, its weights, and the buttons that edit it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pycore.charts.figure import ACCENT, NEGATIVE, NEUTRAL, class_colour
from pycore.charts.names import short_names
from pycore.evaluation.ranking import some_rows
from pycore.learners.dense import Layers
from pycore.learners.learner import History
from pycore.model.units import Nudging, Responses
from pycore.options import as_text
from pycore.outcomes import Outcome
from pycore.plain import Array, Json
from pycore.recipe.recipe import Recipe
from pycore.table.columns import Table
from pycore.views.unit_pictures import MOST_POINTS, Pictures, can_be_pictured, packed

MOST_UNITS, MOST_IN_ALL = 32, 256  # drawn of a layer, and of the hidden layers together
MOST_BARS = 8
MOST_LAYERS_OFFERED = 8
_NEW_UNITS, _LOSS_POINTS = 4, 100
_UNIT_ROOM, _BAR_ROOM = 20, 36  # in letters
_SAMPLE_ROWS, _SAMPLE_CELLS = 2_000, 2_000_000


class Inside:
    """What stays the same while the weights change. `seen` is the training rows, if at hand."""

    def __init__(self, recipe: Recipe, outcome: Outcome, seen: tuple[Table, Array] | None) -> None:
        self.recipe, self.outcome = recipe, outcome
        self._pictures, self._nudging, self._about_points = None, None, ""
        with np.errstate(all="ignore"):
            if can_be_pictured(recipe):
                self._pictures = Pictures(recipe, outcome, _sample(seen, MOST_POINTS))
                if seen and len(seen[1]) > MOST_POINTS:
                    self._about_points = f"The points are {MOST_POINTS} of the training rows."
            elif sample := _sample(seen, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(recipe.terms))):
                self._nudging = Nudging(recipe, recipe.own_terms(recipe.sources(sample)))
        self._names = tuple(term.name for term in recipe.terms[:MOST_UNITS])

    def block(
        self,
        network: Layers,
        history: History,
        source: str,
        *,
        is_editable: bool = True,
        is_live: bool = False,
    ) -> Json:
        hidden = network.sizes[1:-1]
        most = max(2, min(MOST_UNITS, MOST_IN_ALL // len(hidden)))
        layers = self._layers(network, most)
        with np.errstate(all="ignore"):  # a diverging run has wild weights
            _add_weights(layers, network)
            words = self._add_outputs(layers, network, most, is_live=is_live)
        words.append("Lines are weights: violet positive, green negative, and thicker if larger.")
        if max(network.sizes) > most:
            words.append(f"Only a layer's first {most} units, and their weights, can be shown.")
        if is_editable:
            for place, layer in enumerate(layers[1:-1]):
                layer["edits"] = _edits(hidden, place)
        return {
            "kind": "network",
            "title": "Inside the network",
            "caption": " ".join(filter(None, words)),
            "source": source,
            "colours": {"positive": ACCENT, "negative": NEGATIVE},
            "classes": [class_colour(k) for k in range(len(self.outcome.classes))],
            "main": self.outcome.positive or 0,
            "plane": self._pictures.plane if self._pictures else None,
            "layers": layers,
            "losses": _losses(history) if self._pictures else [],
            "deeper": _deeper(hidden) if is_editable else None,
        }

    def _layers(self, network: Layers, most: int) -> list[Json]:
        outcome, hidden = self.outcome, network.sizes[1:-1]
        answers = [
            (f"P({name})", short)
            for name, short in zip(
                outcome.classes, _short(outcome.classes, _UNIT_ROOM), strict=True
            )
        ]
        if not answers:
            name = "log relative hazard" if outcome.horizon else outcome.response_name
            answers = [(name, _short((name,), _UNIT_ROOM)[0])]
        titles = ["Inputs", *(f"Layer {depth + 1}" for depth in range(len(hidden))), "Output"]
        names = [
            list(zip(self._names, _short(self._names, _UNIT_ROOM), strict=True)),
            *(
                [(f"{title}, unit {unit + 1}", "") for unit in range(min(size, most))]
                for title, size in zip(titles[1:], hidden, strict=False)
            ),
            answers,
        ]
        return [
            {
                "title": title,
                "size": size,
                "units": [{"name": name, "label": label} for name, label in units[:most]],
            }
            for title, size, units in zip(titles, network.sizes, names, strict=True)
        ]

    def _add_outputs(
        self, layers: list[Json], network: Layers, most: int, *, is_live: bool
    ) -> list[str]:
        """Gives the sentences that explain them."""
        if self._pictures:
            _add_to_units(layers, self._pictures.of(network, most))
            names = " (across) and ".join(self.recipe.names)
            if not self._pictures.is_map:
                return [f"Each curve is one unit's output along {names}.", self._about_points]
            answer = "The output and the points are violet where high, and green where low."
            if self.outcome.classes:
                answer = "Outputs and points have their class's colour."
            elif self.outcome.horizon:
                answer = "The output is violet where the hazard is high, and green where low."
            return [
                f"Each square is one unit's output over {names} (up): violet above zero and green "
                "below.",
                answer,
                self._about_points,
            ]
        if not self._nudging:
            return ["Open the model's table to see what each unit responds to."]
        found = self._nudging.responses(network, self.outcome, most, is_live=is_live)
        nudges = self._nudging.nudges
        names_tried = tuple(nudges[place].name for place in found.nudges)
        _add_to_units(layers[1:], _bars(found, names_tried))
        words = [
            "Each hidden unit names the feature that moves it most, and whether it rises (▲), "
            f"falls (▼) or does both (◆) as that feature rises, on {found.rows} training rows."
        ]
        if len(found.nudges) < len(nudges):
            words.append(
                f"Of {len(nudges):,} inputs, the {len(found.nudges)} with the largest weights were "
                "tried."
            )
        return words


@lru_cache(maxsize=8)
def _short(names: tuple[str, ...], room: int) -> list[str]:
    return short_names(names, room)


def _sample(seen: tuple[Table, Array] | None, most: int) -> Table | None:
    return seen[0].take(some_rows(seen[1], max(most, 50))) if seen else None


def _add_to_units(layers: Sequence[Json], found: Sequence[Sequence[Json]]) -> None:
    for layer, additions in zip(layers, found, strict=True):
        for unit, addition in zip(layer["units"], additions, strict=True):
            unit.update(addition)


def _add_weights(layers: Sequence[Json], network: Layers) -> None:
    """For each unit, its weight from each unit that is drawn before it, and then its bias."""
    for before, layer, weights in zip(layers, layers[1:], network.layers, strict=False):
        drawn = weights[[*range(len(before["units"])), -1], : len(layer["units"])]
        layer["weights"] = packed(np.nan_to_num(drawn.T.astype(np.float32)), "<f4")


def _bars(found: Responses, names: tuple[str, ...]) -> list[list[Json]]:
    layers = []
    for rises, falls in zip(found.rises, found.falls, strict=True):
        ups, downs = (np.nan_to_num(each, posinf=0) for each in (rises, falls))
        order = np.argsort(-(ups + downs), axis=1, kind="stable")[:, :MOST_BARS]
        ranked = (np.take_along_axis(each, order, axis=1).tolist() for each in (ups, downs))
        units = zip(order.tolist(), *ranked, strict=True)
        layers.append([_responding(names, *unit) for unit in units])
    return layers


def _responding(
    names: tuple[str, ...], order: Sequence[int], rises: Sequence[float], falls: Sequence[float]
) -> Json:
    labels = _short(names, _BAR_ROOM)
    bars = [
        {"name": names[place], "label": labels[place], "rise": rise, "fall": fall}
        for place, rise, fall in zip(order, rises, falls, strict=True)
        if rise + fall > 0
    ]
    if not bars:
        return {"bars": [], "summary": "No feature moves it on these rows."}
    name, rise, fall = bars[0]["name"], rises[0], falls[0]
    if min(rise, fall) > max(rise, fall) / 3:
        way, summary = "both", f"Responds most to {name}: up in some rows, and down in others."
    elif rise > fall:
        way, summary = "rises", f"Responds most to {name}, and rises with it."
    else:
        way, summary = "falls", f"Responds most to {name}, and falls with it."
    strongest = _short(names, _UNIT_ROOM)[order[0]]
    return {"bars": bars, "way": way, "strongest": strongest, "summary": summary}


def _losses(history: History) -> list[Json]:
    """Small curves to keep beside the output, with heights from 0 to 1 on a log scale."""
    curves = {"Training": history.loss, "Validation": history.validation_loss}
    if (count := len(history.loss)) < 2:
        return []
    epochs = np.linspace(0, count - 1, min(count, _LOSS_POINTS)).round().astype(np.intp).tolist()
    drawn = {name: [curve[at] for at in epochs] for name, curve in curves.items() if curve}
    logs = np.log(np.nan_to_num(list(drawn.values()), nan=1.0).clip(1e-12, 1e12))
    heights = ((logs - logs.min()) / (np.ptp(logs) or 1)).round(3).tolist()
    colours = (NEUTRAL, ACCENT)[-len(drawn) :]
    return [
        {"name": name, "colour": colour, "heights": own}
        for name, colour, own in zip(drawn, colours, heights, strict=True)
    ]


def _edit(label: str, hidden: Sequence[int] | None) -> Json:
    """A button, and the setting that it leads to. None if it cannot be pressed."""
    return {"label": label, "hidden": as_text(tuple(hidden)) if hidden else None}


def _edits(hidden: Sequence[int], place: int) -> Json:
    before, size, after = hidden[:place], hidden[place], hidden[place + 1 :]
    layer, fewer = f"layer {place + 1}", [*before, size - 1, *after] if size > 1 else None
    return {
        "more": _edit(f"Add a unit to {layer}", [*before, size + 1, *after]),
        "fewer": _edit(f"Remove a unit from {layer}", fewer),
        "remove": _edit(f"Remove {layer}", [*before, *after]),
    }


def _deeper(hidden: Sequence[int]) -> Json:
    has_room = len(hidden) < MOST_LAYERS_OFFERED
    return _edit("Add a layer", [*hidden, max(_NEW_UNITS, hidden[-1] // 2)] if has_room else None)
