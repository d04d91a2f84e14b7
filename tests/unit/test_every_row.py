"""A study that fits on every row, and corrects its scores by the bootstrap."""

import html
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import pycore
from pycore.export.calculator import calculator_html
from pycore.learners import AllSettings
from pycore.notices import flags_of
from pycore.randomness import Random
from pycore.recipe.selection import select
from pycore.views import interim, methods, runs
from tests.helpers import ALL_ROWS, FEATURES, clinic, command, fit
from tests.unit.test_disclosure import report, table_in

FRAME = clinic(120, gaps=False).assign(
    **{f"z{k}": np.sin(np.arange(120.0) ** 2 + k) for k in (1, 2)}
)
NUMBERS = ["age", "dose", "z1", "z2"]


def test_one_choice_holds_nothing_out_and_bootstraps():
    run = fit("diabetes", "Diabetes", features=["Age", "BMI"], impute="drop", use_every_row=True)
    assert (run.rows["validation"], run.rows["test"]) == (0, 0)
    assert (run.scores["optimism_corrected"]["samples"], run.settings.optimizer) == (200, "exact")
    assert "--use-every-row" in methods.command(run)
    assert "-size" not in methods.command(run)


@pytest.mark.parametrize("target", ["ill", "cost"])
def test_the_corrected_slope_is_the_mean_slope_of_the_samples_models(target):
    found = fit(FRAME, target, features=NUMBERS, use_every_row=True, bootstrap=12)
    truth = (FRAME.ill == "yes").to_numpy(float) if target == "ill" else FRAME.cost.to_numpy()
    family = sm.families.Binomial() if target == "ill" else sm.families.Gaussian()
    design, slopes = sm.add_constant(FRAME[NUMBERS].to_numpy()), []
    splitter = select(pycore.read_table(FRAME), AllSettings(target=target)).splitter(slice(None))
    for number in range(12):
        rows = splitter.resample(Random(42, f"bootstrap {number}"))
        linear = design @ sm.GLM(truth[rows], design[rows], family).fit().params
        slopes.append(sm.GLM(truth, sm.add_constant(linear), family).fit().params[1])
    scores = found.scores["optimism_corrected"]
    assert scores["calibration_slope"] == pytest.approx(np.mean(slopes), abs=1e-6)
    assert scores["calibration_slope_apparent"] == pytest.approx(1)


@pytest.mark.parametrize("route", [{"use_every_row": True}, ALL_ROWS])
def test_corrected_scores_lead_everywhere(route):
    model = pycore.train(FRAME, "ill", features=NUMBERS, bootstrap=20, jobs=1, **route)
    run, scores = model._run, model._run.scores["optimism_corrected"]
    right, auc = f"right {scores['accuracy']:.1%}", f"{scores['auc']:.3f}"
    assert right != f"right {scores['accuracy_apparent']:.1%}"
    page = report(run, FRAME)
    for words in (interim.summary(run, None, "Run 1")[0]["text"], model.summary(), page):
        assert f"calibration slope is {scores['calibration_slope']:.2f}" in words.replace("\n", " ")
    for words in (model.summary(), html.unescape(calculator_html(run)), page):
        assert f"by the bootstrap, the model is {right}" in words.replace("\n", " ")
    assert f"AUC {auc}, Calibration slope" in runs.listing(run)["score"]
    assert table_in(page, "Scores").Corrected["AUC"] == auc
    assert table_in(page, "All scores").AUC.iloc[0].startswith(auc)
    captions = [figure.split("</figure>")[0] for figure in page.split("<figure><h3>")[1:]]
    for title in ("ROC curve", "Confusion matrix", "Decision curve"):
        assert "Apparent" in next(text for text in captions if text.startswith(title))
    for found in (model.evaluate(), model.evaluate(FRAME)):
        assert found.value.auc == scores["auc"]
        assert found.apparent.auc == pytest.approx(scores["auc_apparent"])
        assert found.value.calibration_slope == scores["calibration_slope"]
        assert np.isnan(found.value.sensitivity)
    assert any("The corrected scores allow for that" in text for text in model.warnings)


def test_the_command_line_leads_with_them_at_any_threshold(tmp_path):
    table, saved = tmp_path / "study.csv", tmp_path / "model.json"
    FRAME[[*NUMBERS, "ill"]].to_csv(table, index=False)
    flags = ("--target", "ill", "--use-every-row", "--bootstrap", 8, "--jobs", 1)
    assert "corrected for optimism" in command("train", table, *flags, "--out", saved).stdout
    found = json.loads(command("evaluate", saved, table, "--threshold", 0.2, "--json").stdout)
    again = fit(table, "ill", use_every_row=True, bootstrap=8, threshold=0.2)
    assert found["optimism_corrected"]["accuracy"] == again.scores["optimism_corrected"]["accuracy"]


def test_a_small_table_is_offered_it_once():
    def offers(run):
        found = (*interim.notices(run), *interim.offer_of_every_row(run))
        return [flags_of(choice) for notice in found for choice in notice.choices]

    for rows, expected in ((30, 1), (300, 1), (3_000, 0)):
        run = fit(clinic(rows, gaps=False), "ill", features=FEATURES)
        assert offers(run).count("--use-every-row") == expected


def test_the_bootstrap_finds_no_skill_in_a_network_that_remembers_noise():
    noise = FRAME.assign(ill=np.random.default_rng(0).permutation(FRAME.ill))
    steps = {"hidden": [32], "epochs": 150, "batch_size": 0, "learning_rate": 0.05}
    run = fit(noise, "ill", features=NUMBERS, use_every_row=True, bootstrap=15, **steps)
    assert run.scores["train"]["auc"] > 0.9
    assert run.scores["optimism_corrected"]["auc"] < 0.55
    assert "too-few-to-tell" in {notice.code for notice in run.notices}


def test_a_search_says_that_the_bootstrap_did_not_repeat_it():
    model, _ = pycore.find_model(
        FRAME[:60], "cost", features=["age", "dose"], use_every_row=True, bootstrap=4, jobs=1
    )
    words = methods.paragraph(model._run)
    assert "The choice of model was not repeated" in words
    assert "test rows" not in words
    assert any("not for the search" in text for text in model.warnings)


def test_a_few_samples_without_events_are_passed_over_but_not_many():
    def counts(events):
        frame = FRAME.assign(visits=[2] * events + [0] * (len(FRAME) - events))
        steps = {"model": "poisson", "use_every_row": True, "bootstrap": 120}
        return fit(frame, "visits", features=["dose"], **steps)

    assert "could not be fitted, and did not count" in methods.paragraph(counts(3))
    with pytest.raises(pycore.PycoreError, match="resamples failed"):
        counts(1)


def test_noise_does_not_beat_a_baseline_that_has_the_exposure():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 12))).add_prefix("z")
    frame["holders"] = random.integers(10, 3_000, 60)
    frame["claims"] = random.poisson(0.1 * frame.holders)
    model = pycore.train(frame, "claims", exposure="holders", use_every_row=True, bootstrap=30)
    assert model.scores.r2["baseline"] > 0.9
    assert {"too-few-to-tell", "worse"} & {notice.code for notice in model.notices}
