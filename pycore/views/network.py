"""The inside of a network, for the page: its units, its weights, and the buttons that edit it."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from pycore.charts.figure import ACCENT, NEGATIVE, NEUTRAL, about_grey, class_colours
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
_FOLDED = 16  # the units of a layer that the page shows at first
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
        with np.errstate(all="ignore"):  # a diverging run has wild weights
            found = None
            if self._nudging:
                found = self._nudging.responses(network, self.outcome, most, is_live=is_live)
            inputs, about_inputs = self._inputs(network, found, most)
            layers = self._layers(network, inputs, most)
            _add_weights(layers, network, inputs)
            words = [about_inputs, *self._add_outputs(layers, network, found, most)]
        layers[0]["is_ranked"] = bool(about_inputs)
        sizes = self.outcome.baseline if self.outcome.classes else ()
        if self._pictures:
            words.append(about_grey(sizes).strip())
        words.append("Lines are weights: violet positive, green negative, and thicker if larger.")
        if max(network.sizes[1:] if about_inputs else network.sizes) > most:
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
            "classes": class_colours(sizes),
            "main": self.outcome.positive or 0,
            "plane": self._pictures.plane if self._pictures else None,
            "layers": layers,
            "losses": _losses(history) if self._pictures else [],
            "deeper": _deeper(hidden) if is_editable else None,
        }

    def _inputs(self, network: Layers, found: Responses | None, most: int) -> tuple[list[int], str]:
        """The places of those that are drawn, and how they were chosen if not all are in view."""
        count = network.sizes[0]
        if self._pictures or count <= min(most, _FOLDED):
            return list(range(min(count, most))), ""
        if self._nudging and found:
            pulls, which = self._nudging.pulls(found), "that move the output most"
        else:
            pulls, which = np.square(network.layers[0][:-1]).sum(axis=1), "with the largest weights"
        places = np.argsort(-pulls, kind="stable")[:most].tolist()
        return places, f"The inputs {which} are drawn, strongest first."

    def _layers(self, network: Layers, inputs: Sequence[int], most: int) -> list[Json]:
        terms = [self.recipe.terms[place].name for place in inputs]
        in_order = tuple(sorted(terms))  # so that a change of rank shortens nothing again
        labels = dict(zip(in_order, _short(in_order, _UNIT_ROOM), strict=True))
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
            [(name, labels[name]) for name in terms],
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
        self, layers: list[Json], network: Layers, found: Responses | None, most: int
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
        if not self._nudging or not found:
            return ["Open the model's table to see what each unit responds to."]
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


def _add_weights(layers: Sequence[Json], network: Layers, inputs: Sequence[int]) -> None:
    """For each unit, its weight from each unit that is drawn before it, and then its bias."""
    befores = [inputs, *(range(len(layer["units"])) for layer in layers[1:-1])]
    for before, layer, weights in zip(befores, layers[1:], network.layers, strict=True):
        drawn = weights[[*before, -1], : len(layer["units"])]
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


def _way(rise: float, fall: float) -> str:
    if min(rise, fall) > max(rise, fall) / 3:
        return "both"
    return "rises" if rise > fall else "falls"


def _responding(
    names: tuple[str, ...], order: Sequence[int], rises: Sequence[float], falls: Sequence[float]
) -> Json:
    labels = _short(names, _BAR_ROOM)
    bars = [
        {"name": names[place], "label": labels[place], "rise": rise, "fall": fall}
        | {"way": _way(rise, fall)}
        for place, rise, fall in zip(order, rises, falls, strict=True)
        if rise + fall > 0
    ]
    if not bars:
        return {"bars": [], "summary": "No feature moves it on these rows."}
    name, way = bars[0]["name"], bars[0]["way"]
    summary = f"Responds most to {name}, and {way} with it."
    if way == "both":
        summary = f"Responds most to {name}: up in some rows, and down in others."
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
