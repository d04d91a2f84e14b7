"""Makes room for a figure's words, so that none is overprinted or clipped.

Python does not know how wide a figure will be drawn, so each is fitted to the narrowest: a phone,
or one of three across a laptop. Names are shortened and wrapped, bars turn on their side, and the
figure grows taller. Only a grid of many cells asks for more width, and then scrolls.
"""

import math
from collections.abc import Sequence
from html import unescape
from itertools import pairwise

from pycore.charts.markup import as_lines, for_hover
from pycore.charts.names import short_lines, width, wrapped
from pycore.plain import Json

# In pixels.
NARROWEST = 320
LETTER, LINE = 7.4, 16
_GAP = 8
_LEAST_CELL = 14
_LEAST_PLOT = 150
_LEGEND_ROW, _LEGEND_KEY = 19, 46
_COLOUR_BAR = 70
_TITLE_SCALE = 14 / 12  # an axis's title has larger letters, until it needs the room
# In letters.
_NAME_ROOM, _LEAST_NAME_ROOM = 20.0, 11.0

Lines = list[str]
Parts = Sequence[str]


def _pixels(labels: Sequence[Lines]) -> float:
    return LETTER * max((width(line) for lines in labels for line in lines), default=0)


def _depth(labels: Sequence[Lines]) -> int:
    return LINE * max(map(len, labels), default=1)


def _labels(names: Sequence[Parts], room: float, most_lines: int) -> list[Lines]:
    """Each part is shortened among its like, and those after the first get a line if need be."""
    firsts, *others = zip(*names, strict=True)
    found = short_lines(firsts, room, most_lines)
    for parts in others:
        for lines, (part,) in zip(found, short_lines(parts, room, 1), strict=True):
            if width(lines[-1] + part) <= room:
                lines[-1] += part
            else:
                lines[-1] += "," if part.startswith(",") else ""
                lines.append(part.lstrip(", "))
    return found


def _upright(names: Sequence[Parts], pixels: float) -> list[Lines] | None:
    """The whole names side by side, if each fits in three lines without a word being broken."""
    room = (pixels / len(names) - _GAP / 2) / LETTER
    if any(width(word) > room for parts in names for word in "".join(parts).split()):
        return None
    found = [wrapped("".join(parts), room) for parts in names]
    return found if max(map(len, found)) <= 3 else None


def _on_its_side(trace: Json) -> Json:
    swapped = {"x": "y", "y": "x", "error_x": "error_y", "error_y": "error_x"}
    turned = {swapped.get(key, key): value for key, value in trace.items()}
    return turned | {"orientation": "h"} if trace["type"] in ("bar", "box") else turned


def _title(axis: Json) -> str:
    return unescape(axis.get("title", {}).get("text", ""))


class Fitting:
    """One figure being fitted. `wholes` has the name that each shortened label stands for."""

    def __init__(self, heading: str, traces: Sequence[Json], layout: Json) -> None:
        self.heading, self.traces = heading, list(traces)
        self.x, self.y = dict(layout["xaxis"]), dict(layout["yaxis"])
        self.margin = {"l": 0, "r": 0, "t": 0, "b": 0} | layout["margin"]
        self.layout = dict(layout)
        self.plot_height = layout["height"] - self.margin["t"] - self.margin["b"]
        self.right = self.margin["r"] + _COLOUR_BAR * any(
            "colorbar" in trace.get("marker", ()) for trace in traces
        )
        self.least_width = 0
        self.wholes: dict[str, str] = {}
        self.shortened: dict[str, list[str]] = {}  # the whole names along a side, where any is cut

    @property
    def plot_width(self) -> float:
        return float(max(NARROWEST, self.least_width) - self.margin["l"] - self.right)

    def fitted(self, *, may_turn: bool) -> Json:
        """The parts of a figure's block."""
        across, down = self.x.pop("names", None), self.y.pop("names", None)
        if across and not down and may_turn and self._needs_turning(across):
            self._turn()
            across, down = None, across
        if down:
            self._name_rows(down, len(across or ()))
        self._fit_title(self.y, self.plot_height + 3 * _GAP, 1 if down else 2, "l")
        if across:
            self._name_columns(across)
        middle = self.right + self.plot_width / 2
        self._fit_title(self.x, 2 * min(middle, self.margin["l"] + self.plot_width / 2), 3, "b")
        self.traces = list(map(self._with_hover, self.traces))
        legend = self._fit_legend() if self.layout["showlegend"] else 0
        height = round(self.plot_height + self.margin["t"] + self.margin["b"] + legend)
        layout = self.layout | {"xaxis": self.x, "yaxis": self.y}
        layout |= {"margin": self.margin, "height": height}
        if self.wholes:
            layout["meta"] = {"wholes": self.wholes}
        found = {"data": self.traces, "layout": layout}
        return found | {"least_width": self.least_width} if self.least_width else found

    def _marked(self, lines: Lines, whole: str) -> str:
        text = as_lines(lines)
        if "".join("".join(lines).split()) != "".join(whole.split()) or len(lines) > 1:
            self.wholes[text] = whole
        return text

    def _widest_text(self) -> float:
        """Of what is written on bars or in cells."""
        widest = 0.0
        for trace in self.traces:
            if trace.get("texttemplate") or trace.get("textposition"):
                rows = trace["text"] if trace["type"] == "heatmap" else [trace["text"]]
                scale = trace.get("textfont", {}).get("size", 12) / 12
                texts = [text.split("<br>") for row in rows for text in row]
                widest = max(widest, scale * _pixels(texts))
        return widest

    def _needs_turning(self, names: Sequence[Parts]) -> bool:
        if any("lines" in trace.get("mode", "") for trace in self.traces):
            return False
        is_crowded = self._widest_text() > self.plot_width / len(names)
        return is_crowded or not _upright(names, self.plot_width)

    def _turn(self) -> None:
        self.traces = list(map(_on_its_side, self.traces))
        self.x, self.y = self.y, self.x
        if "range" in self.y:
            self.y["range"] = self.y["range"][::-1]
        else:
            self.y["autorange"] = "reversed"
        if _title(self.y) in self.heading:
            self.y["title"] = {"text": ""}

    def _set_labels(self, side: str, names: Sequence[Parts], labels: Sequence[Lines]) -> None:
        axis, wholes = self.x if side == "x" else self.y, ["".join(parts) for parts in names]
        axis["ticktext"] = list(map(self._marked, labels, wholes))
        if any(text in self.wholes for text in axis["ticktext"]):
            self.shortened[side] = list(map(for_hover, wholes))

    def _name_rows(self, names: Sequence[Parts], columns: int) -> None:
        title = LINE + _GAP if _title(self.y) else 0
        spare = NARROWEST - self.right - title - _GAP
        cell = max(_LEAST_CELL, math.ceil(self._widest_text()) + 3)
        room = min(_NAME_ROOM, (spare - max(_LEAST_PLOT, columns * cell)) / LETTER)
        most_lines = 3 if len(names) <= 6 else 2
        if min(columns, len(names)) > 9 or (
            len(names) > 12 and any(any(parts[1:]) for parts in names)
        ):
            most_lines = 1
        if room < _LEAST_NAME_ROOM:
            room = _NAME_ROOM
        labels = _labels(names, room, most_lines)
        self._set_labels("y", names, labels)
        self.margin["l"] = max(self.margin["l"], math.ceil(_pixels(labels)) + _GAP + title)
        if columns * cell > self.plot_width:
            self.least_width = self.margin["l"] + columns * cell + self.right
        is_grouped = self.layout.get("barmode") != "overlay"
        beside = sum(t["type"] == "bar" or "error_x" in t for t in self.traces) if is_grouped else 1
        apart = max((len(a) + len(b) for a, b in pairwise(labels)), default=2) * LINE / 2
        pitch = max(apart + (0 if columns > 12 else 6), 7 * beside + _GAP)
        self.plot_height = max(self.plot_height, pitch * len(names))

    def _name_columns(self, names: Sequence[Parts]) -> None:
        if len(names) * _LEAST_CELL > self.plot_width:
            self.least_width = self.margin["l"] + len(names) * _LEAST_CELL + self.right
        slot = self.plot_width / len(names)
        labels = _upright(names, self.plot_width)
        if labels is None and slot >= _LEAST_NAME_ROOM * LETTER - _GAP:
            labels = _labels(names, (slot - _GAP / 2) / LETTER, 3)
        if labels:
            self.x["tickangle"], depth = 0, float(_depth(labels))
        else:
            labels = _labels(names, _NAME_ROOM, 2 if slot >= 2 * LINE + 2 else 1)
            depth = _pixels(labels)
            # Where short ones have the room, Plotly leaves them level.
            self.x |= {"tickangle": -90} if depth > 7 * LETTER else {"autotickangles": [-90]}
        self._set_labels("x", names, labels)
        self.margin["b"] += math.ceil(max(0, depth - LINE)) - (0 if _title(self.x) else LINE)

    def _fit_title(self, axis: Json, pixels: float, most_lines: int, margin: str) -> None:
        whole, room = _title(axis), (pixels - 3 * _GAP) / LETTER
        if _TITLE_SCALE * width(whole) <= room:
            return
        lines = short_lines([whole, _title(self.x), _title(self.y)], room, most_lines)[0]
        axis["title"] = axis["title"] | {"text": self._marked(lines, whole), "font": {"size": 12}}
        self.margin[margin] += LINE * (len(lines) - 1)

    def _fit_legend(self) -> float:
        """The height that it adds. One that needs more than two rows goes below the plot."""
        listed = [t for t in self.traces if t.get("name") and t.get("showlegend", True)]
        names = [unescape(trace["name"]) for trace in listed]

        def rows_of(labels: Sequence[Lines]) -> int:
            if sum(_pixels([lines]) + _LEGEND_KEY for lines in labels) <= self.plot_width:
                return 1
            columns = self.plot_width // (_pixels(labels) + _LEGEND_KEY)
            return math.ceil(len(labels) / max(columns, 1))

        wholes = [[name] for name in names]
        if rows_of(wholes) <= 2 and _pixels(wholes) + _LEGEND_KEY <= self.plot_width:
            return 0
        labels = short_lines(names, (NARROWEST - _GAP - _LEGEND_KEY) / LETTER, 1)
        for trace, lines, whole in zip(listed, labels, names, strict=True):
            trace["name"] = self._marked(lines, whole)
            if trace["name"] in self.wholes and trace.get("hoverinfo") != "skip":
                usual = trace.get("hovertemplate", "%{x}, %{y}<extra></extra>")
                trace["hovertemplate"] = f"{for_hover(whole)}<br>{usual}"
        height = _LEGEND_ROW * rows_of(labels) + 2 * _GAP
        place = {"xref": "container", "yref": "container", "y": 0, "maxheight": 2 * height}
        self.layout["legend"] = self.layout["legend"] | place
        self.margin["t"] = 10
        return height

    def _with_hover(self, trace: Json) -> Json:
        """A copy that tells the whole of the names on its axes."""
        if not self.shortened or trace["type"] == "box" or trace.get("hoverinfo") == "skip":
            return dict(trace)
        template = trace.get("hovertemplate", "%{y}<br>%{x}<extra></extra>")
        sides = [side for side in self.shortened if f"%{{{side}}}" in template]
        if not sides:
            return dict(trace)
        for place, side in enumerate(sides):
            template = template.replace(f"%{{{side}}}", f"%{{customdata[{place}]}}")

        def names_at(**places: float) -> list[str]:
            return [self.shortened[side][round(places[side])] for side in sides]

        found: list[object]
        if trace["type"] == "heatmap":
            grid = trace["z"]
            found = [[names_at(x=x, y=y) for x in range(len(grid[0]))] for y in range(len(grid))]
        else:
            found = [names_at(x=x, y=y) for x, y in zip(trace["x"], trace["y"], strict=True)]
        return trace | {"customdata": found, "hovertemplate": template}


def whole_title(figure: Json, side: str) -> str:
    """An axis's title as plain text, before it was fitted."""
    layout = figure["layout"]
    text = layout.get(f"{side}axis", {}).get("title", {}).get("text", "")
    return str(layout.get("meta", {}).get("wholes", {}).get(text, unescape(text)))
