"""What goes into a report. All of it is drawn from a `Disclosure`, and released by it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from pycore.charts import explaining, learning
from pycore.errors import counted
from pycore.evaluation.comparison import Comparison
from pycore.evaluation.curves import risks_of
from pycore.evaluation.evaluation import Evaluation
from pycore.evaluation.importance import IMPORTANCE_ROWS, partial_dependence
from pycore.model.coefficients import coefficients, is_linear
from pycore.model.effects import effect_of, partners_of
from pycore.model.joint_tests import joint_tests
from pycore.outcomes import Outcome
from pycore.plain import Json
from pycore.recipe.features import CategoryFeature
from pycore.recipe.gaps import count_incomplete
from pycore.table.columns import Table
from pycore.table.disclosure import LEAST_ROWS
from pycore.views import (
    blocks,
    diagnostics,
    effects,
    equation,
    follow_up,
    methods,
    reporting,
    results,
    sources,
    validation,
)
from pycore.views.baseline_survival import baseline_table
from pycore.views.calibration import methods_of
from pycore.views.characteristics import MOST_CLASSES, characteristics, missingness
from pycore.views.disclosure import About, Disclosure, Released, Section, claim, withheld
from pycore.views.masking import WITHHELD
from pycore.views.proportional_hazards import hazards_table
from pycore.views.report_comparison import comparison_sections
from pycore.views.sample_size import size_table
from pycore.views.tree import tree_blocks
from pycore.work import Work


def _flow(evaluation: Evaluation, table: Table, written: Callable[[str], str]) -> Json:
    """`written` gives a formula as the report may show it."""
    steps = [(f"Skipped: {reason}s", count) for reason, count in table.skipped.items()]
    if steps:
        steps.insert(0, ("Below the file's header", table.rows + sum(table.skipped.values())))
    steps.append(("In the table", table.rows))
    left = table.rows
    for condition, rows, unknown in evaluation.shaped.exclusions if evaluation.shaped else ():
        left -= rows
        if condition is None:
            steps.append(("Dropped: duplicates", rows))
            continue
        steps.append((f"Excluded: does not meet {written(condition)}", rows - unknown))
        if unknown:
            steps.append((f"Excluded: unknown whether {written(condition)}", unknown))
    steps.append(("Dropped: no outcome", left - evaluation.shared_rows - evaluation.table.rows))
    if evaluation.shared_rows:
        steps.append(("Left out: shared with the model's table", evaluation.shared_rows))
    if evaluation.run.settings.impute == "drop":
        gappy = evaluation.table.rows - len(evaluation.rows)
        if evaluation.selection:
            gappy = count_incomplete(evaluation.table, evaluation.model.recipe.names)
        steps.append(("Dropped: a gap in a feature", gappy))
    if evaluation.selection:
        names = {"train": "Training", "validation": "Validation", "test": "Test"}
        if between := evaluation.selection.rows_between_periods:
            steps.append(("Left out: in another period than related rows", between))
        steps += [
            (names[part], count) for part, count in evaluation.run.judged.rows.items() if count
        ]
    else:
        steps.append(("Evaluated", len(evaluation.rows)))
    return blocks.table(
        "Flow of rows", ["Step", "Rows"], [[name, f"{count:,}"] for name, count in steps]
    )


def _record(evaluation: Evaluation, table: Table) -> Json:
    run = evaluation.run
    first = run.developed.origin
    rows = [
        ["Model's table", f"{first.name}, {first.rows:,} rows"],
        ["Its SHA-256 hash (columns used)", first.hash],
    ]
    if run.earlier:
        rows.append(["Recalibrated on", f"{run.origin.name}, {run.origin.rows:,} rows"])
    if not evaluation.selection:
        read = [name for name in run.model.expected(with_outcome=True) if name in table]
        rows.append([f"Hash of {table.name}", table.hash(read)])
    rows += [["Seed", str(run.settings.seed)], ["Backend", str(run.settings.backend)]]
    return blocks.table("Record", ["Item", "Value"], [*rows, *map(list, run.versions.items())])


def _heading(text: str) -> Section:
    return Section(About.NOBODY, [blocks.heading(text)])


def _summary(disclosure: Disclosure) -> Iterator[Section]:
    evaluation = disclosure.evaluation
    run, source = evaluation.run, sources.of_evaluation(evaluation)
    yield Section(About.SCORED_ROWS, blocks.sourced(results.summary(evaluation), source), "Scores")
    cautions = blocks.notices(disclosure.notices(run.notices))
    if not evaluation.selection:
        first = run.developed
        sides = ((first.origin.name, first.notices), (evaluation.table.name, evaluation.notices))
        cautions = [
            blocks.notice(f"In {name}: {each.text}")
            for name, found in sides
            for each in disclosure.notices(found)
        ]
    yield Section(About.NOBODY, cautions)


def _data(disclosure: Disclosure) -> Section:
    table = disclosure.evaluation.table
    source = f"All {table.rows:,} rows of {table.name} with an outcome."
    found = [
        *reporting.events_table(disclosure),
        characteristics(disclosure),
        missingness(disclosure),
    ]
    outcome = disclosure.evaluation.run.outcome
    if outcome.horizon is not None and table.rows >= LEAST_ROWS:
        truth = outcome.truth_in(table)
        curve = follow_up.for_sharing(truth, disclosure.crowd, outcome.name, outcome.horizon)
        found.append(curve or withheld(follow_up.TITLE, "it would show the times of single events"))
    return Section(About.TABLE, blocks.sourced(found, source), "Characteristics")


def _methods(evaluation: Evaluation) -> Section:
    later = [] if evaluation.selection else [validation.about_other_table(evaluation)]
    if (risks := risks_of(evaluation.scored)) is not None and risks.fewest >= LEAST_ROWS:
        later.append(methods_of(risks, is_learned_from=evaluation.is_learned_from))
    if evaluation.run.outcome.horizon is not None:
        later.append(
            "Survival was estimated by the Kaplan-Meier method, and follow-up by its reverse. "
            "Proportional hazards were checked by Grambsch and Therneau's test."
        )
    how = methods.paragraph(evaluation.run, *later)
    return Section(About.NOBODY, [blocks.text(how)])


def _curves(disclosure: Disclosure, rare: set[str]) -> Iterator[Json]:
    """Over what enough rows reach. `rare` are the features with a term that is withheld."""
    model = disclosure.evaluation.model
    numbers = {f.name for f in model.recipe.features if not isinstance(f, CategoryFeature)}
    for name in effects.curved_names(model)[: effects.MOST_CURVES]:
        drawn, ranges = {name, *partners_of(model, name)[:1]}, {}
        for each in drawn & numbers:
            if within := disclosure.within_range(each):
                values = within.table[each].present
                ranges[each] = float(values.min()), float(values.max())
        effect = effect_of(model, name, ranges=ranges)
        if rare & {*drawn, *effect.following} or (drawn & numbers) - ranges.keys():
            yield withheld(f"Fitted effect of {name}", f"it rests on fewer than {LEAST_ROWS} rows")
            continue
        held = {n: WITHHELD if n in rare & numbers else value for n, value in effect.held.items()}
        yield effects.curve_figure(model, replace(effect, held=held))


def _with_withheld_terms(disclosure: Disclosure) -> set[str]:
    if not is_linear(disclosure.evaluation.run.model):
        return set()  # its risk is checked as a whole
    recipe, hidden = disclosure.evaluation.run.model.recipe, disclosure.withheld_terms
    return {recipe.names[f] for place in hidden if place for f in recipe.terms[place - 1].features}


def _coefficients(disclosure: Disclosure) -> list[Json]:
    run, hidden = disclosure.evaluation.run, disclosure.withheld_terms
    size, rows = len(run.model.recipe.terms) + 1, coefficients(run.model)
    placed = list(enumerate(rows, start=0 if run.outcome.has_intercept else 1))
    shown = [row for place, row in placed if place % size not in hidden]
    # A chart passes over a redundant term.
    drawn = [
        {"term": row["term"], "redundant": True} if place % size in hidden else row
        for place, row in placed
    ]
    found = [equation.coefficient_table(run, shown)] if shown else []
    recipe = run.model.recipe
    rare = _with_withheld_terms(disclosure)
    pairs = ([recipe.names[place] for place in pair.features] for pair in recipe.pairs)
    untested = rare | {" * ".join(pair) for pair in pairs if rare.intersection(pair)}
    tests = [test for test in joint_tests(run.model) if test["feature"] not in untested]
    found += effects.joint_table(run.model, tests) + equation.forest_plots(run, drawn)
    if 0 not in hidden and recipe.has_chosen_terms:
        found += _curves(disclosure, rare)
    if not hidden:
        found += baseline_table(run.model, disclosure.times_to_show)
        knots = disclosure.withheld_knots
        return found + equation.equation_blocks(run, with_ranges=False, without_knots=knots)
    title = f"The equation, and the estimates of {counted(len(hidden), 'term')}"
    return [*found, withheld(title, f"they rest on fewer than {LEAST_ROWS} rows")]


def _dependence(disclosure: Disclosure, name: str) -> list[Json]:
    recipe = disclosure.evaluation.model.recipe
    feature = recipe.features[recipe.names.index(name)]
    is_category = isinstance(feature, CategoryFeature)
    evaluation = disclosure.evaluation if is_category else disclosure.within_range(name)
    if evaluation is None:
        return []
    grid, means = partial_dependence(evaluation.model, evaluation.table, evaluation.rows, name)
    if isinstance(feature, CategoryFeature):
        is_rare = dict(zip(feature.labels, disclosure.rare_labels(feature), strict=True))
        kept = [place for place, level in enumerate(grid) if not is_rare[str(level)]]
        grid, means = [str(grid[place]) for place in kept], means[:, kept]
    return [diagnostics.dependence_figure(evaluation, name, grid, means)] if grid else []


def _model(disclosure: Disclosure) -> Work[list[Section]]:
    evaluation = disclosure.evaluation
    run, source, found = evaluation.run, sources.of_evaluation(evaluation), []
    if is_linear(run.model):
        weights = blocks.sourced(_coefficients(disclosure), sources.of_fit(run))
        found.append(Section(About.WEIGHTS, weights, "Coefficients"))
    if run.outcome.horizon is not None:
        hazards = yield from hazards_table(evaluation, without=_with_withheld_terms(disclosure))
        found.append(Section(About.WEIGHTS, hazards, "The check of proportional hazards"))
    if tree := tree_blocks(run.model, for_report=True):
        if disclosure.has_telling_leaf:
            tree = [
                withheld("The tree and its rules", f"a leaf rests on fewer than {LEAST_ROWS} rows")
            ]
        found.append(Section(About.WEIGHTS, blocks.sourced(tree, sources.of_fit(run)), "The tree"))
    ranked = yield from diagnostics.importance_of(evaluation)
    rows = diagnostics.rows_used(evaluation, IMPORTANCE_ROWS)
    importance = explaining.importance(ranked, run.outcome, rows)
    found.append(Section(About.SCORED_ROWS, blocks.sourced([importance], source), "Importance"))
    if len(evaluation.rows) >= LEAST_ROWS:
        effect = blocks.sourced(_dependence(disclosure, ranked[0].feature), source)
        found.append(Section(About.WEIGHTS, effect, "Effects on the prediction"))
    if run.history.loss:
        curve = learning.loss_curve(run.history, run.model, None, run.judged.training.best_epoch)
        found.append(Section(About.NOBODY, blocks.sourced([curve], sources.of_learning(run))))
    return found


def _redrawn(exact: list[Json], in_steps: list[Json]) -> list[Json]:
    """The exact blocks' words, with the coarser ones' points and axes."""
    drawn = {
        block["title"]: {"data": block["data"], "layout": block["layout"]}
        for block in in_steps
        if block["kind"] == "figure"
    }
    return [
        block | drawn[block["title"]] if block["kind"] == "figure" else block for block in exact
    ]


def _by_class(disclosure: Disclosure) -> list[Json]:
    evaluation = disclosure.evaluation
    outcome, scored = evaluation.run.outcome, evaluation.scored
    *answers, coverage = diagnostics.decision(evaluation)
    coarse = diagnostics.decision(disclosure.in_steps(outcome.positive))
    found = [results.class_table(scored.metrics(intervals=False))]
    found += (block | {"heading": "Its answers"} for block in answers)
    found += _redrawn([coverage], coarse)
    events = range(len(outcome.classes)) if outcome.positive is None else [outcome.positive]
    for event in events[:MOST_CLASSES]:
        chosen = {"class": outcome.classes[event]}
        coarse = diagnostics.curves_of(disclosure.in_steps(event), chosen)
        found += _redrawn(diagnostics.curves_of(evaluation, chosen), coarse)
    return found


def _all_scores(evaluation: Evaluation) -> list[Json]:
    parts = evaluation.run.judged.rows.items()
    few = {results.part_label(evaluation.run, part) for part, rows in parts if rows < LEAST_ROWS}
    if evaluation.run.judged.rows[evaluation.run.held_out_part] < LEAST_ROWS:
        few.add("Baseline")
    return [
        block | {"rows": [row for row in block["rows"] if row[0] not in few]}
        for block in results.scores_table(evaluation.run)
    ]


def _performance(disclosure: Disclosure) -> Iterator[Section]:
    evaluation = disclosure.evaluation
    run, source = evaluation.run, sources.of_evaluation(evaluation)
    if evaluation.selection:
        scores = blocks.sourced(_all_scores(evaluation), sources.of_table(run))
        yield Section(About.TABLE, scores, "All scores")
    elif not run.earlier:
        scores = [block | {"title": "Scores in development"} for block in _all_scores(evaluation)]
        yield Section(About.WEIGHTS, blocks.sourced(scores, sources.of_table(run)))
    if run.outcome.classes:
        found = blocks.sourced(_by_class(disclosure), source)
        yield Section(About.SCORED_CLASSES, found, "Each class's counts and curves")
    elif run.outcome.horizon is not None:
        coarse = diagnostics.curves_of(disclosure.risks_in_steps(), {})
        found = blocks.sourced(_redrawn(diagnostics.curves_of(evaluation, {}), coarse), source)
        yield Section(About.SCORED_EVENTS, found, "Calibration and the curves at the horizon")
    elif disclosure.with_rows:
        yield Section(About.NOBODY, blocks.sourced(diagnostics.curves_of(evaluation, {}), source))
    else:
        found = diagnostics.curves_of(disclosure.without_far_rows(), {}, aggregate=True)
        yield Section(About.SCORED_ROWS, blocks.sourced(found, source), "Residuals")


def _subgroups(disclosure: Disclosure) -> Section:
    source = sources.of_evaluation(disclosure.evaluation)
    return Section(About.SCORED_ROWS, blocks.sourced(reporting.subgroup_table(disclosure), source))


def _repeating(evaluation: Evaluation) -> Section:
    command = methods.command(evaluation.run)
    found = [blocks.code(f"{command}\n{methods.report_command(evaluation.table.name)}")]
    if WITHHELD in command or "(rare " in command:
        text = (
            "The values in brackets may be one person's. To have them in full, run "
            "pycore export model.json --to python --out repeat.py."
        )
        found.append(blocks.text(text, "quiet"))
    return Section(About.NOBODY, found)


def can_show_rows(outcome: Outcome) -> bool:
    """Only a number's charts have a point for each row. Those of a risk are curves."""
    return not outcome.classes and outcome.horizon is None


def run_sections(
    disclosure: Disclosure,
    true: Evaluation,
    table: Table,
    *,
    comparison: Comparison | None = None,
    in_place_of_data: list[Json] | None = None,
    before_repeating: Sequence[Section] = (),
) -> Work[list[Section]]:
    """Only the flow of rows and the hashes are taken from the true evaluation and table."""
    return [
        *_summary(disclosure),
        _heading("Data"),
        Section(
            About.NOBODY,
            blocks.sourced([_flow(true, table, disclosure.formula)], f"From {table.name}."),
        ),
        Section(About.NOBODY, in_place_of_data) if in_place_of_data else _data(disclosure),
        _heading("Methods"),
        _methods(disclosure.evaluation),
        Section(About.WEIGHTS, size_table(disclosure.evaluation.run), "Sample size"),
        _heading("Model"),
        *(yield from _model(disclosure)),
        _heading("Performance"),
        *_performance(disclosure),
        *(comparison_sections(comparison, len(true.rows)) if comparison else ()),
        _subgroups(disclosure),
        *before_repeating,
        _heading("Repeating this run"),
        _repeating(disclosure.evaluation),
        Section(About.NOBODY, [_record(true, table)]),
    ]


def report_blocks(
    true: Evaluation, table: Table, *, with_rows: bool, comparison: Comparison | None = None
) -> Work[Released]:
    with_rows = with_rows and can_show_rows(true.run.outcome)
    disclosure = Disclosure(true, with_rows=with_rows)
    left = [
        _heading("Left to the authors"),
        Section(About.NOBODY, [blocks.text(reporting.LEFT_TO_AUTHORS)]),
    ]
    sections = yield from run_sections(
        disclosure, true, table, comparison=comparison, before_repeating=left
    )
    sections += [
        _heading("Sharing this report"),
        Section(About.NOBODY, [blocks.text(claim(with_rows=with_rows), "quiet")]),
    ]
    return disclosure.release(sections)
