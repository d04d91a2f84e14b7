"""What a search found, or has found so far."""

import shlex

from pycore.errors import counted
from pycore.evaluation.search import Entry, Leaderboard
from pycore.outcomes import OUTCOMES
from pycore.plain import Json
from pycore.views import blocks
from pycore.views.results import metrics_table


def _marked(entry: Entry) -> str:
    if entry.chosen:
        return f"{entry.title} (chosen)"
    if entry.was_dropped:
        folds = entry.scores["folds"] * entry.scores["repeats"]
        return f"{entry.title} (dropped after {counted(folds, 'fold')})"
    return f"{entry.title} (within noise)" if entry.within_noise else entry.title


def standings(found: Leaderboard, *, is_final: bool = False) -> Json:
    kind, folds = OUTCOMES[found.task], found.winner.scores["folds"]
    names = list(dict.fromkeys((kind.error, *kind.listed)))
    labelled = [
        (_marked(e) if is_final or e.was_dropped else e.title, e.scores) for e in found.entries
    ]
    so_far = "" if is_final else " so far"
    caption = (
        f"Best first, on {counted(folds, 'held-out fold')} of the training rows{so_far}; 95% "
        "intervals are in brackets."
    )
    if is_final:
        caption += " The best of many looks a little better here than it is."
    if any(entry.was_dropped for entry in found.entries):
        caption += " Those that were dropped come last, and were scored on fewer rows."
    return metrics_table("Leaderboard", "Model", names, labelled, caption) | {"wraps": True}


def _offer(found: Leaderboard) -> Json:
    ours, theirs = found.simplest.settings.to_flags(), found.winner.settings.to_flags()
    changes = dict.fromkeys(theirs.keys() - ours.keys(), "")
    changes |= {flag: value for flag, value in ours.items() if theirs.get(flag) != value}
    text = f"The simplest that is not clearly worse, row by row, is: {found.simplest.title}."
    flags = shlex.join(found.simplest.settings.parse(found.simplest.shape).to_arguments())
    choice = {"label": "Train the simplest", "flags": flags, "changes": changes}
    return blocks.notice(text, "info") | {"choices": [choice]}


def conclusion(found: Leaderboard) -> list[Json]:
    words = (
        f"Of {counted(len(found.entries), 'model')}, the most accurate is: {found.winner.title}."
    )
    if found.simplest is found.winner:
        shown = [blocks.text(f"{words} Any that is simpler is clearly worse.")]
    else:
        shown = [blocks.text(words), _offer(found)]
    if found.was_stopped:
        shown.insert(0, blocks.notice("The search was stopped, so this is the best so far."))
    return shown
