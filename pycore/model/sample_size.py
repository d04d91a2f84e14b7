"""How many rows a regression needs, as its run records it."""

from dataclasses import asdict, dataclass

from pycore.parts import require
from pycore.plain import Json

# The criteria, of which the first two are about overfitting.
SHRINKAGE, OPTIMISM, RISK, SPREAD, MEAN = "shrinkage", "optimism", "risk", "spread", "mean"
AIMS = {
    SHRINKAGE: "effects that are overstated by at most a tenth",
    OPTIMISM: "an R² that is overstated by at most 0.05",
    RISK: "the overall risk to within 5 points",
    SPREAD: "the spread of the errors to within a tenth",
    MEAN: "the mean outcome to within a tenth",
}
# Where the assumed R² comes from.
GIVEN, USUAL, AT_LEAST, AT_MOST = "given", "usual", "at_least", "at_most"
SOURCES = {
    GIVEN: "as given",
    USUAL: "15% of the greatest possible, as is usual with no earlier study",
    AT_LEAST: "the lower 95% limit of the fit's own",
    AT_MOST: "the upper 95% limit of the fit's own, or 1% of the greatest",
}


@dataclass(frozen=True)
class Criterion:
    name: str
    rows: int


@dataclass(frozen=True)
class SampleSize:
    """`r2` is Cox and Snell's. `event_share` is that of the rows with an event, or of the rarest
    class, and None for an amount. `are_related` says that the rows come in groups."""

    rows: int
    parameters: int
    event_share: float | None
    r2: float
    greatest_r2: float
    r2_source: str
    criteria: tuple[Criterion, ...]
    are_related: bool = False

    @property
    def strictest(self) -> Criterion:
        return max(self.criteria, key=lambda criterion: criterion.rows)

    @property
    def is_met(self) -> bool:
        return self.rows >= self.strictest.rows

    @property
    def may_overfit(self) -> bool:
        return any(c.rows > self.rows for c in self.criteria if c.name in (SHRINKAGE, OPTIMISM))

    def events_in(self, rows: int) -> int | None:
        return None if self.event_share is None else -int(-round(rows * self.event_share, 6) // 1)

    @property
    def assumption(self) -> str:
        return f"a Cox-Snell R² of {self.r2:.3g} ({SOURCES[self.r2_source]})"

    @property
    def need(self) -> str:
        """As in "612 rows with 147 events"."""
        rows = self.strictest.rows
        events = self.events_in(rows)
        return f"{rows:,} rows" + (f" with {events:,} events" if events else "")

    def check(self) -> None:
        require(self.criteria and all(c.name in AIMS for c in self.criteria), "criteria")
        require(self.r2_source in SOURCES, "r2_source")
        require(self.event_share is None or 0 <= self.event_share <= 1, "event_share")

    def to_json(self) -> Json:
        return {
            "met": self.is_met,
            "rows": self.rows,
            "events": self.events_in(self.rows),
            "parameters": self.parameters,
            "rows_needed": self.strictest.rows,
            "events_needed": self.events_in(self.strictest.rows),
            "criterion": self.strictest.name,
            "r2": self.r2,
            "greatest_r2": self.greatest_r2,
            "r2_source": self.r2_source,
            "criteria": [asdict(c) | {"events": self.events_in(c.rows)} for c in self.criteria],
        }
