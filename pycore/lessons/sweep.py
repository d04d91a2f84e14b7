"""The chart of a step that tries one setting at several values."""

from collections.abc import Sequence

from pycore.charts.figure import ACCENT, NEUTRAL, figure, line, log_axis, named_axis
from pycore.lessons.lesson import Scene
from pycore.plain import Json
from pycore.views.results import METRICS


def sweep(scene: Scene, score: str, setting: str, values: Sequence[str]) -> Json:
    """The scene has a run for each of the values."""
    train, validation = scene.scores("train", score), scene.scores("validation", score)
    traces = [
        line("Training", range(len(values)), train, NEUTRAL, mode="lines+markers"),
        line("Validation", range(len(values)), validation, ACCENT, mode="lines+markers"),
    ]
    return figure(
        f"Error by {setting}",
        f"The validation error is lowest at {setting} {values[scene.lowest(score)]}.",
        traces,
        named_axis(values, setting.capitalize()),
        log_axis(METRICS[score].label, train + validation),
    )
