"""One tree, drawn from the top down."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from pycore.charts.figure import (
    ACCENT,
    CLEAR,
    NEUTRAL,
    class_colours,
    coloured_classes,
    figure,
    line,
)
from pycore.charts.markup import as_lines, for_hover
from pycore.charts.names import short_lines, short_names, wrapped
from pycore.model.rules import Levels, Node
from pycore.plain import Json

_LEAF_PIXELS, _LEVEL_PIXELS = 84, 115
_LETTERS_FOR_A_LEAF, _MOST_LINES = 11.5, 4


def _question(node: Node, features: Sequence[str], letters: float) -> list[str]:
    """Where it is too long, names are shortened, so that what is asked of them is never lost."""
    lines = wrapped(f"{node.question}?", letters)
    if len(lines) <= _MOST_LINES:
        return lines
    reached = node.children[0].reached
    name = max((name for name in reached if node.question.startswith(f"{name} ")), key=len)
    asked = f"{node.question.removeprefix(f'{name} ')}?"
    if isinstance(values := reached[name], Levels):
        shorts = dict(zip(values.labels, short_names(values.labels, 0.6 * letters), strict=True))
        longest_first = sorted(shorts, key=len, reverse=True)
        asked = re.sub("|".join(map(re.escape, longest_first)), lambda m: shorts[m[0]], asked)
    (condition,) = short_lines([asked], letters, _MOST_LINES - 1)
    room = min(2, _MOST_LINES - len(condition))
    return short_lines([name, *features], letters, room)[0] + condition


def tree_diagram(
    root: Node, answer: Callable[[Node], tuple[int | None, list[str]]], most_levels: int
) -> Json:
    """`answer` gives a node's class, if it has one, and the lines to write in it."""
    boxes: list[Json] = []
    links: list[tuple[float, float]] = []
    ends: list[Node] = []
    features = list({name: 0 for leaf in root.leaves() for name in leaf.reached})
    answers = list({answer(leaf)[1][0]: 0 for leaf in root.leaves()})
    codes = [code for leaf in root.leaves() if (code := answer(leaf)[0]) is not None]
    leaves = np.bincount(codes) if codes else np.zeros(0)
    edges, fills = (
        dict(enumerate(class_colours(leaves))),
        dict(enumerate(class_colours(leaves, 0.2))),
    )

    def place(node: Node, depth: int) -> float:
        chosen, lines = answer(node)
        box: Json = {"y": -depth, "showarrow": False, "borderpad": 4, "font": {"size": 11}}
        if not node.children or depth == most_levels:
            ends.append(node)
            x = len(ends) - 0.5
            more = ["(splits more)"] if node.children else []
            said = short_lines([lines[0], *answers], _LETTERS_FOR_A_LEAF, 2)[0]
            text = as_lines([*said, *lines[1:], *more])
            if said != lines[:1]:
                box["hovertext"] = for_hover(lines[0])
            edge = ACCENT if chosen is None else edges.get(chosen, NEUTRAL)
            fill = "rgba(123,97,217,0.15)" if chosen is None else fills.get(chosen, CLEAR)
            box |= {"text": text, "bordercolor": edge, "bgcolor": fill}
            boxes.append(box | {"x": x, "yanchor": "top"})
            return x
        first, second = (place(child, depth + 1) for child in node.children)
        x, bar = (first + second) / 2, -depth - 0.72
        letters = _LETTERS_FOR_A_LEAF * min(3, round(second - first) + 1)
        asked = as_lines(_question(node, features, letters))
        whole = {"hovertext": for_hover(f"{node.question}?")} if "…" in asked else {}
        boxes.append(
            box | whole | {"x": x, "text": asked, "bordercolor": NEUTRAL, "yanchor": "top"}
        )
        bottom = -depth - (14.5 * (1 + asked.count("<br>")) + 11) / _LEVEL_PIXELS
        links.extend([(x, bottom), (x, bar), (np.nan, np.nan)])
        links.extend([(first, -depth - 1), (first, bar), (second, bar), (second, -depth - 1)])
        links.append((np.nan, np.nan))
        for side, word in ((first, "yes"), (second, "no")):
            font = {"size": 10}
            boxes.append(
                box
                | {
                    "x": side,
                    "y": bar,
                    "text": word,
                    "yanchor": "bottom",
                    "font": font,
                    "borderpad": 0,
                }
            )
        return x

    top = place(root, 0)
    caption = "A case starts at the top, and its answers lead it to one of the coloured leaves."
    if any(node.children for node in ends):
        caption += f" The first {most_levels} levels are drawn; the rules have them all."
    if set(codes) - set(coloured_classes(leaves)):
        caption += " The classes with the fewest leaves are grey."
    levels = 0.85 - min(box["y"] for box in boxes)
    hidden = {"visible": False, "fixedrange": True}
    x, y = [point[0] for point in links], [point[1] for point in links]
    drawn = figure(
        "The tree",
        caption,
        [line("", x, y, NEUTRAL, hoverinfo="skip")],
        hidden | {"range": [0, len(ends)]},
        hidden | {"range": [-levels, 0]},
        annotations=boxes,
        height=round(levels * _LEVEL_PIXELS) + 8,
        margin={"l": 4, "r": 4, "t": 4, "b": 4},
        plot_bgcolor=CLEAR,
    )
    return drawn | {"least_width": len(ends) * _LEAF_PIXELS + 8, "focus": top / len(ends)}
