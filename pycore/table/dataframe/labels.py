"""The labels of rows or columns, and finding places by them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from pycore.errors import suggestion


class Labels(Sequence[Any]):
    def __init__(self, labels: Sequence[Any], name: Any = None) -> None:
        self._labels = labels if isinstance(labels, range) else list(labels)
        self.name = name

    def __len__(self) -> int:
        return len(self._labels)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._labels)

    def __getitem__(self, place: Any) -> Any:
        return self._labels[place]

    def __eq__(self, other: Any) -> bool:
        return self is other or (isinstance(other, Sequence) and list(self) == list(other))

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return repr(self._labels)

    def tolist(self) -> list[Any]:
        return list(self._labels)

    def take(self, places: Any) -> "Labels":
        if isinstance(places, slice):
            return Labels(self._labels[places], self.name)
        chosen = np.arange(len(self))[places].tolist()
        return Labels([self._labels[place] for place in chosen], self.name)

    def _place(self, label: Any) -> int:
        if label not in self._labels:
            raise KeyError(
                f"There is no {label!r}. {suggestion(str(label), map(str, self[:1000]))}"
            )
        return self._labels.index(label)

    def places(self, key: Any) -> Any:
        """Of a label, a list of labels, a mask, or a slice of labels with both its ends."""
        if isinstance(key, slice):
            start = None if key.start is None else self._place(key.start)
            return slice(start, None if key.stop is None else self._place(key.stop) + 1, key.step)
        if np.ndim(key) == 0:
            return self._place(key)
        if np.asarray(key).dtype != bool:
            return np.array([self._place(label) for label in key], np.intp)
        if isinstance(labels := getattr(key, "index", None), Labels) and labels != self:
            raise ValueError("That condition is about other rows. Make it from this table.")
        return np.asarray(key)


class Indexer:
    """What `.loc` and `.iloc` are."""

    def __init__(self, find: Callable[[Any], Any]) -> None:
        self._find = find

    def __getitem__(self, key: Any) -> Any:
        return self._find(key)


def lacking(things: str, name: str, names: Iterable[str]) -> AttributeError:
    offered = ", ".join(sorted(each for each in names if not each.startswith("_")))
    return AttributeError(f"Without pandas, {things} have no '{name}'. They have {offered}.")
