"""A plotly.py figure that keeps its data to itself."""

from typing import Any

import plotly.graph_objects as go

from pycore.charts.figure import CONFIG
from pycore.plain import Json

_PRIVATE = {"showSendToCloud": CONFIG["showSendToCloud"]}


def _privately(options: Json) -> Json:
    return options | {"config": _PRIVATE | (options.get("config") or {})}


class Figure(go.Figure):  # type: ignore[misc]
    """It has no button that uploads its data.

    Its layout says so, which goes wherever the figure or a copy does. So does the config that its
    own methods pass, which still holds once the layout's mode bar has been changed.
    """

    def show(self, *arguments: Any, **options: Any) -> Any:
        return super().show(*arguments, **_privately(options))

    def to_html(self, config: Json | None = None, *arguments: Any, **options: Any) -> Any:
        return super().to_html(_PRIVATE | (config or {}), *arguments, **options)

    def write_html(
        self, file: Any, config: Json | None = None, *arguments: Any, **options: Any
    ) -> Any:
        return super().write_html(file, _PRIVATE | (config or {}), *arguments, **options)

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        return super()._repr_mimebundle_(*arguments, **_privately(options))

    def _ipython_display_(self) -> None:
        self.show()
