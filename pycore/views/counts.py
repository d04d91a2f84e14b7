"""What is particular to a model of counts, in words."""

from pycore.model.coefficients import inference_of, is_linear
from pycore.model.run import Run


def about_counts(run: Run, cluster: str | None) -> list[str]:
    """For the methods. `cluster` is what related rows have in common."""
    outcome, sentences = run.outcome, []
    if outcome.tag != "counts":
        return []
    if not is_linear(run.model):
        sentences.append("It modelled the logarithm of the mean, by the Poisson deviance.")
    if outcome.exposure:
        sentences.append(f"The logarithm of {outcome.exposure} was an offset.")
    if inference_of(run.model) and not cluster:
        sentences.append(
            "Standard errors are robust (HC3, with Bell and McCaffrey's degrees of freedom), and "
            "so allow for overdispersion."
        )
    return sentences


def reading_ratios(run: Run) -> list[str]:
    """For the table of coefficients."""
    if run.outcome.tag != "counts":
        return []
    sentences = [f"A rate ratio multiplies the mean of {run.outcome.response_name}."]
    if inference_of(run.model):
        sentences.append("Standard errors are robust, so they allow for overdispersion.")
    return sentences
