"""A person's derived columns and filters, as one plan that a table or an export is put through."""

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from pycore import limits
from pycore.errors import listed
from pycore.formulas.syntax import Formula, FormulaError, parse, parse_derived
from pycore.formulas.values import Value
from pycore.formulas.walk import Walk
from pycore.graph import Arithmetic


class Condition(NamedTuple):
    """One of the things that a filter asks, and whether each row meets it: 1, 0 or NaN."""

    text: str
    truth: Any


@dataclass(frozen=True, eq=False)
class Steps:
    """A derived column may use those before it, and a filter any column."""

    entries: Mapping[str, str]  # as they were typed, by the name that each gives
    derived: Mapping[str, Formula]
    filters: Sequence[Formula]

    def behind(self, names: Iterable[str]) -> list[str]:
        """These columns and all that they are made from, each after its own sources."""
        found: dict[str, None] = {}
        places = {name: place for place, name in enumerate(self.derived)}

        def visit(name: str, before: int) -> None:
            if name not in found and places.get(name, before) < before:
                for source in self.derived[name].columns:
                    visit(source, places[name])
            found[name] = None

        for name in names:
            visit(name, len(places))
        return list(found)

    def raw_behind(self, names: Iterable[str]) -> list[str]:
        return [name for name in self.behind(names) if name not in self.derived]

    @property
    def filtered_by(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self.filters for name in formula.columns))

    def entries_for(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those that these columns and the filters need."""
        needed = set(self.behind([*names, *self.filtered_by]))
        return tuple(entry for name, entry in self.entries.items() if name in needed)


@lru_cache(maxsize=16)
def steps_of(derive: tuple[str, ...], filters: tuple[str, ...]) -> Steps:
    limits.FORMULAS.check(len(derive) + len(filters), "There are")
    entries, derived = {}, {}
    for entry in derive:
        name, formula = parse_derived(entry)
        if name in derived:
            raise name_is_taken(name, entry)
        entries[name], derived[name] = entry, formula
    return Steps(entries, derived, tuple(map(parse, filters)))


def name_is_taken(name: str, entry: str) -> FormulaError:
    problem = f"There is already a column {listed([name])}. Give the new one another name."
    return FormulaError(problem, entry, 0, len(entry.partition("=")[0].rstrip()))


class Workings:
    """The steps on one set of raw columns. Each derived column is worked out once."""

    def __init__(
        self,
        steps: Steps,
        raw: Mapping[str, Value],
        arithmetic: Arithmetic,
        *,
        is_strict: bool = False,
    ) -> None:
        self._steps, self._raw = steps, raw
        self._arithmetic, self._is_strict = arithmetic, is_strict
        self._derived: dict[str, Value] = {}
        self.compared: set[str] = set()  # the labels that some formula told from the others

    def value(self, name: str) -> Value:
        order = list(self._steps.derived)
        for needed in self._steps.behind([name]):
            if needed in self._steps.derived and needed not in self._derived:
                walk = self._walk(self._steps.derived[needed], order[: order.index(needed)])
                self._derived[needed] = walk.result()
                self.compared |= walk.compared
        return self._derived[name] if name in order else self._raw[name]

    def conditions(self) -> Iterator[Condition]:
        for formula in self._steps.filters:
            for name in set(formula.columns) & set(self._steps.derived):
                self.value(name)
            walk = self._walk(formula, list(self._steps.derived))
            for node in formula.conditions:
                yield Condition(formula.source(node), walk.condition(node))
            self.compared |= walk.compared

    def _walk(self, formula: Formula, earlier: Sequence[str]) -> Walk:
        # Those that are not worked out yet are there to be suggested for a misspelt name.
        known: Any = {name: self._derived.get(name) for name in earlier}
        columns = ChainMap(known, self._raw)  # type: ignore[arg-type]
        return Walk(formula, columns, self._arithmetic, is_strict=self._is_strict)
