"""Stated limits, checked before the memory is asked for."""

from dataclasses import dataclass

from pycore.errors import LimitError
from pycore.release import IN_BROWSER


@dataclass(frozen=True)
class Limit:
    unit: str
    browser: int
    native: int
    remedy: str

    @property
    def most(self) -> int:
        return self.browser if IN_BROWSER else self.native

    def check(self, amount: int, subject: str) -> None:
        if amount <= self.most:
            return
        where = "in the browser " if IN_BROWSER else ""
        message = (
            f"{subject} {amount:,} {self.unit}, and the limit {where}is {self.most:,}. "
            f"{self.remedy}"
        )
        if IN_BROWSER and amount <= self.native:
            message += " Or run `pycore serve --native`: the same page, with higher limits."
        raise LimitError(message)


_FEWER = "Keep only the rows and columns that you need."
FILE_BYTES = Limit("bytes", 1_000_000_000, 16_000_000_000, _FEWER)
WORKBOOK_BYTES = Limit("bytes", 600_000_000, 4_000_000_000, "Save the sheet as CSV.")
MODEL_BYTES = Limit("bytes", 200_000_000, 2_000_000_000, "Check that this is a model file.")
PROJECT_BYTES = Limit(
    "bytes", 2_000_000_000, 16_000_000_000, "Delete the runs of tables that you no longer need."
)
RUNS = Limit("runs", 1_000, 1_000, "Delete some, or start another project.")
NOTES = Limit("characters", 1_000_000, 1_000_000, "Shorten them.")
COLUMNS = Limit("columns", 5_000, 20_000, "Keep the columns that you need, one case to a row.")
TABLE_CELLS = Limit("cells", 80_000_000, 1_000_000_000, _FEWER)
MATRIX_CELLS = Limit(
    "cells", 120_000_000, 1_200_000_000, "Use fewer features, categories or a lower degree."
)
BATCH_CELLS = Limit("cells", 50_000_000, 500_000_000, "Use a smaller batch size.")
POLYNOMIAL_TERMS = Limit("terms", 5_000, 20_000, "Lower the degree, or use fewer features.")
INTERACTION_TERMS = Limit("terms", 1_000, 5_000, "Choose fewer, or features with fewer levels.")
PARAMETERS = Limit("parameters", 2_000_000, 20_000_000, "Use smaller hidden layers.")
DEEPEST_TREE, MOST_TREES = 10, 10_000
LEAF_VALUES = Limit("leaf values", 3_000_000, 30_000_000, "Use fewer trees, or a smaller depth.")
HISTOGRAM_CELLS = Limit("cells", 30_000_000, 300_000_000, "Use a smaller depth, or fewer features.")
EXACT_PARAMETERS = Limit("parameters", 1_500, 6_000, "Use the Adam optimiser, or fewer features.")
IMPUTED_TERMS = Limit(
    "terms", 1_500, 6_000, "Use fewer features, or fill gaps with the median (--impute median)."
)
_IN_STEPS = "Derive a column for a part of it first."
FORMULA = Limit("characters", 2_000, 2_000, _IN_STEPS)
FORMULA_OPERATORS = Limit("operators and brackets", 100, 100, _IN_STEPS)
FORMULA_DEPTH = Limit("brackets", 20, 20, _IN_STEPS)
FORMULAS = Limit("formulas", 100, 100, "Remove those that you do not need.")
CLASSES = Limit("classes", 100, 100, "Choose another outcome, or predict it as a number.")
