"""From raw cells to a feature's source, inside an export.

An export cannot run the reader, so the reader is asked what it makes of each spelling that matters.
The spellings come from the model alone, and so hold no name that the model does not.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pycore.errors import SettingsError, listed
from pycore.formulas.steps import Workings
from pycore.formulas.values import LABEL, Value
from pycore.graph import Operations, Spellings
from pycore.model.inputs import DateInput, exported_values
from pycore.model.model import Model
from pycore.recipe.features import OTHER, CategoryFeature, Feature
from pycore.table.amounts import UnitHints
from pycore.table.categories import MOST_LEVELS_TIDIED, YES_OR_NO, tidy
from pycore.table.cells import BLANK_MARKS, exact_text, plain_number
from pycore.table.column_reader import ColumnReader, Expected, Given
from pycore.table.columns import NO_LEVEL, Column, number_text
from pycore.table.numbers import Hints

GAP_WORDS = (*sorted(BLANK_MARKS), "na")
_NO_CODE = "1e+300"
_CASES = (str.lower, str.upper, str.title, str.swapcase, lambda word: word.title().swapcase())


def sources_of(feature: Feature, expected: Expected, cells: Sequence[str]) -> list[float]:
    """What `predict` makes of these cells."""
    units = UnitHints(recorded=expected.unit, usual=expected.usual)
    given = Given(feature.name, False, None, None, expected.edits, units, expected)
    sources = []
    for start in range(0, len(cells), MOST_LEVELS_TIDIED):
        block = list(cells[start : start + MOST_LEVELS_TIDIED])
        reader = ColumnReader(given, Hints(separator="comma"), block)
        typed = reader.typed(reader.gathered(reader.parse(block)))
        sources += feature.source(typed.column).tolist()
    return sources


def takes_words(expected: Expected) -> bool:
    """Whether the raw column is text: a category's words, or words that were recoded to numbers."""
    recodes = expected.edits.recodes.items()
    has_words = any(old and new and not plain_number(old) for old, new in recodes)
    return expected.levels is not None or has_words


def named_cells(feature: Feature, expected: Expected) -> list[str]:
    """The cells that the model has a rule for."""
    levels = feature.levels if isinstance(feature, CategoryFeature) else ()
    return [*levels, *expected.edits.recodes, *expected.edits.missing]


def cells_for_levels(feature: CategoryFeature, expected: Expected) -> dict[str, str]:
    """For each level that a form offers, a cell that is read as it. After 1 was recoded to 2 and 2
    to 3, the cell for the level 2 is 1."""
    cells = named_cells(feature, expected)
    if expected.levels is None:
        cells = [exact_text(n.value) if (n := plain_number(cell)) else cell for cell in cells]
    sources = sources_of(feature, expected, cells)
    chosen = {
        level: cells[sources.index(place)] if place in sources else level
        for place, level in enumerate(feature.levels)
    }
    if feature.has_other:
        chosen[OTHER] = OTHER if expected.levels is not None else _NO_CODE
    return chosen


def export_sources(
    do: Operations, model: Model, raws: Mapping[str, Any]
) -> tuple[list[Any], Workings]:
    """From a tensor for each of the model's fields, to what `recipe.sources` gives."""
    expected, steps = model.expected(with_outcome=False), model.steps
    read = {
        feature: export_source(do, raws[feature.name], feature, expected[feature.name])
        for feature in model.inputs
        if feature.name in raws
    }
    workings, sources = Workings(steps, exported_values(do, read), do), []
    for feature in model.recipe.features:
        if feature.name in steps.derived:
            sources.append(_derived_source(do, workings.value(feature.name), feature))
        else:
            sources.append(export_source(do, raws[feature.name], feature, expected[feature.name]))
    return sources, workings


def refuse_dates(model: Model, export: str) -> None:
    for field in model.fields:
        if isinstance(field, DateInput):
            steps = model.steps
            users = [n for n in model.needs if field.name in steps.behind([n])]
            raise SettingsError(
                f"{export} cannot read the dates in '{field.name}', which the steps that derive "
                f"{listed(users)} need. The calculator can (--to html), and so can pycore predict."
            )


def _derived_source(do: Operations, value: Value, feature: Feature) -> Any:
    if not isinstance(feature, CategoryFeature):
        return value.data
    labels = value.labels if value.kind == LABEL else (*feature.levels, OTHER)
    codes = np.arange(NO_LEVEL, len(labels))
    gap, *places = feature.source(Column(feature.name, "category", codes, labels)).tolist()
    if value.kind == LABEL:
        source = do.pick(value.data, places)
    else:
        source = do.constant(value.data, places[-1])
        for level, place in zip(feature.levels, places, strict=False):
            source = do.replace(source, value.data, float(level), place)
    return do.replace(source, value.data, None, gap)


def export_source(do: Operations, raw: Any, feature: Feature, expected: Expected) -> Any:
    """A tensor that holds what `feature.source` would. A date must already be its days."""
    if isinstance(feature, DateInput):
        return raw
    cells = named_cells(feature, expected)
    unseen = None
    if isinstance(feature, CategoryFeature):
        unseen = len(feature.levels) if feature.has_other else NO_LEVEL
        if expected.levels is not None:
            words = [*cells, *GAP_WORDS, *YES_OR_NO, *_number_spellings(["0", "1", *cells])]
            return do.match_words(raw, _spellings(feature, expected, words, unseen))

    numbers = raw
    if takes_words(expected):
        words = [cell for cell in cells if cell and not plain_number(cell)]
        words += YES_OR_NO if expected.is_zero_or_one else ()
        meanings, places = _meanings(feature, expected, words)
        found = do.match_words(raw, places)
        numbers = do.numbers_of_words(raw, found)
    source = numbers if unseen is None else do.constant(numbers, unseen)
    codes = sorted({number.value for number in map(plain_number, cells) if number})
    gap, *of_codes = sources_of(feature, expected, ["", *map(exact_text, codes)])
    if not np.isnan(gap):
        source = do.replace(source, numbers, None, gap)
    for code, value in zip(codes, of_codes, strict=True):
        source = do.replace(source, numbers, code, value)
    if takes_words(expected):
        for place, value in enumerate(meanings, 1):
            source = do.replace(source, found, place, value)
    return source


def _number_spellings(cells: Iterable[str]) -> list[str]:
    """The usual ways to write each number among these cells: 7, 7.0, 7,0, 07 and +7."""
    spellings = []
    for number in filter(None, map(plain_number, cells)):
        text = number_text(number.value)
        padded = text if "." in text else f"{text}.0"
        for written in (text, padded, f"{padded}0"):
            spellings += [written, written.replace(".", ",")]
        spellings += [f"0{text}", f"00{text}", f"+{text}"]
    return spellings


def _spellings(
    feature: Feature, expected: Expected, words: Iterable[str], otherwise: float
) -> Spellings:
    named = {tidy(cell) for cell in named_cells(feature, expected)}
    tidied = list(dict.fromkeys(map(tidy, words)))
    # To learn what a word means in any case, ask in a case that has no rule of its own.
    strangers = [
        next((case(word) for case in _CASES if case(word) not in named), word) for word in tidied
    ]
    folded = [word.casefold() for word in tidied]
    any_case = dict(zip(folded, sources_of(feature, expected, strangers), strict=True))
    as_typed = {
        word: source
        for word, source in zip(tidied, sources_of(feature, expected, tidied), strict=True)
        if not np.array_equal(source, any_case[word.casefold()], equal_nan=True)
    }
    # What falls to the pooled level needs no entry, and its name must not be shown.
    any_case = {word: source for word, source in any_case.items() if source != otherwise}
    return Spellings(as_typed, any_case, otherwise)


def _meanings(
    feature: Feature, expected: Expected, words: Sequence[str]
) -> tuple[list[float], Spellings]:
    """The sources that words among numbers stand for, and each word's place in them, from 1."""
    found = _spellings(feature, expected, words, np.inf)
    meanings = np.unique([*found.as_typed.values(), *found.any_case.values()])
    as_typed, any_case = (
        {word: int(np.searchsorted(meanings, source)) + 1.0 for word, source in sources.items()}
        for sources in (found.as_typed, found.any_case)
    )
    return meanings.tolist(), Spellings(as_typed, any_case, 0)
