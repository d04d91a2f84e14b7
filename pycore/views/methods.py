"""How a model was made: in words, as a command, and as Python."""

import shlex
from dataclasses import replace

from pycore.errors import counted
from pycore.learners import learner_of
from pycore.learners.cox import MOST_LEFT_OUT
from pycore.learners.members import Members
from pycore.learners.trees.bins import FEW_LEVELS
from pycore.model.coefficients import inference_of
from pycore.model.joint_tests import joint_tests
from pycore.model.run import FailedRun, Run
from pycore.options import flag_name
from pycore.recipe.features import CategoryFeature
from pycore.settings import ALL_COLUMNS, KEEP_GAPS, Reading, Settings
from pycore.table.disclosure import LEAST_ROWS
from pycore.views import recalibration, validation
from pycore.views.counts import about_counts

_FILLS = {"median": "the median", "mean": "the mean", "zero": "zero"}


def brief(run: Run | FailedRun) -> str:
    if isinstance(run, Run) and run.earlier:
        first = run.earlier.judged
        first = replace(first, model=replace(first.model, settings=run.settings))
        return f"{brief(first)}, developed on {first.origin.name}"
    settings = run.judged.settings if isinstance(run, Run) else run.settings
    parts = [counted(len(settings.features), "feature")]
    parts += learner_of(settings).details(settings, run.history)
    unusual = {
        "as counts": settings.task == "counts" and settings.model != "poisson",
        f"per {settings.exposure}": settings.exposure is not None,
        "filtered": bool(settings.filter),
        "duplicates dropped": bool(settings.drop_duplicates),
        counted(len(settings.spline), "spline"): bool(settings.spline),
        counted(len(settings.interact), "interaction"): bool(settings.interact),
        "unscaled": settings.scale == "none",
        f"gaps as {settings.impute}": settings.impute in ("mean", "zero"),
        "multiple imputation": settings.impute == "multiple",
        "complete cases": settings.impute == "drop",
        f"threshold {settings.threshold:g}": settings.threshold != 0.5,
        f"floor {settings.confidence:g}": settings.confidence > 0,
        f"grouped by {settings.group}": settings.group is not None,
        f"split by {settings.time_column}": settings.time_column is not None,
        f"{settings.folds} folds": settings.folds > 0,
        "every row": settings.use_every_row,
        "bootstrapped": settings.bootstrap > 0,
        "balanced weights": settings.class_weights != "none",
        f"seed {settings.seed}": settings.seed != Settings.seed,
    }
    return ", ".join([*parts, *(words for words, holds in unusual.items() if holds)])


def repeatable(run: Run) -> Settings:
    """Settings that make this model again on either backend."""
    judged = run.judged
    settings = replace(judged.settings, backend=None)
    if judged.training.ending == "stopped":
        settings = learner_of(settings).repeating(settings, judged.training)
    return replace(settings, threshold=0.5) if settings.tune_threshold else settings


def _as_argument(name: str) -> str:
    return "./" + name if name.startswith("-") else name


def command(run: Run, out: str = "model.json") -> str:
    if run.earlier and run.model.recalibration:
        words = ["pycore", "recalibrate", "first.json", _as_argument(run.origin.name)]
        words += run.model.recalibration.reading.to_arguments()
        for name, value in recalibration.arguments_of(run).items():
            words += [f"--{flag_name(name)}", _as_argument(str(value))]
        return f"{command(run.earlier, 'first.json')}\n{shlex.join([*words, '--out', out])}"
    settings, words = repeatable(run), ["pycore", "train", _as_argument(run.origin.name)]
    words += run.origin.reading.to_arguments() + settings.to_arguments()
    if "seed" not in settings.changed():
        words += ["--seed", str(settings.seed)]
    if run.evaluated:
        words.append("--refit")
    return shlex.join([*words, "--out", out])


def report_command(table_name: str) -> str:
    return shlex.join(["pycore", "report", "model.json", table_name, "--out", "report.html"])


def verify_command(run: Run) -> str:
    return shlex.join(
        ["pycore", "verify", "model.json", run.origin.name, "--backend", "tensorflow"]
    )


def _written(value: object) -> str:
    return repr(list(value) if isinstance(value, tuple) else value)


def _read_table(name: str, reading: Reading) -> str:
    keywords = "".join(f", {key}={_written(value)}" for key, value in reading.changed().items())
    return f"pycore.read_table({name!r}{keywords})"


def script(run: Run, table: str | None = None) -> str:
    """`table` is an expression for the one that it learned from, if no file of that name has it."""
    first = run.developed
    arguments = repeatable(first).changed() | {"seed": first.settings.seed}
    lines = [
        "import pycore",
        "",
        f"table = {table or _read_table(first.origin.name, first.origin.reading)}",
        "model = pycore.train(",
        "    table,",
        *(f"    {key}={_written(value)}," for key, value in arguments.items()),
        ")",
    ]
    if first.evaluated:
        lines.append("model = model.refit(table)")
    if second := run.model.recalibration:
        # Given a name, a table is read just as the model's own columns were.
        given = [repr(run.origin.name)]
        if second.reading != Reading():
            given = [_read_table(run.origin.name, second.reading)]
        for key, value in recalibration.arguments_of(run).items():
            given.append(f"{key}={'table' if key == 'trained_on' else value}")
        lines.append(f"model = model.recalibrate({', '.join(given)})")
    return "\n".join([*lines, "print(model.summary())", 'model.save("model.json")', ""])


def paragraph(run: Run, *later: str) -> str:
    """`later` says what was done with the finished model."""
    recalibrated, run = recalibration.methods_sentences(run), run.developed
    judged = run.judged
    sentences = [
        *_about_shape(judged),
        _about_split(judged),
        *_about_preparation(judged),
        *_about_terms(run),
        _described(judged),
        *about_counts(judged, cluster_of(judged)),
        *_about_checks(judged),
    ]
    if run.evaluated:
        sentences.append(_about_refit(run))
    versions = ", ".join(f"{name} {version}" for name, version in run.versions.items())
    return " ".join([*sentences, *recalibrated, *later, f"Software: Pycore Lab ({versions})."])


def _described(run: Run) -> str:
    return learner_of(run.settings).describe(run.settings, run.outcome, run.training)


def _about_refit(run: Run) -> str:
    """Without validation rows to stop by, a refit may need other settings."""
    words = f"The final model was then refitted on all {run.rows['train']:,} rows"
    if _described(run) == _described(run.judged):
        words += ", with the same settings."
    else:
        words += f". That time, {_described(run)[0].lower()}{_described(run)[1:]}"
    return f"{words} The scores are those from before the refit."


def _about_shape(run: Run) -> list[str]:
    steps, duplicates, sentences = run.model.steps, run.settings.drop_duplicates, []
    if duplicates:
        columns = "every column" if duplicates == (ALL_COLUMNS,) else ", ".join(duplicates)
        sentences.append(f"Of rows that agreed in {columns}, only the first was kept.")
    if steps.derived:
        made = "; ".join(f"{name} = {formula.text}" for name, formula in steps.derived.items())
        sentences.append(f"These columns were derived, with undefined results as gaps: {made}.")
    if steps.filters:
        conditions = "; and ".join(formula.text for formula in steps.filters)
        sentences.append(f"Rows were kept where {conditions}.")
    return sentences


def cluster_of(run: Run) -> str | None:
    """What the rows that intervals take as related have in common."""
    if run.settings.group:
        return run.settings.group
    if run.settings.time_column:
        return f"stretch of {run.settings.time_column}"
    has_copies = any(notice.code == "many-duplicates" for notice in run.notices)
    return "set of copies" if has_copies else None


def _about_split(run: Run) -> str:
    settings, rows = run.settings, run.rows
    features = ", ".join(run.model.recipe.names)
    opening = f"We modelled {run.outcome.name} from {features}."
    if settings.event:
        opening = (
            f"We modelled the time ({run.outcome.name}) to the event {settings.event} = "
            f"{settings.event_value} from {features}, taking other rows as censored. The "
            f"{run.outcome.response_name} came from the baseline cumulative hazard of the "
            "training rows."
        )
    if not rows["validation"] and not rows["test"]:
        which = "complete rows" if settings.impute == "drop" else "rows with an outcome"
        return f"{opening} All {rows['train']:,} {which} were used for fitting."
    codes = {notice.code for notice in run.notices}
    way, how = "at random", [f"seed {settings.seed}"]
    if settings.time_column:
        way, how = f"by {settings.time_column}", ["from the earliest to the latest"]
    elif run.outcome.classes or settings.event:
        how.append("stratified by outcome")
    if settings.group:
        how.append(f"keeping rows of one {settings.group} together")
    elif codes & {"duplicates", "many-duplicates"}:
        how.append("keeping copies of a row together")
    if "between-periods" in codes:
        how.append("leaving out related rows that lay in another period")
    names = {"train": "training", "validation": "validation", "test": "test"}
    parts = [f"{rows[part]:,} {name}" for part, name in names.items() if rows[part]]
    return (
        f"{opening} The rows with an outcome were split {way} ({', '.join(how)}) into "
        f"{', '.join(parts[:-1])} and {parts[-1]} rows."
    )


def _about_preparation(run: Run) -> list[str]:
    steps, reading, sentences = _steps_of_preparation(run), run.origin.reading, []
    if reading.missing:
        sentences.append(f"These values were read as missing: {', '.join(reading.missing)}.")
    if reading.recode:
        sentences.append(f"These values were recoded: {', '.join(reading.recode)}.")
    if steps:
        opening = (
            "Before fitting" if run.held_out_part == "train" else "Using the training rows only"
        )
        sentences.append(f"{opening}, {'; '.join(steps)}.")
    return [*sentences, *_about_gaps(run)]


def _steps_for_trees(run: Run) -> list[str]:
    features, steps = run.model.recipe.features, []
    categories = [feature for feature in features if isinstance(feature, CategoryFeature)]
    if len(categories) < len(features) and run.settings.impute == KEEP_GAPS:
        steps.append(
            f"missing numbers went down whichever branch fitted better, or where fewer than "
            f"{LEAST_ROWS} were missing, that of the median"
        )
    elif len(categories) < len(features) and run.settings.impute in _FILLS:
        steps.append(f"any missing numbers were replaced by {_FILLS[run.settings.impute]}")
    if categories:
        steps.append(
            "a category's levels were split in the order of their frequency or their mean outcome "
            f"(cross-fitted for over {FEW_LEVELS} levels)"
        )
    if any(feature.has_other for feature in categories):
        steps.append(f"levels of fewer than {LEAST_ROWS} rows were pooled")
    return steps


def _steps_of_preparation(run: Run) -> list[str]:
    settings, features, steps = run.settings, run.model.recipe.features, []
    if isinstance(run.model.predictor, Members):
        return []  # each member has its own
    if learner_of(settings).takes_gaps:
        return _steps_for_trees(run)
    categories = [feature for feature in features if isinstance(feature, CategoryFeature)]
    if len(categories) < len(features):
        if settings.impute in _FILLS:
            steps.append(f"any missing numbers were replaced by {_FILLS[settings.impute]}")
        if settings.scale == "standard":
            steps.append("numbers were standardised")
    if categories:
        which = "a reference" if settings.reference else "their first"
        steps.append(f"categories were one-hot encoded against {which} level")
    if any(feature.has_other for feature in categories):
        steps.append("rare levels were pooled")
    if any(feature.has_missing for feature in categories) and not run.training.imputations:
        steps.append("missing categories formed a level of their own")
    return steps


def _about_terms(run: Run) -> list[str]:
    recipe, sentences = run.model.recipe, []
    if splines := [f"{recipe.names[s.feature]} ({len(s.knots)} knots)" for s in recipe.splines]:
        sentences.append(
            "Restricted cubic splines, with knots at Harrell's quantiles of the observed training "
            f"values, were used for {', '.join(splines)}."
        )
    if pairs := [" by ".join(recipe.names[f] for f in pair.features) for pair in recipe.pairs]:
        sentences.append(f"These interactions were included: {'; '.join(pairs)}.")
    return sentences


def _about_gaps(run: Run) -> list[str]:
    if run.settings.impute == "drop":
        return [
            f"Rows with a gap in any feature were dropped, which left {sum(run.rows.values()):,} "
            "complete cases."
        ]
    if run.settings.impute != "multiple" or isinstance(run.model.predictor, Members):
        return []
    fill = "a regression on the other features" if run.model.recipe.fills else "a typical value"
    if not run.training.imputations:
        return [f"Gaps were filled by {fill}, found from the training rows."]
    return [
        "Gaps in the training rows were taken as missing at random, and "
        f"{run.training.imputations} imputations were drawn by chained equations from the other "
        "features and the outcome "
        "(a semiparametric odds ratio model for numbers and logistic regression for categories, "
        "made compatible with any curves and interactions). The fits were "
        "pooled by Rubin's rules, with Barnard and Rubin's degrees of freedom.",
        f"Gaps in the rows that were scored were filled without their outcome, by {fill}.",
    ]


def _about_checks(run: Run) -> list[str]:
    settings, inference, sentences = run.settings, inference_of(run.model), []
    sentences += validation.about_choice(run)
    if inference:
        is_t = inference.degrees_of_freedom or inference.freedoms is not None
        statistic = "t" if is_t else "Wald"
        sentences.append(f"Coefficient intervals and p-values are from {statistic} statistics.")
    if inference and joint_tests(run.model):
        how = "" if inference.freedoms is None else ", referred to Hotelling's T² distribution"
        sentences.append(f"Several terms were assessed together by Wald's method{how}.")
    if inference and (cluster := cluster_of(run)):
        how = " (jackknife, with Bell and McCaffrey's degrees of freedom)"
        if settings.event:
            how = (
                f" (jackknife for up to {MOST_LEFT_OUT} groups and a moderate size, else sandwich)"
            )
        how = "" if inference.freedoms is None else how
        sentences.append(f"Standard errors are cluster-robust by {cluster}{how}.")
    if settings.positive is not None:
        chosen = ""
        if settings.tune_threshold:
            rows = "without the test rows" if run.rows["test"] else "on the rows that were scored"
            chosen = f", chosen by Youden's index {rows}"
        sentences.append(
            f"'{settings.positive}' was predicted from a probability of "
            f"{settings.threshold:g}{chosen}."
        )
    sentences += validation.about_scores(run, cluster_of(run))
    return sentences
