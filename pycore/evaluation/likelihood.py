"""How much likelier one fit makes its training rows than another does."""

import math

import numpy as np

from pycore.backends.numpy.cox import partial_likelihood
from pycore.evaluation.scores import Scored


def deviance(scored: Scored) -> float:
    """Minus twice the log likelihood, up to a constant. For a time to an event it is the partial
    one, and for a number, the normal one at the variance that suits it best."""
    outcome = scored.outcome
    if outcome.horizon is not None:
        return 2 * float(partial_likelihood(scored.outputs, scored.truth).sum())
    if outcome.regression == "linear":
        errors = (scored.outputs[0] - scored.truth) / outcome.spread
        variance = max(float(np.mean(errors**2)), 1e-300)
        return len(scored) * (math.log(variance) + 2 * math.log(outcome.spread))
    return 2 * float(scored.losses.sum())
