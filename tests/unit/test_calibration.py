"""Calibration of classes against statsmodels, and the coverage of its intervals."""

import numpy as np
import pytest
import statsmodels.api as sm
from patsy import dmatrix
from scipy import optimize, special
from sklearn.calibration import calibration_curve

import pycore
from pycore.distributions import Z_95
from pycore.evaluation import calibration
from pycore.evaluation.curves import risks_of
from pycore.evaluation.scores import Scored
from pycore.intervals import Intervals
from pycore.outcomes.classes import Classes
from tests.helpers import clinic, fit
from tests.unit.test_disclosure import figures_in, report

OUTCOME = Classes("y", (0.5, 0.5), ("no", "yes"), 1)
SLOPE, START = 0.6, -0.4


def scored_as(logits, truth, groups=None):
    return Scored(OUTCOME, np.asarray(truth, np.intp), np.vstack([0 * logits, logits]), groups)


def overconfident(random, rows, visits=1):
    """A subject's visits have like risks, and mostly the same luck."""
    logits = random.normal(-1, 1.8, rows).repeat(visits)
    luck = random.random(rows).repeat(visits)
    luck = np.where(random.random(len(luck)) < 0.7, luck, random.random(len(luck)))
    groups = np.arange(rows).repeat(visits) if visits > 1 else None
    return scored_as(logits, luck < special.expit(START + SLOPE * logits), groups)


def true_measures():
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    logits, weights = 1.8 * points - 1, weights / weights.sum()
    share = weights @ special.expit(START + SLOPE * logits)
    shift = optimize.brentq(lambda by: weights @ special.expit(logits + by) - share, -5, 5)
    return SLOPE, shift, share / (weights @ special.expit(logits))


def test_the_measures_and_bins_are_statsmodels_and_scikit_learns():
    scored = overconfident(np.random.default_rng(0), 5_000)
    truth, logits, risks = scored.truth, scored.outputs[1], scored.chances[1]
    found = calibration.calibration_of(risks_of(scored)).to_json()
    line = sm.Logit(truth, sm.add_constant(logits)).fit(disp=0)
    assert [found["slope"], *found["slope_ci"]] == pytest.approx(
        [line.params[1], *line.conf_int()[1]]
    )
    assert calibration.calibration_slope(scored) == found["slope"]
    level = sm.GLM(truth, np.ones(5_000), sm.families.Binomial(), offset=logits).fit(cov_type="HC0")
    assert found["intercept"] == pytest.approx(level.params[0])
    ratio = sm.GLM(truth, np.ones(5_000), sm.families.Poisson(), exposure=risks).fit(cov_type="HC0")
    assert found["observed_over_expected"] == pytest.approx(np.exp(ratio.params[0]))
    for ends, fitted, shares in (
        (found["intercept_ci"], level, truth - level.mu),
        (np.log(found["observed_over_expected_ci"]), ratio, truth - ratio.mu),
    ):
        # The standard error is statsmodels'. The multiplier is that of every other score.
        multiplier = Intervals(None).around(0, shares / np.linalg.norm(shares))[1]
        assert np.ptp(ends) / 2 / multiplier == pytest.approx(fitted.bse[0])
    expected = calibration_curve(truth, risks, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([found["observed"], found["predicted"]], expected)


def test_the_curve_and_its_band_are_a_natural_splines():
    scored = overconfident(np.random.default_rng(1), 800)
    logits, curve = scored.outputs[1], calibration.smooth_curve(risks_of(scored))
    knots = np.quantile(logits, [0.05, 0.35, 0.65, 0.95])
    spline = "cr(x, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1]) - 1"
    design, grid = (
        dmatrix(spline, {"x": x, "knots": knots}) for x in (logits, special.logit(curve.predicted))
    )
    fitted = sm.GLM(scored.truth, design, sm.families.Binomial()).fit(tol=1e-12)
    expected = fitted.get_prediction(grid)
    np.testing.assert_allclose(curve.observed, expected.predicted_mean, 1e-6)
    np.testing.assert_allclose([curve.low, curve.high], expected.conf_int().T, 1e-6)
    assert curve.predicted[-1] == pytest.approx(np.sort(scored.chances[1])[-5])


def test_the_slopes_error_in_groups_is_statsmodels():
    scored = overconfident(np.random.default_rng(2), 300, visits=3)
    risks, logits = risks_of(scored), scored.outputs[1]
    influence = risks.errors(logits[None], calibration.calibration_line(risks)).influence[1]
    theirs = sm.Logit(scored.truth, sm.add_constant(logits)).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": scored.groups, "use_correction": False}
    )
    assert np.linalg.norm(np.bincount(scored.groups, influence)) == pytest.approx(theirs.bse[1])
    assert 1 < np.ptp(calibration.slope_of(risks).interval) / 2 / Z_95 / theirs.bse[1] < 1.1


def coverages(draw, truths, true_curve, times):
    """Of each measure, and then of the band a quarter, half and three quarters of the way along."""
    hits = []
    for _ in range(times):
        risks = draw()
        curve, places = calibration.smooth_curve(risks), (15, 30, 45)
        ends = [each.interval for each in calibration.measures_of(risks)]
        ends += [(curve.low[place], curve.high[place]) for place in places]
        wanted = [*truths, *(true_curve(curve.predicted[place]) for place in places)]
        hits.append([low <= true <= high for (low, high), true in zip(ends, wanted, strict=True)])
    return np.mean(hits, axis=0)


def true_curve(risk):
    return special.expit(START + SLOPE * special.logit(risk))


@pytest.mark.parametrize("visits", [1, 4])
def test_each_interval_covers_the_truth(visits):
    random = np.random.default_rng(3)
    found = coverages(
        lambda: risks_of(overconfident(random, 150, visits)), true_measures(), true_curve, 250
    )
    assert 0.91 <= found.min() <= found.max() <= 0.99


@pytest.mark.parametrize(
    "logits", [np.zeros(40), np.linspace(-3, 3, 40), np.repeat([-800.0, 800.0], 20)]
)
def test_risks_that_are_all_alike_or_never_wrong_have_no_slope(logits):
    scored = scored_as(logits, np.arange(40) >= 20)
    found = calibration.calibration_of(risks_of(scored))
    assert (found.measures.slope.value, found.curve) == (None, None)
    assert found.measures.observed_over_expected.value == pytest.approx(1)


def test_a_reports_calibration_shows_no_fewer_than_five_rows():
    frame, other = clinic(), clinic(seed=1)
    run = fit(frame, "ill", features=("age", "dose"))
    page = report(run, other)
    _, smooth, _, _, bars = dict(figures_in(page))["Calibration"]["data"]
    assert sum(bars["y"]) == 400
    assert min(filter(None, bars["y"])) >= 5
    model = pycore.Model(run)
    risks = model.predict(other).p_yes.to_numpy()
    assert np.abs(risks[:, None] - [smooth["x"][0], smooth["x"][-1]]).min() > 1e-9
    exact = model.details(other)["calibration"]
    assert "{:.2f} ({:.2f} to {:.2f})".format(exact["slope"], *exact["slope_ci"]) in page
