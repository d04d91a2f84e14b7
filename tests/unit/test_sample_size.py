"""Riley's criteria, against the papers' worked examples, and as a run applies them."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import pycore
from pycore.evaluation import riley
from pycore.evaluation.sample_size import r2_interval
from pycore.evaluation.trainer import refit
from pycore.model import storage
from pycore.work import finish
from tests.helpers import ALL_ROWS, clinic, command, fit

FEATURES = ("age", "site", "dose")


def needs(run):
    return {criterion.name: criterion.rows for criterion in run.sample_size.criteria}


def too_few(run):
    return [notice.text for notice in run.notices if notice.code == "too-few"]


def noise(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
    return frame, random


@pytest.mark.parametrize(
    ("parameters", "r2", "share", "expected"),
    [
        (24, 0.288, 0.174, (623, 662, 221)),  # Chagas disease, at 4.8 events a parameter
        (30, 0.1845, 0.47, (1308, 709, 383)),
        (30, 0.05, 0.05, (5249, None, 73)),  # pre-eclampsia
    ],
)
def test_two_classes_need_what_pmsampsize_says(parameters, r2, share, expected):
    """pmsampsize(type = "b", csrsquared = r2, parameters = parameters, prevalence = share)"""
    shares = [share, 1 - share]
    optimism = riley.for_optimism(parameters, r2, riley.greatest_r2_of_classes(shares))
    found = riley.for_shrinkage(parameters, r2), expected[1] and optimism, riley.for_shares(shares)
    assert found == expected


def test_a_time_to_an_event_needs_what_the_papers_say():
    """Recurrent thrombosis: 5,143 people, at 23 events a parameter."""
    rows = riley.for_shrinkage(30, 0.051)
    assert (rows, int(rows * 0.065 * 2.07 / 30)) == (5143, 23)
    assert round(riley.greatest_r2_of_survival(0.065 * 2.07), 2) == 0.55
    # pmsampsize("s", 0.08543513, 23, rate = 0.01090496, timepoint = 72, meanfup = 68)
    greatest = round(riley.greatest_r2_of_survival(0.01090496 * 68), 2)
    assert greatest == 0.85
    assert riley.for_optimism(23, 0.08543513, greatest) == pytest.approx(507, abs=1)  # it rounds
    # It gives the risk as 0.527 to 0.561 with 2,306 rows, and the margin falls as their root.
    assert riley.for_risk_by(72, 0.01090496, 68) == pytest.approx(2306 * (0.017 / 0.05) ** 2, 0.01)


def test_a_number_needs_what_the_papers_say():
    """Lung function, and then fat-free mass."""
    found = riley.for_linear_shrinkage(25, 0.2), riley.for_linear_optimism(25, 0.2)
    assert (*found, riley.for_spread(25)) == (918, 401, 259)
    assert riley.for_linear_shrinkage(20, 0.9) < riley.for_spread(20) == 254
    rows = riley.for_mean(5, 1.3)
    margins = [stats.t.ppf(0.975, n - 6) * 1.3 / n**0.5 for n in (rows - 1, rows)]
    assert margins[0] > 0.1 >= margins[1]


@pytest.mark.parametrize(("ratio", "parameters"), [(30, 4), (120, 20), (900, 60)])
def test_the_interval_of_r2_is_near_the_noncentral_one(ratio, parameters):
    def end(share):
        return optimize.brentq(lambda nc: stats.ncx2.cdf(ratio, parameters, nc) - share, 0.01, 2e3)

    found = np.array(r2_interval(ratio, 10**6, parameters)) * 10**6
    assert end(0.975) * 0.9 < found[0] < end(0.975)
    assert found[1] == pytest.approx(end(0.025), rel=0.04)


def test_a_run_applies_them_to_its_own_rows_and_parameters():
    frame = clinic(300, gaps=False)
    run = fit(frame, "ill", features=FEATURES, expected_r2=0.1, **ALL_ROWS)
    share = (frame.ill == "yes").mean()
    assert needs(run)["shrinkage"] == math.ceil(4 / (-0.1 * math.log(1 - 0.1 / 0.9))) == 340
    assert needs(run)["risk"] == math.ceil(stats.norm.ppf(0.975) ** 2 * 400 * share * (1 - share))
    (text,) = too_few(run)
    rows = needs(run)["risk"]
    assert f"{rows} rows with {math.ceil(rows * share)} events" in text
    assert "overall risk" in text
    assert "R² of 0.1 (as given)" in text
    assert storage.from_text(storage.to_text(run)).sample_size == run.sample_size


def test_a_strong_fit_lowers_the_need_only_as_far_as_it_proves():
    frame = clinic(600, gaps=False)
    run = fit(frame, "ill", features=FEATURES, **ALL_ROWS)
    design = sm.add_constant(pd.get_dummies(frame[list(FEATURES)], drop_first=True, dtype=float))
    ratio = sm.Logit(frame.ill == "yes", design).fit(disp=0).llr
    assert run.sample_size.r2 == pytest.approx(r2_interval(ratio, 600, 4)[0], abs=1e-9)
    assert 0.15 * run.sample_size.greatest_r2 < run.sample_size.r2 < 1 - math.exp((4 - ratio) / 600)
    assert not too_few(run)


def test_a_want_of_precision_alone_is_told_without_a_warning():
    model = pycore.train(clinic(200, gaps=False), "cost", features=FEATURES, **ALL_ROWS)
    assert (model.sample_size["met"], model.sample_size["rows_needed"]) == (False, 238)
    assert "too-few" not in [notice.code for notice in model.notices]
    assert "too few for precision" in " ".join(model.summary().split())


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_an_overfitted_r2_excuses_nothing(kind):
    """The apparent R² is about 0.4, which would ask for some 800 rows, and not thousands."""
    frame, random = noise(130, 50)
    frame["y"] = random.random(130) < 0.5 if kind == "classes" else random.normal(size=130)
    run = fit(frame, "y", **ALL_ROWS)
    assert run.sample_size.r2 <= 0.15 * run.sample_size.greatest_r2
    assert needs(run)["shrinkage"] > 2_500
    assert too_few(run)


def test_weak_effects_need_more_than_ten_events_a_parameter():
    frame, random = noise(2_000, 20)
    frame["y"] = 0.2 * frame.x0 + random.logistic(size=2_000) > 0
    run = fit(frame, "y", **ALL_ROWS)
    assert run.sample_size.r2_source == "at_most"
    assert "overfit" in too_few(run)[0]
    # A penalty that hides the effects does not show that there are none.
    assert fit(frame, "y", l2=5.0, **ALL_ROWS).sample_size.r2_source == "usual"


def test_the_rarest_pair_of_classes_sets_the_need():
    frame, random = noise(500, 6)
    frame["y"] = random.permutation(["a"] * 400 + ["b"] * 60 + ["c"] * 40)
    run = fit(frame, "y", l2=0.1, **ALL_ROWS)
    r2 = 0.15 * (1 - (0.6**0.6 * 0.4**0.4) ** 2)
    assert needs(run)["shrinkage"] == 5 * math.ceil(6 / (-0.1 * math.log(1 - r2 / 0.9)))
    assert needs(run)["risk"] == math.ceil(stats.chi2.isf(0.05 / 3, 1) * 0.8 * 0.2 / 0.05**2)
    assert run.sample_size.parameters == 12


def test_a_cox_model_uses_its_partial_likelihood():
    frame, random = noise(400, 3)
    times, ends = random.exponential(np.exp(-frame.x0)), random.uniform(0, 3, 400)
    frame["t"], frame["seen"] = np.minimum(times, ends).round(2) + 0.01, (times < ends).astype(int)
    size = fit(frame, "t", model="cox", event="seen", horizon=1.0, **ALL_ROWS).sample_size
    cox = sm.PHReg(frame.t, frame[["x0", "x1", "x2"]], frame.seen, ties="efron")
    ratio = 2 * (cox.fit().llf - cox.loglike(np.zeros(3)))
    assert size.r2 == pytest.approx(r2_interval(ratio, 400, 3)[0], abs=1e-7)
    assert size.to_json()["events"] == frame.seen.sum()


def test_the_unit_of_an_amount_does_not_change_what_a_poisson_model_needs():
    frame, random = noise(300, 8)
    frame["y"] = random.gamma(1.0, np.exp(0.3 * frame.x0))
    found = [
        needs(fit(frame.assign(y=frame.y * unit), "y", model="poisson", **ALL_ROWS))
        for unit in (1, 1_000)
    ]
    assert found[0] == found[1]
    assert found[0]["shrinkage"] > 300


def test_a_refit_is_judged_on_all_the_rows():
    table = pycore.read_table(clinic(420, gaps=False))
    run = fit(table, "ill", features=FEATURES, expected_r2=0.1)
    whole = finish(refit(run, table))
    assert too_few(run)
    assert (whole.sample_size.rows, too_few(whole)) == (420, [])


def test_the_json_and_the_report_say_so_when_it_is_met(tmp_path):
    clinic(900, gaps=False)[[*FEATURES, "ill"]].to_csv(table := tmp_path / "t.csv", index=False)
    done = command("train", table, "--target", "ill", "--json", "--out", tmp_path / "m.json")
    found = json.loads(done.stdout)["sample_size"]
    assert (found["met"], found["criterion"], found["parameters"]) == (True, "risk", 4)
    model = pycore.load(tmp_path / "m.json")
    assert model.sample_size == found
    model.report(table, tmp_path / "r.html")
    need = (
        f"{found['rows_needed']} rows with {found['events_needed']} events to estimate 4 parameters"
    )
    assert need in (tmp_path / "r.html").read_text()
