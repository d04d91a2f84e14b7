"""The record of how a model's risks were corrected on a second table."""

from dataclasses import dataclass

from pycore.parts import Part
from pycore.plain import Json
from pycore.settings import Reading


@dataclass(frozen=True)
class Recalibration(Part, tag="recalibration"):
    """The new log odds, or log cumulative hazard, is `intercept` plus `slope` times the old."""

    intercept: float
    slope: float
    fewest: int  # the rows with the event, or those without it
    before: Json  # the earlier model's calibration and error on those rows
    reading: Reading  # of the second table
    shared_rows: int  # that were left out of it, since the first table has them too
