"""Where a model's terms are not quite those that were asked for."""

from collections.abc import Iterator

from pycore.notices import Notice, warning
from pycore.recipe.features import CategoryFeature
from pycore.recipe.recipe import Recipe
from pycore.recipe.selection import Selection
from pycore.recipe.term_settings import pairs_in, references_in, splines_in


def about_terms(selection: Selection, recipe: Recipe, *, has_terms: bool) -> Iterator[Notice]:
    settings, names = selection.settings, recipe.names
    for text in selection.unused_terms:
        yield warning("unused-term", text)
    if not has_terms:
        return
    counts = splines_in(settings.spline, names)
    for spline in recipe.splines:
        name = names[spline.feature]
        if len(spline.knots) != counts[name]:
            text = (
                f"The spline of '{name}' has {len(spline.knots)} knots instead of {counts[name]}, "
                "because many of its values are the same."
            )
            yield warning("other-knots", text, (name,))
    fitted = {tuple(names[place] for place in pair.features) for pair in recipe.pairs}
    for pair in pairs_in(settings.interact, names):
        if pair not in fitted:
            text = (
                f"The interaction of '{pair[0]}', '{pair[1]}' was left out: one of them has a "
                "single level in the training rows."
            )
            yield warning("unused-term", text, pair)
    references = references_in(settings.reference, [*names, selection.target.name])
    for feature in recipe.features:
        level = references.get(feature.name)
        if isinstance(feature, CategoryFeature) and level not in (None, feature.labels[0]):
            text = (
                f"No training row has the reference level that was chosen for '{feature.name}', "
                "so its first level is the reference."
            )
            yield warning("unused-term", text, (feature.name,))
