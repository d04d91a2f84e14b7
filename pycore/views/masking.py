"""Copies of a run and a table in which what few rows hold has no name, for a report to draw on."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pycore.evaluation.evaluation import Evaluation
from pycore.formulas.syntax import parse, quoted_name, quoted_text
from pycore.model.holdings import rare_classes, rare_levels
from pycore.model.run import Run
from pycore.notices import WARNING, Notice
from pycore.outcomes import Outcome
from pycore.outcomes.classes import Classes
from pycore.outcomes.survival import Survival
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature, Feature, NumberFeature
from pycore.recipe.shaping import Shaped, steps_in
from pycore.recipe.term_settings import entry_of, halves
from pycore.settings import Reading, Settings
from pycore.table.categories import match_levels
from pycore.table.cells import is_nil, is_number_gap, plain_number
from pycore.table.columns import NO_LEVEL, Column, Table
from pycore.table.dates import day_of_iso
from pycore.table.disclosure import LEAST_ROWS, Crowd, inner_range, is_few
from pycore.table.edits import edits_of

WITHHELD = "(withheld)"
_LONGEST_QUOTE = 59  # messages cut a longer name short
_CODE = re.compile(r".?|-\d|-?(9+[789]|77+|88+)|-\d0+")
_NUMBER = re.compile(r"(?<![\w.])-?\d(?:[\d,]*\d)?(?:\.\d+)?(?:e[-+]?\d+)?(?![\d.,]*\d| rows?\b)")
_FEW_ROWS = re.compile(r"(?<![\d.,])[1-4] ((?:[a-z-]+ )?row)s?\b")


def level_sizes(column: Column, crowd: Crowd) -> dict[str, int]:
    column = column.as_category()
    levels = column.levels or ()
    return dict(zip(levels, crowd.sizes(column.values + 1, len(levels) + 1)[1:], strict=True))


@dataclass(frozen=True, eq=False)
class Masks:
    """`evaluation` is the true one."""

    evaluation: Evaluation
    crowd: Crowd

    @cached_property
    def aliases(self) -> dict[str, dict[str, str]]:
        """For each column, what stands for each of the model's levels or classes that is rare."""
        run, table = self.evaluation.run, self.evaluation.table
        rare: dict[str, list[str]] = {}
        for each in (run, run.developed.judged):
            rare.setdefault(run.outcome.name, []).extend(rare_classes(each))
            for name, levels in rare_levels(each).items():
                rare.setdefault(name, []).extend(levels)
        if self.evaluation.selection:
            for name, known in self._known.items():
                sizes = level_sizes(table[name], self.crowd)
                few = (level for level in known if is_few(sizes.get(level, 0)))
                rare.setdefault(name, []).extend(few)
        return {
            name: {
                level: f"(rare {'class' if name == run.outcome.name else 'level'} {number})"
                for number, level in enumerate(dict.fromkeys(levels), start=1)
            }
            for name, levels in rare.items()
            if levels
        }

    @cached_property
    def _known(self) -> dict[str, tuple[str, ...]]:
        run = self.evaluation.run
        features = (*run.developed.judged.model.recipe.features, *run.model.recipe.features)
        known: dict[str, tuple[str, ...]] = {}
        for feature in features:
            if isinstance(feature, CategoryFeature):
                earlier = known.get(feature.name, ())
                known[feature.name] = tuple(dict.fromkeys((*earlier, *feature.levels)))
        if run.outcome.classes:
            known[run.outcome.name] = run.outcome.classes
        return known

    def _named(self, column: str, levels: tuple[str, ...]) -> tuple[str, ...]:
        aliases = self.aliases.get(column, {})
        return tuple(aliases.get(level, level) for level in levels)

    def masked(self) -> Evaluation:
        true = self.evaluation
        run, table = self._run(true.run), self._table(true.table)
        selection = true.selection
        if selection:
            # These are cached, and could not be worked out again without the dates and names.
            known = {"split": selection.split, "groups": selection.groups, "truth": selection.truth}
            settings = run.judged.settings
            selection = replace(selection, shaped=Shaped(table), table=table, settings=settings)
            vars(selection).update(known)
        return replace(
            true,
            run=run,
            table=table,
            scored=replace(true.scored, outcome=self._outcome(true.scored.outcome)),
            selection=selection,
            shaped=None,
            about_table=tuple(self._notices(true.about_table)),
        )

    def _table(self, table: Table) -> Table:
        run = self.evaluation.run
        read = dict.fromkeys((*run.origin.kinds, *run.model.steps.derived))
        names = [name for name in read if name in table]
        return Table(table.name, [self._column(table[name]) for name in names])

    def _column(self, column: Column) -> Column:
        """Only the levels that the model knows, and that are not rare, keep their names."""
        outcome = self.evaluation.run.outcome
        if isinstance(outcome, Survival) and column.name == outcome.event:
            return Column(column.name, "number", outcome.truth_in(self.evaluation.table)[:, 1])
        if column.name not in self._known:
            if column.levels is None:
                return column
            return replace(column, levels=tuple(map(str, range(len(column.levels)))))
        column, known = column.as_category(), self._known[column.name]
        places = match_levels(column.levels or (), known)
        places[places == NO_LEVEL] = len(known)
        levels = (*self._named(column.name, known), WITHHELD)
        codes = np.append(places, NO_LEVEL)[column.values]
        return replace(column, values=codes, levels=levels).without_unused_levels()

    def _run(self, run: Run) -> Run:
        model = run.model
        features, second = tuple(map(self._feature, model.recipe.features)), model.recalibration
        model = replace(
            model,
            recipe=replace(model.recipe, features=features),
            outcome=self._outcome(model.outcome),
            settings=self._settings(model.settings),
            origin=replace(model.origin, reading=self._reading(model.origin.reading)),
            inputs=(),
            recalibration=second and replace(second, reading=self._reading(second.reading)),
        )
        return replace(
            run,
            model=model,
            asked=self._settings(run.asked),
            scores={part: self._scores(scores) for part, scores in run.scores.items()},
            notices=tuple(self._notices(run.notices)),
            evaluated=run.evaluated and self._run(run.evaluated),
            earlier=run.earlier and self._run(run.earlier),
        )

    def _feature(self, feature: Feature) -> Feature:
        if isinstance(feature, CategoryFeature):
            return replace(feature, levels=self._named(feature.name, feature.levels))
        return feature

    def _outcome(self, outcome: Outcome) -> Outcome:
        if isinstance(outcome, Classes):
            return replace(outcome, labels=self._named(outcome.name, outcome.labels))
        if isinstance(outcome, Survival):
            return replace(outcome, states=("0", "1"), event_value="1")
        return outcome

    def _scores(self, scores: Json) -> Json:
        if "classes" not in scores:
            return scores
        name = self.evaluation.run.outcome.name
        return scores | {"classes": list(self._named(name, scores["classes"]))}

    def _settings(self, settings: Settings) -> Settings:
        aliases = self.aliases.get(self.evaluation.run.outcome.name, {})
        derived = steps_in(settings).derived.items()
        return replace(
            settings,
            positive=aliases.get(settings.positive or "", settings.positive),
            derive=tuple(f"{quoted_name(n)} = {self.formula(f.text)}" for n, f in derived),
            filter=tuple(map(self.formula, settings.filter)),
            reference=tuple(map(self._reference, settings.reference)),
        )

    def _reference(self, entry: str) -> str:
        name, level = halves("reference", entry, self._known)
        shown = self._named(name, (level,))[0] if level in self._known.get(name, ()) else WITHHELD
        return entry_of("reference", name, shown)

    def formula(self, text: str) -> str:
        """Without any word, or ID, that few rows of its columns have: it may single someone out."""
        formula, shaped = parse(text), self.evaluation.shaped
        table = shaped.whole if shaped else self.evaluation.table
        columns = [table[name] for name in formula.columns if name in table]
        common = {
            level for name, known in self._known.items() for level in self._named(name, known)
        }
        for column in (column for column in columns if column.kind == "category"):
            if column.name != self.evaluation.run.settings.group:
                sizes = level_sizes(column, Crowd.of(None))
                common.update(level for level, size in sizes.items() if size >= LEAST_ROWS)
        group = self.evaluation.run.settings.group
        names_people = any(column.kind == "id" or column.name == group for column in columns)

        def written(value: str | float) -> str | None:
            if isinstance(value, str):
                is_common = match_levels([value], list(common))[0] != NO_LEVEL
                may_show = is_common or not np.isnan(day_of_iso(value))
            else:
                counts = (np.count_nonzero(c.values == value) for c in columns if c.levels is None)
                is_rare = formula.has_equality and any(map(is_few, counts))
                may_show = not (names_people or is_rare)
            return None if may_show else quoted_text(WITHHELD)

        return formula.with_constants(written)

    def _reading(self, reading: Reading) -> Reading:
        missing = []
        for entry in reading.missing:
            column, equals, value = entry.rpartition("=")
            missing.append(column + equals + self._quotable(column.strip(), value.strip()))
        recodes = [
            f"{name}:{self._quotable(name, old)}={self._quotable(name, new)}"
            for name in self.evaluation.run.origin.kinds
            for old, new in edits_of(reading, name).recodes.items()
        ]
        return replace(reading, missing=tuple(missing), recode=tuple(recodes))

    def _quotable(self, name: str, value: str) -> str:
        """An edited cell is gone from the table, so how many rows held it is not known."""
        if value in self.aliases.get(name, {}):
            return self.aliases[name][value]
        if _CODE.fullmatch(value) or is_number_gap(value) or is_nil(value):
            return value
        if name in self._known:
            return value if value in self._known[name] else WITHHELD
        table, number = self.evaluation.table, plain_number(value)
        if number and name in table and table[name].levels is None:
            rows = table[name].values == number.value
            if rows.any() and not self.crowd.is_few(rows):
                return value
        return WITHHELD

    def _notices(self, notices: tuple[Notice, ...]) -> Iterator[Notice]:
        for notice in notices:
            text = self._without_extremes(self.without_names(notice.text))
            # Rows that were dropped or misread are counted in full: that tells nobody's value.
            if notice.status == WARNING and notice.code != "no-outcome":
                text = _FEW_ROWS.sub(rf"under {LEAST_ROWS} \1s", text)
            if text.startswith("under"):
                text = "U" + text[1:]
            yield replace(notice, text=text, choices=())

    @cached_property
    def _quotes(self) -> Mapping[str, str]:
        """What to write for each rare level of any column, and for each term that names one."""
        table, quotes = self.evaluation.table, {}
        common = set(table.names)
        for column in table.columns:
            if column.levels is None:
                continue
            is_group = column.name == self.evaluation.run.settings.group
            for level, size in level_sizes(column, self.crowd).items():
                if is_group or size < LEAST_ROWS:
                    quotes[level[:_LONGEST_QUOTE]] = WITHHELD
                else:
                    common.add(level)
        for name, aliases in self.aliases.items():
            for level, alias in aliases.items():
                quotes[level[:_LONGEST_QUOTE]] = alias
                quotes[f"{name}={level}"[:_LONGEST_QUOTE]] = f"{name}={alias}"
        common -= {level for aliases in self.aliases.values() for level in aliases}
        for name, known in self._known.items():
            common.update(self._named(name, known))
        for name in (*common, *table.names):
            quotes.pop(name[:_LONGEST_QUOTE], None)
        return quotes

    def without_names(self, text: str) -> str:
        """For text that was written from the true table. A name may have a quote mark in it."""
        marks = [place for place, letter in enumerate(text) if letter == "'"]
        pieces, done = [], 0
        for number, start in enumerate(marks):
            for end in marks[number + 1 : number + 5]:
                alias = self._quotes.get(text[start + 1 : end][:_LONGEST_QUOTE])
                if alias and start >= done:
                    pieces += [text[done : start + 1], alias]
                    done = end
        return "".join([*pieces, text[done:]])

    def _without_extremes(self, text: str) -> str:
        """Without the outermost values of the columns that it names, here or in training."""
        extremes = {
            float(f"{end:g}")
            for feature in self.evaluation.run.model.recipe.features
            if isinstance(feature, NumberFeature) and f"'{feature.name}'" in text
            for end in (feature.low, feature.high)
        }
        for column in self.evaluation.table.columns:
            if column.levels is None and f"'{column.name}'" in text and len(column.present):
                low, high = inner_range(column.present)
                outer = column.present[(column.present < low) | (column.present > high)].tolist()
                extremes |= {*outer, *(float(f"{value:g}") for value in outer)}

        def written(found: re.Match[str]) -> str:
            is_extreme = float(found[0].replace(",", "")) in extremes
            return WITHHELD if is_extreme and not _CODE.fullmatch(found[0]) else found[0]

        return _NUMBER.sub(written, text)
