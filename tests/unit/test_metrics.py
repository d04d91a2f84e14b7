import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics as oracle
from statsmodels.stats.proportion import proportion_confint

from pycore.evaluation import curves
from pycore.evaluation.scores import Scored
from pycore.outcomes.classes import Classes, auc_with_influence
from pycore.outcomes.numbers import Numbers


def classified(random, rows, classes=2, ties=False, groups=None):
    logits = random.normal(size=(classes, rows)) - 0.6 * np.arange(classes)[:, None]
    logits = logits.round() if ties else logits
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=0)
    outcome = Classes(
        "y", (1 / classes,) * classes, tuple("abcd"[:classes]), 1 if classes == 2 else None
    )
    return Scored(outcome, truth, logits, groups)


def numbers(random, rows):
    predicted = random.normal(size=rows)
    return Scored(
        Numbers("y", (0.0,), 0.0, 3.0),
        predicted + random.normal(0, 0.7, rows),
        predicted[None],
    )


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_are_scikit_learns(classes, ties):
    scored = classified(np.random.default_rng(1), 300, classes, ties)
    found, truth, chances = scored.metrics(), scored.truth, scored.chances.T
    np.testing.assert_allclose(chances, special.softmax(scored.outputs.T, axis=1))
    scores = chances[:, 1] if classes == 2 else chances
    predicted = (scores >= 0.5).astype(int) if classes == 2 else scores.argmax(axis=1)
    assert found["accuracy"] == pytest.approx(oracle.accuracy_score(truth, predicted))
    assert found["auc"] == pytest.approx(oracle.roc_auc_score(truth, scores, multi_class="ovr"))
    assert found["log_loss"] == pytest.approx(oracle.log_loss(truth, chances))
    assert found["brier"] == pytest.approx(oracle.brier_score_loss(truth, scores))
    assert found["confusion"] == oracle.confusion_matrix(truth, predicted).tolist()
    precision, recall, *_ = oracle.precision_recall_fscore_support(truth, predicted)
    assert found["precision"] + found["recall"] == pytest.approx([*precision, *recall])
    assert found["accuracy_ci"] == pytest.approx(
        proportion_confint((truth == predicted).sum(), 300, method="wilson")
    )
    if classes == 2:
        assert [
            found[name] for name in ("specificity", "sensitivity", "npv", "ppv")
        ] == pytest.approx([*recall, *precision])


def test_an_empty_class_gives_none_and_not_a_number():
    scored = classified(np.random.default_rng(1), 200)
    found = scored.take(scored.truth == 0).metrics()
    assert (found["auc"], found["sensitivity"], found["sensitivity_ci"], found["recall"][1]) == (
        None,
    ) * 4
    several = classified(np.random.default_rng(1), 200, 3)
    several = several.take(several.truth < 2)
    aucs = [oracle.roc_auc_score(several.truth == k, several.chances[k]) for k in (0, 1)]
    assert several.metrics()["auc"] == pytest.approx(np.mean(aucs))


def test_number_metrics_are_scikit_learns():
    scored = numbers(np.random.default_rng(1), 80)
    found, pair = scored.metrics(), (scored.truth, scored.predicted)
    expected = (
        oracle.root_mean_squared_error(*pair),
        oracle.mean_absolute_error(*pair),
        oracle.r2_score(*pair),
    )
    assert (found["rmse"], found["mae"], found["r2"]) == pytest.approx(expected)
    assert scored.take(np.array([0])).metrics()["r2"] is None


def test_the_aucs_variance_is_delongs():
    scored = classified(np.random.default_rng(2), 150, ties=True)
    scores, is_event = scored.chances[1], scored.truth == 1
    wins = (np.sign(scores[is_event][:, None] - scores[~is_event]) + 1) / 2
    variance = sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    auc, influence = auc_with_influence(scores, is_event)
    assert auc == pytest.approx(
        stats.mannwhitneyu(scores[is_event], scores[~is_event]).statistic / wins.size
    )
    assert (influence**2).sum() == pytest.approx(variance)


@pytest.mark.parametrize("ties", [False, True])
def test_curves_are_scikit_learns(ties):
    scored = classified(np.random.default_rng(3), 400, ties=ties)
    truth, scores, sweep = scored.truth, scored.chances[1], curves.Sweep.of(scored, 1)
    alarms, found, thresholds = (
        a[1:] for a in oracle.roc_curve(truth, scores, drop_intermediate=False)
    )
    np.testing.assert_allclose([sweep.false_alarms, sweep.sensitivity], [alarms, found])
    np.testing.assert_allclose(
        sweep.precision[::-1], oracle.precision_recall_curve(truth, scores)[0][:-1]
    )
    assert sweep.average_precision == pytest.approx(oracle.average_precision_score(truth, scores))
    assert list(scores >= sweep.balanced_threshold()) == list(
        scores >= thresholds[np.argmax(found - alarms)]
    )
    (_, false), (_, true) = oracle.confusion_matrix(truth, scores >= 0.2)
    benefit = curves.risks_of(scored).net_benefit(np.array([0.2]))[0]
    assert benefit == pytest.approx((true - false / 4) / 400)
    assert sweep.area == pytest.approx(oracle.roc_auc_score(truth, scores))
    sure = scored.chances.max(axis=0) >= 0.8
    accuracy = oracle.accuracy_score(truth[sure], scores[sure] >= 0.5)
    assert np.ravel(curves.coverage(scored, np.array([0.8]))) == pytest.approx(
        [sure.mean(), accuracy]
    )


def _repeated_patients(random, rows):
    patients = np.repeat(np.arange(rows), 4)
    return classified(random, rows, groups=np.arange(rows)).take(patients)


@pytest.mark.parametrize(
    "draw",
    [classified, lambda random, rows: classified(random, rows, 3), numbers, _repeated_patients],
)
def test_intervals_cover_at_about_their_stated_rate(draw):
    random = np.random.default_rng(5)
    truth = draw(random, 300_000).metrics(intervals=False)
    samples = [draw(random, 150).metrics() for _ in range(700)]
    for name in (key.removesuffix("_ci") for key in samples[0] if key.endswith("_ci")):
        covered = np.mean(
            [low <= truth[name] <= high for low, high in (s[f"{name}_ci"] for s in samples)]
        )
        assert 0.925 <= covered <= 0.98, name


@pytest.mark.parametrize("events", [1, 2, 5, 10])
def test_the_aucs_interval_covers_with_a_handful_of_events(events):
    random, truth = np.random.default_rng(6), (np.arange(80) < events).astype(int)
    outcome, covered = Classes("y", (0.5, 0.5), ("a", "b"), 1), []
    for _ in range(400):
        logits = np.array([np.zeros(80), random.normal(truth)])
        low, high = Scored(outcome, truth, logits).metrics()["auc_ci"]
        covered.append(low <= stats.norm.cdf(2**-0.5) <= high)
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize("gap", [5, 6])
def test_the_losses_intervals_cover_for_a_model_that_is_seldom_wrong(gap):
    random, outcome = np.random.default_rng(7), Classes("y", (0.5, 0.5), ("a", "b"), 1)

    def draw(rows):
        truth = random.integers(0, 2, rows)
        logits = gap * random.normal(gap * (truth - 0.5))
        return Scored(outcome, truth, np.array([np.zeros(rows), logits]))

    truth = draw(500_000).metrics(intervals=False)
    samples = [draw(120).metrics() for _ in range(400)]
    for name in ("log_loss", "brier"):
        covered = [low <= truth[name] <= high for low, high in (s[f"{name}_ci"] for s in samples)]
        assert np.mean(covered) >= 0.925, name
