"""Every setting, with its default, range and help, stated once for the forms and the CLI."""

from __future__ import annotations

from dataclasses import dataclass

from pycore.errors import Choice
from pycore.options import Options, option

KINDS = ("number", "category", "date", "text", "id")
SEPARATORS = {
    "comma": "Comma",
    "semicolon": "Semicolon",
    "tab": "Tab",
    "bar": "Bar",
    "space": "Spaces",
    "aligned": "Two or more spaces",
    "none": "None (one column)",
}
NO_COLUMN, ALL_COLUMNS = "none", "all"
KEEP_GAPS = "keep"
USE_EVERY_ROW = Choice("Use every row", "use_every_row", ("true",))
OPTIMIZERS = {"exact": "Exact fit", "adam": "Adam", "sgd": "SGD"}


# fmt: off
@dataclass(frozen=True)
class Reading(Options):
    """How a file becomes a table. Whatever is not given is worked out from the file."""

    separator: str | None = option(
        None, "choice", "Separator", "What stands between cells.", choices=SEPARATORS)
    decimal: str | None = option(
        None, "choice", "Decimal mark", "The mark in 1.5 or 1,5.",
        choices={"point": "Point (1.5)", "comma": "Comma (1,5)"})
    dates: str | None = option(
        None, "choice", "Dates", "Which comes first in 03/04/2024, where nothing shows it.",
        choices={"day-first": "Day first", "month-first": "Month first"})
    header: int | None = option(
        None, "whole", "Header line", "The line with the column names; 0 if there is none.",
        high=1_000)
    header_lines: int | None = option(
        None, "whole", "Header depth", "How many lines the header takes.", low=1, high=10)
    keep_rows: bool = option(
        False, "flag", "Keep every row",
        "Every line below the header is a case, even a total or a note.")
    skip_lines: tuple[int, ...] = option(
        (), "wholes", "Lines to skip", "Lines of the file that are no cases, by number.",
        low=1, high=1e10)
    quotes: str | None = option(
        None, "choice", "Quotes", "Whether a quoted cell may hold several lines.",
        choices={"multiline": "May hold several lines", "line": "End with their line"})
    encoding: str | None = option(
        None, "name", "Encoding", "The text encoding, such as utf-8, cp1252 or shift_jis.")
    sheet: str | None = option(None, "name", "Sheet", "A workbook's sheet, or a file in a zip.")
    kinds: tuple[str, ...] = option(
        (), "names", "Column kinds", f"COLUMN=KIND, where KIND is one of {', '.join(KINDS)}.")
    missing: tuple[str, ...] = option(
        (), "values", "Extra missing values",
        "Values that mean missing: -999 for every column, or Insulin=0 for one.")
    recode: tuple[str, ...] = option(
        (), "entries", "Recoded values",
        "COLUMN:FROM=TO reads one value as another, as in cigarettes:None=0.")
    units: tuple[str, ...] = option(
        (), "names", "Units",
        "COLUMN=UNIT names the unit of bare numbers, as in age=years. Others are converted to it.")
    accept: tuple[str, ...] = option(
        (), "names", "Accepted as read",
        "Questions to ask no more: a notice's CODE, or COLUMN:CODE.")

    def __post_init__(self) -> None:
        # People type the character itself as readily as its name.
        marks = {",": "comma", ";": "semicolon", "\t": "tab", "\\t": "tab", "|": "bar",
                 " ": "space", ".": "point"}
        for name in ("separator", "decimal"):
            object.__setattr__(self, name, marks.get(getattr(self, name), getattr(self, name)))
        super().__post_init__()

    def choosing(self, choice: Choice) -> Reading:
        if choice.setting == "sheet":
            # Another sheet is another table, to which nothing chosen for this one applies.
            return Reading(sheet=choice.values[0])
        earlier = getattr(self, choice.setting)
        if not isinstance(earlier, tuple):
            value = choice.values[0] if choice.values else True
            return Reading.parse(self.to_json() | {choice.setting: value})
        if choice.setting in ("kinds", "units"):
            columns = {entry.rpartition("=")[0] for entry in choice.values}
            earlier = tuple(entry for entry in earlier if entry.rpartition("=")[0] not in columns)
        return Reading.parse(self.to_json() | {choice.setting: (*earlier, *choice.values)})


def _iterative(settings: Settings) -> bool:
    return settings.optimizer != "exact"


def _holds_out(settings: Settings) -> bool:
    return not settings.use_every_row


def _classes(settings: Settings) -> bool:
    return settings.task in (None, "classes")


def _survival(settings: Settings) -> bool:
    return settings.event is not None


@dataclass(frozen=True)
class Settings(Options):
    """How a model is made. Whatever is None is chosen to suit the table.

    These are the shared ones. `learners.AllSettings` adds those of each outcome and learner, and
    the choices of `task` and `model`.
    """

    target: str | None = option(None, "name", "Outcome", "The column to predict.")
    features: tuple[str, ...] = option(
        (), "names", "Features",
        "The columns to predict from. By default, all but IDs, dates, free text and constants.")
    leave_out: tuple[str, ...] = option(
        (), "names", "Left out", "Columns that are not to be among the default features.")
    categorical: tuple[str, ...] = option(
        (), "names", "Categorical", "Columns whose numbers are codes for categories.")
    derive: tuple[str, ...] = option(
        (), "formulas", "Derived columns",
        'A new column, as in "BMI = Weight / (Height / 100) ** 2". Repeatable.')
    date_parts: tuple[str, ...] = option(
        (), "names", "Dates as features",
        "Dates whose trend, month, weekday and hour become features, where they vary.")
    filter: tuple[str, ...] = option(
        (), "formulas", "Filter",
        "The rows to keep, as in \"Age >= 40 and Sex == 'F'\". Repeatable.")
    drop_duplicates: tuple[str, ...] = option(
        (), "names", "Duplicates dropped",
        "Keep only the first of the rows that agree in these columns, or in all.",
        if_true=ALL_COLUMNS)
    spline: tuple[str, ...] = option(
        (), "names", "Splines",
        "Numbers whose effect may curve, as in Age,Glucose:5: restricted cubic splines, with 4 "
        "knots unless given.", shape="COLUMN:KNOTS,...", joiner=":")
    interact: tuple[str, ...] = option(
        (), "names", "Interactions",
        "Pairs of features whose effects depend on each other, as in Age*Sex,Dose*Weight.",
        shape="A*B,...", joiner="*")
    reference: tuple[str, ...] = option(
        (), "entries", "Reference levels",
        "The level or class that a column's others are compared with. Repeatable.",
        shape="COLUMN=LEVEL", joiner="=")
    task: str | None = option(None, "name", "Task", "")
    positive: str | None = option(
        None, "name", "Positive class", "Of two classes, the one that counts as the event.",
        applies=_classes, section="Preparation")
    model: str | None = option(None, "name", "Model", "")
    event: str | None = option(
        None, "name", "Event column",
        "Where the outcome is a time: the column that says whether the event was seen then.",
        applies=lambda s: s.task in (None, "numbers", "survival"), section="Model")
    event_value: str | None = option(
        None, "name", "Event value", "Its value that means the event. Any other is censored.",
        applies=_survival, section="Model")
    horizon: float | None = option(
        None, "number", "Horizon", "The time by which risks are given, in the outcome's unit.",
        low=1e-9, high=1e15, applies=_survival, section="Model")
    exposure: str | None = option(
        None, "name", "Exposure",
        "The column that a count is proportional to, such as time at risk or population.",
        applies=lambda s: s.task in (None, "counts"), section="Model")
    degree: int | None = option(
        None, "whole", "Degree", "The highest power, with interactions between features.",
        low=1, high=20, section="Model")
    optimizer: str | None = option(
        None, "choice", "Optimiser",
        "An exact fit solves for the best weights; Adam and SGD learn them step by step.",
        choices=OPTIMIZERS, section="Model")
    learning_rate: float | None = option(
        None, "number", "Learning rate",
        "How far each step moves the weights; for trees, the share of each correction to keep.",
        low=1e-12, high=1e6, applies=_iterative, section="Learning")
    momentum: float = option(
        0.0, "number", "Momentum", "The share of SGD's last step that carries into the next.",
        high=0.999, applies=lambda s: s.optimizer == "sgd", section="Learning")
    l2: float = option(
        0.0, "number", "L2 penalty", ("Keeps the weights small, against overfitting."),
        high=1e6, section="Learning")
    batch_size: int | None = option(
        None, "whole", "Batch size", "Rows for each step; 0 uses them all.",
        high=1e9, applies=_iterative, section="Learning")
    epochs: int | None = option(
        None, "whole", "Epochs", "The most passes over the rows.",
        low=1, high=1_000_000, applies=_iterative, section="Learning")
    patience: int | None = option(
        None, "whole", "Patience",
        "End after this many epochs or trees with no better validation loss, and keep the best "
        "model; 0 turns this off.", high=1_000_000, applies=_iterative, section="Learning")
    use_every_row: bool = option(
        False, "flag", "Use every row",
        "Hold no rows out, and correct the scores by the bootstrap, as a small study should.",
        section="Model")
    test_size: float = option(
        0.2, "number", "Test share", "The share of rows kept aside for the final score.", high=0.8,
        applies=_holds_out, section="Checks")
    validation_size: float = option(
        0.15, "number", "Validation share",
        "The share of rows kept aside to watch progress and compare runs.", high=0.8,
        applies=_holds_out, section="Checks")
    group: str | None = option(
        None, "name", "Group",
        "A column, such as a patient, whose rows stay together in a split. By default, the "
        "subjects that the table shows.", section="Checks")
    repeated_ids: str = option(
        "group", "choice", "Related rows",
        "Whether subjects and copies of a row are looked for, and kept on one side of a split.",
        choices={"group": "Keep them together", "ignore": "Ignore"}, section="Checks")
    time_split: str | None = option(
        None, "name", "Split by time",
        "Train on the past and test on the latest rows, by this column, or none. By default, a "
        "date along which the outcome changes.", section="Checks")
    scale: str = option(
        "standard", "choice", "Scaling", "Whether numbers are brought to mean 0 and spread 1.",
        choices={"standard": "Standardise", "none": "Leave as they are"}, section="Preparation")
    impute: str | None = option(
        None, "choice", "Fill gaps with",
        "By default multiple imputation where there are p-values, nothing for trees, and "
        "otherwise the median.",
        choices={"multiple": "Multiple imputation", "median": "The median", "mean": "The mean",
                 "zero": "Zero", "drop": "Nothing: drop the row",
                 KEEP_GAPS: "Nothing: trees take gaps"},
        section="Preparation")
    class_weights: str = option(
        "none", "choice", "Class weights",
        "Balanced weights find more of a rare class, but overstate its probability.",
        choices={"none": "None", "balanced": "Balanced"}, applies=_classes,
        section="Preparation")
    threshold: float = option(
        0.5, "number", "Threshold", "The probability from which the positive class is predicted.",
        high=1, applies=lambda s: s.positive is not None)
    tune_threshold: bool = option(
        False, "flag", "Use the suggested threshold",
        "The one that best balances sensitivity and specificity, found without the test rows.",
        applies=lambda s: s.positive is not None)
    confidence: float = option(
        0.0, "number", "Confidence floor",
        'Answer "unsure" when no class is this probable. With two classes the unsure band moves '
        "with the threshold, and always surrounds it.",
        high=1, applies=_classes)
    folds: int = option(
        0, "whole", "Folds", "Also cross-validate with this many folds; 0 turns this off.",
        high=1_000, section="Checks")
    repeats: int = option(
        1, "whole", "Repeats", "How many times to cross-validate, each with new folds.",
        low=1, high=100, applies=lambda s: s.folds > 0 and not s.time_column, section="Checks")
    bootstrap: int = option(
        0, "whole", "Bootstrap samples",
        "Also correct for optimism with this many resamples. With 0 there are none, unless every "
        "row is used.", high=10_000, section="Checks")
    expected_r2: float | None = option(
        None, "number", "Expected R²",
        "Cox and Snell's, from an earlier study, to work out the sample size that is needed.",
        low=1e-4, high=0.99, section="Checks")
    seed: int = option(
        42, "whole", "Seed", "Fixes the split, the first weights and the shuffles.", high=2**32 - 1,
        section="Checks")
    backend: str | None = option(
        None, "choice", "Backend", "By default TensorFlow where it is installed, else NumPy.",
        choices={"numpy": "NumPy", "tensorflow": "TensorFlow"}, applies=_iterative,
        section="Learning")

    @property
    def outcome_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.target, self.event)))

    @property
    def time_column(self) -> str | None:
        return None if self.time_split == NO_COLUMN else self.time_split
# fmt: on
