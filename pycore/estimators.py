"""pycore's models as scikit-learn estimators, for arrays of numbers that may have gaps."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from pycore.backends.numpy.losses import softmax
from pycore.errors import TableError, import_extra
from pycore.learners import AllSettings, resolve
from pycore.model.coefficients import estimates, is_linear
from pycore.model.fit import Fit
from pycore.plain import Array
from pycore.recipe.roles import check_model_suits
from pycore.recipe.selection import Selection
from pycore.recipe.shaping import Shaped
from pycore.settings import Settings
from pycore.table.columns import Column, Table
from pycore.work import finish

import_extra("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

_CHECKS = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


def _features(x: Array) -> list[Column]:
    return [Column(f"x{place}", "number", values) for place, values in enumerate(x.T)]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """The parameters are those of docs/settings.md. It learns from every row that it is given,
    unless `validation_size` keeps some aside for early stopping."""

    def __init__(
        self,
        model: str | None = None,
        *,
        hidden: tuple[int, ...] = (),
        activation: str = "relu",
        degree: int | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        momentum: float = 0.0,
        l2: float = 0.0,
        batch_size: int | None = None,
        epochs: int | None = None,
        patience: int | None = None,
        validation_size: float = 0.0,
        scale: str = "standard",
        impute: str = "median",
        class_weights: str = "none",
        seed: int = Settings.seed,
        backend: str | None = None,
    ) -> None:
        self.model, self.hidden, self.activation, self.degree = model, hidden, activation, degree
        self.optimizer, self.learning_rate, self.momentum, self.l2 = (
            optimizer,
            learning_rate,
            momentum,
            l2,
        )
        self.batch_size, self.epochs, self.patience, self.validation_size = (
            batch_size,
            epochs,
            patience,
            validation_size,
        )
        self.scale, self.impute, self.class_weights, self.seed, self.backend = (
            scale,
            impute,
            class_weights,
            seed,
            backend,
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, x: Array, target: Column) -> Self:
        # Columns are taken as given: guessing at IDs would be a surprise inside a pipeline.
        table = Table("array", [*_features(x), target])
        task = "classes" if target.levels else "numbers"
        settings = AllSettings.parse(self.get_params())
        check_model_suits(task, settings)
        settings = replace(
            settings, target="y", features=tuple(table.names[:-1]), task=task, test_size=0
        )
        selection = Selection(Shaped(table), table, settings, {})
        self.model_ = finish(Fit(selection, resolve(selection), selection.split).run())[0]
        if is_linear(self.model_) and not self.model_.recipe.steps:
            self._set_coefficients(estimates(self.model_))
        return self

    def _set_coefficients(self, raw: Array) -> None:
        is_number = not self.model_.outcome.classes
        if raw.shape[1] > 1:
            raw = np.hstack([np.zeros((len(raw), 1)), raw])  # the first class is the reference
        self.intercept_, self.coef_ = (raw[0, 0], raw[1:, 0]) if is_number else (raw[0], raw[1:].T)

    def _outputs(self, x: Any) -> Array:
        check_is_fitted(self)
        return finish(
            self.model_.outputs(
                Table("array", _features(validate_data(self, x, reset=False, **_CHECKS)))
            )
        )


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Logistic or softmax regression, on polynomial terms if asked, or a network."""

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803 - scikit-learn's names
        x, y = validate_data(self, X, y, ensure_min_samples=2, **_CHECKS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise TableError("y holds one class only, so there is nothing to learn.")
        return self._fit(x, Column("y", "category", codes, tuple(map(str, self.classes_))))

    def predict_proba(self, X: Any) -> Array:  # noqa: N803
        return softmax(self._outputs(X)).T

    def predict(self, X: Any) -> Array:  # noqa: N803
        likeliest = self._outputs(X).argmax(axis=0)
        labels: Array = self.classes_[likeliest]
        return labels


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Linear or polynomial regression, or a network."""

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803
        x, y = validate_data(self, X, y, ensure_min_samples=2, y_numeric=True, **_CHECKS)
        return self._fit(x, Column("y", "number", y.astype(np.float64)))

    def predict(self, X: Any) -> Array:  # noqa: N803
        numbers: Array = self._outputs(X)[0]
        return numbers
