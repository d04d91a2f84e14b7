"""Classification from first look to honest verdict."""

from functools import partial

from pycore.lessons.diabetes import looking, models
from pycore.lessons.diabetes.columns import suits, with_zeros, without_zeros
from pycore.lessons.diabetes.models import three
from pycore.lessons.lesson import Lesson, Step

_AsGiven = partial(Step, reading=with_zeros)
_Cleaned = partial(Step, reading=without_zeros)

LESSON = Lesson(
    "diabetes",
    "Classify diabetes",
    "From a first look at the data to three models, and why accuracy misleads.",
    [
        _AsGiven("Class balance and the baseline", looking.balance),
        _AsGiven("Blood sugar and age", looking.histograms),
        _AsGiven("Gaps and impossible zeros", looking.gaps),
        _Cleaned("Two scatters", looking.scatters),
        _Cleaned(
            "One-hot labels, softmax and cross-entropy", models.softmax, lambda s: three(s)[:1]
        ),
        _Cleaned("Model 1: blood sugar alone", models.first_model, lambda s: three(s)[:1]),
        _Cleaned("Model 2: four features", models.second_model, lambda s: three(s)[:2]),
        _Cleaned("Model 3: a small network", models.network, three),
        _Cleaned(
            "What shortcuts cost",
            models.shortcuts,
            models.with_shortcuts,
            shows=models.best_prepared,
        ),
        _Cleaned("Accuracy hides missed cases", models.missed_cases, lambda s: three(s)[2:]),
        _Cleaned(
            "Declining to answer",
            models.declining,
            lambda s: [three(s)[2] | {"confidence": models.FLOOR}],
        ),
    ],
    accepts=suits,
)
