"""Made-up counts and costs. Run this to see how often their intervals hold the truth."""

import sys

import numpy as np

from pycore.intervals import Intervals
from tests.simulations import fitted, terms

EFFECTS = {"x": 0.4, "arm": -0.5}
# Each turns means into outcomes.
SCATTERS = {
    "Poisson counts": lambda random, mean: random.poisson(mean),
    "Negative binomial counts": lambda random, mean: random.poisson(random.gamma(1, mean)),
    "Gamma costs": lambda random, mean: random.gamma(1, 1_000 * mean),
    "Log-normal costs, 30% zero": lambda random, mean: (
        1_000 * mean * random.lognormal(0, 1, len(mean)) * (random.random(len(mean)) > 0.3)
    ),
}


def cases(random, rows, scatter="Negative binomial counts", groups=0, gaps=0.0):
    """`x` confounds `arm`, and is missing more often where the outcome is high."""
    x, years = random.normal(size=rows), random.uniform(0.2, 3, rows)
    arm, columns, shared = 1.0 * (x + random.normal(size=rows) > 0), {}, 0.0
    if groups:
        columns["group"] = group = np.arange(rows) % groups
        arm, shared = group % 2.0, random.normal(0, 0.5, groups)[group]
    mean = years * np.exp(0.7 + EFFECTS["x"] * x + EFFECTS["arm"] * arm + shared)
    y = SCATTERS[scatter](random, mean).astype(float)
    x[random.random(rows) < gaps * np.where(y > np.median(y), 1.5, 0.5)] = np.nan
    return columns | {"x": x, "arm": arm, "years": years, "y": y}


def coverage(times, rows, **how):
    """For each effect, the share of its intervals that hold it."""
    random, held = np.random.default_rng(0), []
    for _ in range(times):
        found = terms(cases(random, rows, **how), task="counts", exposure="years")
        held.append([found[n]["ci"][0] <= true <= found[n]["ci"][1] for n, true in EFFECTS.items()])
    return np.mean(held, axis=0)


def score_coverage(times, rows, scatter):
    """The same for one model's scores on new rows, whose truth is found from very many."""
    random = np.random.default_rng(0)
    model = fitted(cases(random, 500, scatter), task="counts", exposure="years")

    def scores(count, sure):
        new = cases(random, count, scatter)
        outputs = model.forward(model.recipe.encode([new["x"], new["arm"]]))
        return model.outcome.score(outputs, np.column_stack([new["y"], new["years"]]), 0.5, sure)

    truth, each = scores(1_000_000, None), [scores(rows, Intervals(None)) for _ in range(times)]
    return {
        name: float(np.mean([s[f"{name}_ci"][0] <= true <= s[f"{name}_ci"][1] for s in each]))
        for name, true in truth.items()
    }


def main(times=1_000):
    for scatter in SCATTERS:
        print(scatter, *(f"{n} rows {coverage(times, n, scatter=scatter)}" for n in (50, 500)))
        print("  scores on 200 rows", score_coverage(times, 200, scatter))
    for groups in (10, 50):
        print(f"{groups} groups", coverage(times, 500, groups=groups))
    print("30% gaps", coverage(times // 4, 300, gaps=0.3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
