"""The student writes the maths. Here are the words, the starter code and the solutions."""

from pycore.backends.interface import BETA_1, BETA_2, EPSILON
from pycore.lessons.lesson import Lesson, Step, Writing
from pycore.table import generated
from pycore.views.blocks import code, text

DESCENT_RATE, ADAM_RATE = 0.5, 0.2


def _step(title: str, before: str, formula: str, after: str, writing: Writing) -> Step:
    return Step(title, lambda _: [text(before), code(formula), text(after)], writing=writing)


def _writing(function: str, given: str, blank: str, answer: str, *uses: str) -> Writing:
    head = f"import numpy as np\n{given}"
    return Writing(function, head + blank, head + answer, uses)


_PREDICT = _step(
    "Make a prediction",
    "Training a model takes four small functions. You will write them for a cubic, and then add "
    "softmax and Adam. The first is the model itself, which turns four weights and an x into a "
    "prediction:",
    "prediction = a·x³ + b·x² + c·x + d",
    "Write that in place of the three dots. x is a NumPy array, so arithmetic on it works on every "
    "element at once, and a power is written x**2. A loop will do as well. Your answers are "
    "compared with those of the backend, the code that trains the regressions and networks here.",
    _writing(
        "predict",
        '''

def predict(weights, x):
    """The cubic's height at each x."""
    a, b, c, d = weights
''',
        "    return ...\n",
        "    return a * x**3 + b * x**2 + c * x + d\n",
    ),
)

_LOSS = _step(
    "Measure the loss",
    "To improve a curve, we need one number for how wrong it is. Take its error at each point, "
    "square that so that errors above and below cannot cancel, and average over the points. This "
    "is the mean squared error:",
    "error = prediction − y\nloss = mean of error²",
    "You can call predict, from the step before. np.mean averages an array.",
    _writing(
        "loss",
        '''

def loss(weights, x, y):
    """The mean squared error: one number."""
''',
        "    errors = ...\n    return ...\n",
        "    errors = predict(weights, x) - y\n    return np.mean(errors**2)\n",
        "predict",
    ),
)

_GRADIENT = _step(
    "Find the gradient",
    "The gradient holds a slope for each weight: how fast the loss rises as that weight rises. "
    "Use the chain rule. An error² rises 2·error times as fast as the prediction does, and the "
    "prediction rises x³ times as fast as a does. So:",
    "error = prediction − y\nslope for a = mean of 2·error·x³",
    "Work out the slopes for b, c and d in the same way, and return all four. You can call "
    "predict.",
    _writing(
        "gradient",
        '''

def gradient(weights, x, y):
    """The loss's slopes for a, b, c and d."""
    errors = predict(weights, x) - y
''',
        """\
    for_a = ...
    for_b = ...
    for_c = ...
    for_d = ...
    return [for_a, for_b, for_c, for_d]
""",
        """\
    for_a = np.mean(2 * errors * x**3)
    for_b = np.mean(2 * errors * x**2)
    for_c = np.mean(2 * errors * x)
    for_d = np.mean(2 * errors)
    return [for_a, for_b, for_c, for_d]
""",
        "predict",
        "loss",
    ),
)

_UPDATE = _step(
    "Take a step",
    "The gradient points uphill, so each weight moves the other way. The learning rate says how "
    "far. Doing this again and again is gradient descent:",
    "new weight = weight − rate·slope",
    "weights and slopes are arrays of the same length, which is not always four. Return new "
    "weights, and leave the old ones as they were. Once the curve moves, change RATE to 0.05 and "
    "then to 1, and run it again.",
    _writing(
        "update",
        f'''
RATE = {DESCENT_RATE}  # for the charts


def update(weights, slopes, rate):
    """The weights after one step downhill."""
''',
        "    return ...\n",
        "    return weights - rate * slopes\n",
        "predict",
        "loss",
        "gradient",
    ),
)

_SOFTMAX = _step(
    "Turn scores into probabilities",
    "A classifier gives each class a score, which can be any number. Softmax turns one case's "
    "scores into probabilities, which are positive and add up to 1:",
    "probability = exp(score) / sum of exp(score) over the classes",
    "scores has a row for each case and a column for each class. np.sum and np.max work along "
    "each row if you give them axis=1, keepdims=True. A score can be as large as 1000, and "
    "exp(1000) is too large for a computer. Taking the same number from every score in a row "
    "changes none of its probabilities.",
    _writing(
        "softmax",
        '''

def softmax(scores):
    """Probabilities, in the same shape."""
''',
        "    powers = ...\n    return ...\n",
        """\
    largest = np.max(scores, axis=1, keepdims=True)
    powers = np.exp(scores - largest)
    return powers / np.sum(powers, axis=1, keepdims=True)
""",
        "update",
    ),
)

_ADAM = _step(
    "Write Adam",
    "Plain descent crawls wherever the slope is gentle. Adam keeps two running averages for each "
    "weight, m of its slope and v of its slope squared, and steps by m / √v, which is as large on "
    "a gentle slope as on a steep one. Both averages start at 0, so at step t they are corrected "
    "for that bias:",
    "m = β₁·m + (1 − β₁)·slope\n"
    "v = β₂·v + (1 − β₂)·slope²\n"
    "m_hat = m / (1 − β₁ᵗ)\n"
    "v_hat = v / (1 − β₂ᵗ)\n"
    "new weight = weight − rate·m_hat / (√v_hat + ε)",
    "t is 1 at the first step. Return m and v uncorrected, since the next step is given them. ε "
    "only prevents a division by 0. The backend, like Keras, adds it to √v before correcting "
    "that; either way passes.",
    _writing(
        "adam",
        f'''
RATE = {ADAM_RATE}  # for the charts
BETA_1, BETA_2, EPSILON = {BETA_1}, {BETA_2}, {EPSILON}


def adam(weights, slopes, m, v, t, rate):
    """The weights, m and v after step t."""
''',
        """\
    m = ...
    v = ...
    new_weights = ...
    return new_weights, m, v
""",
        """\
    m = BETA_1 * m + (1 - BETA_1) * slopes
    v = BETA_2 * v + (1 - BETA_2) * slopes**2
    m_hat = m / (1 - BETA_1**t)
    v_hat = v / (1 - BETA_2**t)
    step = rate * m_hat / (np.sqrt(v_hat) + EPSILON)
    return weights - step, m, v
""",
        "predict",
        "loss",
        "gradient",
        "update",
    ),
)

LESSON = Lesson(
    "maths",
    "Write the maths",
    "Write gradient descent, softmax and Adam in Python, and watch your own code learn.",
    [_PREDICT, _LOSS, _GRADIENT, _UPDATE, _SOFTMAX, _ADAM],
    make=lambda _: generated.cubic(),
)
