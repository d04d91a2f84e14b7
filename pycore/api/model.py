"""A trained model, as Python programs hold it."""

import os
import warnings
from dataclasses import asdict, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from pycore.api.figures import figures_in
from pycore.errors import SettingsError
from pycore.evaluation.comparison import Comparison, Side
from pycore.evaluation.details import details_of, hazards_of
from pycore.evaluation.evaluation import NEW, Evaluation
from pycore.evaluation.optimism import SLOPE
from pycore.evaluation.search import Leaderboard
from pycore.export.files import export_model, write_report
from pycore.model import storage
from pycore.model.baseline_survival import baseline_survival
from pycore.model.coefficients import coefficients
from pycore.model.contributions import contributions_of_likeliest
from pycore.model.effects import effect_of
from pycore.model.holdings import Holdings
from pycore.model.joint_tests import joint_tests
from pycore.model.predict import predict_blocks, predict_table
from pycore.model.rules import rules
from pycore.model.run import RESAMPLED, Run
from pycore.notices import Notice, with_keywords
from pycore.parallel import ParallelPool
from pycore.plain import Json
from pycore.project import workflows
from pycore.project.project import Project
from pycore.project.reading import table_for
from pycore.settings import Reading
from pycore.table.columns import Table
from pycore.table.dataframe import data_frame, is_frame
from pycore.table.files import load_table
from pycore.views import blocks, diagnostics, effects, equation, results, training
from pycore.views.terminal import as_text
from pycore.work import finish

if TYPE_CHECKING:
    from pandas import DataFrame

    from pycore.api.plotly_figure import Figure

Source: TypeAlias = "str | os.PathLike[str] | Table | DataFrame | Json | list[Json]"


def as_table(source: Source) -> Table:
    return source if isinstance(source, Table) else finish(load_table(source))


def _beside_baseline(run: Run, metrics: Json, baseline: Json) -> "DataFrame":
    rows = {
        name: [metrics[name], *(metrics.get(f"{name}_ci") or (None, None)), baseline.get(name)]
        for name in (*run.outcome.metrics, SLOPE)
        if name in metrics
    }
    return data_frame(
        list(rows.values()), list(rows), ["value", "low", "high", "baseline"], dtype=float
    )


def _stored_scores(run: Run) -> "DataFrame":
    scores, part = run.judged.scores, run.leading_part
    if part not in RESAMPLED:
        return _beside_baseline(run, scores[part], scores["baseline"])
    apparent = results.apparent_scores(run)
    frame = _beside_baseline(run, dict.fromkeys(apparent) | scores[part], scores["baseline"])
    return frame.assign(apparent=[apparent.get(name) for name in frame.index])


def _joined(pieces: list[Json]) -> Json:
    """Columns that came in pieces: each is an array, or a list of texts."""
    joined: Json = {}
    for name, first in pieces[0].items():
        parts = [piece[name] for piece in pieces]
        joined[name] = list(chain(*parts)) if isinstance(first, list) else np.concatenate(parts)
    return joined


def leaderboard_frame(leaderboard: Leaderboard) -> "DataFrame":
    records = leaderboard.records()
    return data_frame(list(map(blocks.flattened, records))).set_index("model")


class InProject(NamedTuple):
    project: Project
    number: int


class Model:
    """Made by `pycore.train`, `pycore.find_model` or `pycore.load`."""

    def __init__(self, run: Run, home: InProject | None = None) -> None:
        self._run, self._model, self._judged, self._home = run, run.model, run.judged, home

    def __getstate__(self) -> Json:
        """A pickled model must not take its project's tables with it."""
        return self.__dict__ | {"_home": None}

    def _seen(self) -> Run:
        """For whatever shows test scores: its project counts the runs whose scores were seen."""
        if self._run.earlier:
            return self._run  # which has no test scores
        if self._home and self._home.number in self._home.project.runs:
            counted = finish(self._home.project.see_test_rows(self._home.number))
            self._run = replace(self._run, runs_tested=counted.runs_tested)
        return self._run

    def _own(self, trained_on: "Source | None") -> Table | None:
        if trained_on is not None:
            return self._table(trained_on)
        if self._home and self._home.number in self._home.project.runs:
            return finish(self._home.project.table_learned_from(self._home.number))
        return None

    def __repr__(self) -> str:
        return f"<Model of {self._model.outcome.name}: {self._model.title}>"

    @property
    def features(self) -> list[str]:
        return self._model.recipe.names

    @property
    def classes(self) -> list[str]:
        """Empty for a model of a number."""
        return list(self._model.outcome.classes)

    @property
    def settings(self) -> Json:
        """The settings as they were used, with nothing left to choose."""
        return self._model.settings.to_json()

    @property
    def warnings(self) -> list[str]:
        return [notice.text for notice in self._run.notices]

    @property
    def notices(self) -> list[Notice]:
        """Its warnings, and the questions about its table that were still open."""
        return list(self._run.notices)

    @property
    def holds(self) -> Holdings:
        """What its file and its exports take with them of the table. Print it before you share."""
        return Holdings.of(self._run)

    @property
    def sample_size(self) -> Json | None:
        """The rows and events that a regression needs by Riley's criteria, and if it had them."""
        size = self._run.developed.sample_size
        return None if size is None else size.to_json()

    @property
    def suggested_threshold(self) -> float | None:
        return self._run.suggested_threshold

    @property
    def scores(self) -> "DataFrame":
        """One row each for train, validation, test, baseline and any resampling."""
        scores = self._seen().judged.scores
        return data_frame(list(map(blocks.flattened, scores.values())), list(scores))

    @property
    def history(self) -> "DataFrame":
        curves = {
            name: curve for name, curve in asdict(self._judged.training.history).items() if curve
        }
        return data_frame(curves, range(1, len(curves.get("loss", ())) + 1)).rename_axis("epoch")

    @property
    def coefficients(self) -> "DataFrame":
        """In the table's own units; empty for a model that has none."""
        return data_frame(list(map(blocks.flattened, coefficients(self._model))))

    @property
    def joint_tests(self) -> "DataFrame":
        """Of each feature with several terms, of its non-linearity, and of each interaction."""
        return data_frame(joint_tests(self._model))

    @property
    def baseline_survival(self) -> "DataFrame":
        """By time, for the case in `attrs["case"]`; empty but for a time to an event."""
        found = baseline_survival(self._model)
        if found is None:
            return data_frame()
        frame = data_frame(found["points"]).set_index("time")
        frame.attrs = {"case": found["case"]}
        return frame

    @property
    def rules(self) -> "DataFrame":
        """One row for each leaf of a single tree; empty for any other model."""
        return data_frame(rules(self._model))

    @property
    def knots(self) -> dict[str, list[float]]:
        return effects.knots_of(self._model)

    @property
    def equation(self) -> str | None:
        """With all that it takes to compute a prediction by hand. None but for a regression."""
        return equation.equation_text(self._run)

    def curve(self, feature: str, *, by: str | None = None) -> "DataFrame":
        """Its fitted values with 95% intervals: log odds, for classes. There is a curve for some
        values of `by`, which is by default a feature that it interacts with. `attrs["held"]` has
        the typical values of the others."""
        effect = effect_of(self._model, feature, by)
        frame = data_frame(list(map(blocks.flattened, effect.records(self._model))))
        frame.attrs = {"by": effect.partner, "held": effect.held}
        return frame

    def summary(self) -> str:
        found = [*training.overview(self._seen()), *map(blocks.notice, self.warnings)]
        return as_text(
            block | {key: with_keywords(block[key]) for key in ("text", "caption") if key in block}
            for block in found
        )

    def predict(self, table: Source, *, interval: bool = False) -> "DataFrame":
        """One row for each case: prediction, p_<class>... and note. A dict is one case."""
        if isinstance(table, Table):
            return data_frame(
                predict_table(self._model, self._model.conform(table), {}, interval=interval)
            )
        predicted = predict_blocks(self._model, table, Reading(), lambda _: None, interval=interval)
        frame = data_frame(_joined([block.added for block in predicted]))
        return frame.set_axis(table.index) if is_frame(table) else frame  # type: ignore[union-attr]

    def contributions(self, case: Json) -> "DataFrame":
        """How far each feature moves one case from a typical one: in log odds, for classes.
        `columns.name` says which."""
        (block,) = predict_blocks(self._model, case, Reading(), lambda _: None)
        explained, typical, moves = contributions_of_likeliest(self._model, block.features)
        frame = data_frame({"contribution": [typical, *moves.values()]}, ["(typical case)", *moves])
        return frame.rename_axis(columns=explained)

    def _table(self, source: Source) -> Table:
        if isinstance(source, Table):
            return source
        return finish(table_for(self._model, source, Reading()))

    def _evaluation(self, source: Source, trained_on: "Source | None" = None) -> Evaluation:
        found = finish(
            workflows.evaluate(self._run, self._table(source), own=self._own(trained_on))
        )
        if found.selection or found.known_as != NEW:
            self._seen()
        return found

    def _compared_with(
        self, first: "Model", source: Source, trained_on: "Source | None"
    ) -> Comparison:
        sides = (
            Side(each._run, each._table(source), each._own(trained_on)) for each in (first, self)
        )
        found = finish(Comparison.of(*sides))
        for model, evaluation in ((first, found.first), (self, found.second)):
            if evaluation.shows_test_rows:
                model._seen()
        return found

    def evaluate(
        self,
        table: "Source | None" = None,
        *,
        by: str | None = None,
        trained_on: "Source | None" = None,
    ) -> "DataFrame":
        """Scores with 95% intervals, beside the baseline; with `by`, for each subgroup.

        They come from the test rows of the model's own table, and from every row of any other.
        Rows that it learned from are left out, given its project or the table it was `trained_on`.
        If it held no rows out, its own table's scores are the resampled ones, beside `apparent`.
        """
        if table is None:
            if by:
                raise SettingsError("Subgroups need the rows. Give the table too.")
            return _stored_scores(self._seen())
        evaluation = self._evaluation(table, trained_on)
        for notice in evaluation.about_table:
            warnings.warn(notice.text, stacklevel=2)
        if by is None and evaluation.selection and self._run.leading_part in RESAMPLED:
            return _stored_scores(self._run)
        if by is None:
            return _beside_baseline(
                self._run, evaluation.scored.metrics(), evaluation.scored.baseline().metrics()
            )
        groups = evaluation.subgroups(by)
        return data_frame(
            [{"rows": g["rows"]} | blocks.flattened(g["test"]) for g in groups],
            [g["level"] for g in groups],
        )

    def importance(self, table: Source) -> "DataFrame":
        """How much the loss rises when each feature is shuffled."""
        found = finish(diagnostics.importance_of(self._evaluation(table)))
        return data_frame([each._asdict() for each in found]).set_index("feature")

    def proportional_hazards(self, table: Source) -> "DataFrame":
        """Whether each feature's effect stays the same over time, as in R's cox.zph."""
        if self._model.outcome.horizon is None:
            raise SettingsError("Only a model of a time to an event has hazards.")
        tests = finish(hazards_of(self._evaluation(table)))
        return data_frame(tests, columns=["feature", "chi_square", "df", "p", "grows"]).set_index(
            "feature"
        )

    def details(self, table: Source) -> Json:
        """The numbers behind the calibration, decision-curve and partial-dependence figures."""
        return finish(details_of(self._evaluation(table)))

    def figures(
        self, table: "Source | None" = None, *, feature: str | None = None
    ) -> "dict[str, Figure]":
        """Figures by title. With a table they include the evaluation, and `feature`'s effect."""
        found = training.figures_of(self._seen(), None)
        found += equation.coefficient_view(self._run, {"feature": feature})
        if table is not None:
            evaluation = self._evaluation(table)
            found += [results.main_chart(evaluation), *diagnostics.curves_of(evaluation, {})]
            found += diagnostics.decision(evaluation) if self.classes else []
            found += diagnostics.reliance(
                evaluation, finish(diagnostics.importance_of(evaluation)), {"feature": feature}
            )
        return figures_in(found)

    def with_decision(
        self, table: Source, *, threshold: float | None = None, confidence: float | None = None
    ) -> "Model":
        """A copy with another threshold or confidence floor, scored again on its own table."""
        given, own = self._table(table), self._own(None)
        work = workflows.decide(self._run, given, threshold, confidence, ParallelPool(), own)
        return Model(finish(work), self._home)

    def refit(self, table: Source) -> "Model":
        """The same recipe on every row of its table. It keeps this model's scores."""
        return Model(finish(workflows.refit(self._run, self._table(table))), self._home)

    def recalibrate(
        self,
        table: Source,
        *,
        trained_on: "Source | None" = None,
        threshold: float | None = None,
        confidence: float | None = None,
    ) -> "Model":
        """A new model, with an intercept and a slope fitted to a second table's outcomes.

        Rows that it learned from are left out, given its project or the table it was `trained_on`.
        """
        given, own = self._table(table), self._own(trained_on)
        work = workflows.recalibrate(self._run, given, own, threshold, confidence)
        return Model(finish(work), self._home)

    def verify(self, table: Source, backend: str | None = None) -> Json:
        """Repeat the run, and report the largest differences and whether it `agrees`."""
        return finish(workflows.verify(self._run, self._table(table), backend).work())

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self._run, path)

    def report(
        self,
        table: Source,
        path: str | os.PathLike[str],
        *,
        with_rows: bool = False,
        trained_on: "Source | None" = None,
        compare_with: "Model | None" = None,
    ) -> None:
        own = self._own(trained_on)
        comparison = self._compared_with(compare_with, table, trained_on) if compare_with else None
        finish(
            write_report(
                self._seen(),
                self._table(table),
                path,
                with_rows=with_rows,
                own=own,
                comparison=comparison,
            )
        )

    def export(self, path: str | os.PathLike[str], *, to: str) -> None:
        """`to` is onnx, keras, html or python."""
        export_model(self._seen() if to == "html" else self._run, to, path)
