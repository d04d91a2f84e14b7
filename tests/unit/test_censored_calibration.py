"""Calibration, decision and ROC curves at a horizon: against R's survival, and by simulation."""

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from pycore.evaluation import calibration
from pycore.evaluation.censored_risks import CensoredRisks
from pycore.evaluation.curves import Sweep
from tests import helpers
from tests.unit.test_calibration import coverages
from tests.unit.test_disclosure import figures_in, report

HORIZON, SLOPE, START = 5.0, 0.7, -0.3


def risk_of(linear):
    return 1 - np.exp(-np.exp(linear))


def simulated(random, rows, visits=1, *, in_tenths=False):
    """Risks that are too extreme. Times `in_tenths` have many ties."""
    linear = random.normal(-0.8, 1.1, rows).repeat(visits)
    luck = random.exponential(size=rows).repeat(visits)
    luck = np.where(random.random(len(luck)) < 0.7, luck, random.exponential(size=len(luck)))
    events = HORIZON * luck / np.exp(START + SLOPE * linear)
    lost = random.exponential(10, len(luck))
    if in_tenths:
        events, lost = np.ceil(events * 10) / 10, np.ceil(lost * 10) / 10
    truth = np.column_stack([np.minimum(events, lost), events <= lost])
    groups = np.arange(rows).repeat(visits) if visits > 1 else None
    return CensoredRisks("it", risk_of(linear), linear, groups, truth, HORIZON)


def tied():
    return simulated(np.random.default_rng(0), 300, visits=2, in_tenths=True)


def ungrouped(risks):
    return CensoredRisks("it", risks.risks, risks.linear, None, risks.truth, HORIZON)


def kaplan_meier(truth):
    """The risk by the horizon, and Greenwood's error."""
    curve = SurvfuncRight(*truth.T)
    last = np.searchsorted(curve.surv_times, HORIZON, "right") - 1
    return 1 - curve.surv_prob[last], curve.surv_prob_se[last]


def test_the_measures_are_statsmodels():
    risks = ungrouped(tied())
    time, seen = risks.truth.T
    cox = PHReg(np.minimum(time, HORIZON), risks.linear, seen * (time <= HORIZON), ties="efron")
    cox, found = cox.fit(), calibration.measures_of(risks)
    assert [found.slope.value, *found.slope.interval] == pytest.approx(
        [cox.params[0], *cox.conf_int()[0]]
    )
    observed, error = kaplan_meier(risks.truth)
    assert np.linalg.norm(risks.observed()[1]) == pytest.approx(error)
    assert found.observed_over_expected.value == pytest.approx(observed / risks.risks.mean())
    assert risk_of(risks.linear + found.intercept.value).mean() == pytest.approx(observed)
    lowest = risks.risks <= np.quantile(risks.risks, 0.1)
    first_bin = calibration.bins_of(risks).observed[0]
    assert first_bin == pytest.approx(kaplan_meier(risks.truth[lowest])[0])


def test_the_curve_its_band_and_the_grouped_error_are_rs():
    """With d as tied(), x at the curve's points 0, 30 and 59, and k <- c(.05, .35, .65, .95):

    d$y <- Surv(pmin(d$time, 5), d$seen * (d$time <= 5)); knots <- quantile(d$x, k)
    fit <- coxph(y ~ rcspline.eval(x, knots, inclx = TRUE), d)
    summary(survfit(fit, data.frame(x), conf.type = "log-log"), times = 5)
    sqrt(vcov(coxph(y ~ x, d, cluster = group)))
    """
    risks = tied()
    curve = calibration.smooth_curve(ungrouped(risks))
    found = 1 - np.array([curve.observed, curve.high, curve.low])[:, [0, 30, 59]]
    survival_low_and_high = [
        [0.8899614451, 0.6000921717, 0.10181707018],
        [0.6822114544, 0.5372663049, 0.02257560164],
        [0.9650862049, 0.6571990030, 0.25238468209],
    ]
    np.testing.assert_allclose(found, survival_low_and_high, 1e-6)
    line = calibration.calibration_line(risks)
    influence = risks.errors(risks.linear[None], line).influence[1]
    assert np.linalg.norm(np.bincount(risks.groups, influence)) == pytest.approx(0.07796359209)


def test_net_benefit_is_by_kaplan_meier_among_those_flagged():
    risks, thresholds = tied(), np.array([0.2, 0.5])

    def benefit(flagged, threshold):
        risk = kaplan_meier(risks.truth[flagged])[0]
        return flagged.mean() * (risk - (1 - risk) * threshold / (1 - threshold))

    of_model, of_all = risks.net_benefit(thresholds)
    assert of_model == pytest.approx([benefit(risks.risks >= t, t) for t in thresholds])
    assert of_all == pytest.approx([benefit(risks.risks >= 0, t) for t in thresholds])


def test_the_roc_curve_is_that_of_complete_follow_up():
    random = np.random.default_rng(1)
    risks = simulated(random, 60_000)
    by_then = random.random(60_000) < risk_of(START + SLOPE * risks.linear)
    complete = roc_auc_score(by_then, risks.risks)
    assert Sweep.of_risks(risks).area == pytest.approx(complete, abs=0.006)
    seen = (risks.truth[:, 1] > 0) & (risks.truth[:, 0] <= HORIZON)
    assert abs(roc_auc_score(seen, risks.risks) - complete) > 0.012


def test_a_report_has_the_curves_unless_few_had_the_event():
    other = helpers.followed(seed=1)
    run = helpers.fit(helpers.followed(), "months", event="died", horizon=24, features=("age",))
    page = report(run, other, with_rows=True)
    assert "no individual's row" in page
    assert "net benefit are by Kaplan-Meier" in page
    drawn = dict(figures_in(page))
    assert {"Calibration", "Decision curve", "ROC curve"} <= drawn.keys()
    assert min(filter(None, drawn["Calibration"]["data"][-1]["y"])) >= 5
    assert "Observed over expected" in page
    is_early = (other.died == 1) & (other.months <= 24)
    page = report(run, other[~is_early | (is_early.cumsum() <= 4)])
    assert "curves at the horizon: withheld" in page
    assert "Observed over expected" not in page


def true_measures():
    linear = -0.8 + 1.1 * special.ndtri((np.arange(20_000) + 0.5) / 20_000)
    share = risk_of(START + SLOPE * linear).mean()
    shift = optimize.brentq(lambda by: risk_of(linear + by).mean() - share, -5, 5)
    return SLOPE, shift, share / risk_of(linear).mean()


def true_curve(risk):
    return risk_of(START + SLOPE * np.log(-np.log1p(-risk)))


@pytest.mark.parametrize("visits", [1, 4])
def test_each_interval_covers_the_truth(visits):
    random = np.random.default_rng(2)
    found = coverages(lambda: simulated(random, 150, visits), true_measures(), true_curve, 200)
    assert 0.9 <= found.min() <= found.max() <= 0.99
