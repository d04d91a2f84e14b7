"""Formulas give what pandas gives, point at mistakes, and can do nothing else."""

import numpy as np
import pandas as pd
import pytest

import pycore
from pycore.errors import LimitError, PycoreError
from pycore.formulas.syntax import FormulaError
from pycore.learners import AllSettings
from pycore.recipe.shaping import shape

ROWS = 300
random = np.random.default_rng(0)
F = pd.DataFrame(
    {
        "Age": random.integers(18, 90, ROWS).astype(float),
        "x": random.normal(0, 2, ROWS).round(2),
        "Body mass (kg)": random.normal(75, 12, ROWS).round(1),
        "µg": random.integers(0, 4, ROWS).astype(float),
        "Sex": random.choice(["F", "M"], ROWS),
        "Town": random.choice(["Zürich", "St John's", "Leeds"], ROWS),
        "start": pd.to_datetime(random.integers(-2e9, 2e9, ROWS), unit="s"),
        "end": pd.to_datetime(random.integers(0, 25_000, ROWS), unit="D"),
    }
)
for name in ("Age", "x", "Sex", "start"):
    F.loc[random.random(ROWS) < 0.15, name] = None
TABLE = pycore.read_table(F.to_csv(index=False).encode())
# pandas' own types in which a gap is unknown
N = F.astype({"Age": "Float64", "x": "Float64", "Sex": "string[python]"})
MASS, DAY = F["Body mass (kg)"], pd.Timedelta(days=1)


def derived(*entries):
    return shape(TABLE, AllSettings(derive=entries))


with np.errstate(all="ignore"):
    NUMBERS = {
        "`Body mass (kg)` / (Age / 100) ** 2": MASS / (F.Age / 100) ** 2,
        "-x ** 3 + 2 * µg - Age // 7 + Age % 7": -(F.x**3) + 2 * F["µg"] - F.Age // 7 + F.Age % 7,
        "log(x) + sqrt(x) + log10(Age)": np.log(F.x) + np.sqrt(F.x) + np.log10(F.Age),
        "exp(-abs(x)) / µg": np.exp(-F.x.abs()) / F["µg"],
        "x ** 0.5 + x ** 0": F.x**0.5 + 1,
        "round(x, 1) + round(µg / 2) + round(Age, -1)": (
            F.x.round(1) + (F["µg"] / 2).round() + F.Age.round(-1)
        ),
        "min(x, µg, 1) * max(Age, 40)": np.minimum(np.minimum(F.x, F["µg"]), 1) * F.Age.clip(40),
        "Age >= 40 and Sex == 'F'": (N.Age >= 40) & (N.Sex == "F"),
        "not (x > 0 or Sex != 'f')": ~((N.x > 0) | (N.Sex != "F")),
        "30 < Age <= 60": (N.Age > 30) & (N.Age <= 60),
        "µg in (1, 3) or Town not in ['Zürich', \"St John's\"]": (
            N["µg"].isin([1, 3]) | (N.Town == "Leeds")
        ),
        "is_missing(Age) + is_missing(Sex)": F.Age.isna() * 1 + F.Sex.isna(),
        "x if µg > 1 else None if µg else 0": F.x.where(F["µg"] > 1).mask(F["µg"] == 0, 0),
        "1 if Age > 50 else 2": 2 - (N.Age > 50).astype("Float64"),
        "days(start, end)": (F.end - F.start) / DAY,
        "end - start + years(end, '2030-01-01')": (
            (F.end - F.start) / DAY + (pd.Timestamp("2030-01-01") - F.end) / DAY / 365.25
        ),
        "year(start) + year(end + 200)": F.start.dt.year + (F.end + 200 * DAY).dt.year,
        "end >= '2001-05-06'": F.end >= "2001-05-06",
    }


@pytest.mark.parametrize("formula", NUMBERS)
def test_numbers_and_conditions_are_those_of_pandas(formula):
    expected = NUMBERS[formula].astype("Float64").to_numpy(float, na_value=np.nan)
    expected = np.where(np.isfinite(expected), expected, np.nan)
    assert len(np.unique(expected[~np.isnan(expected)])) > 1
    np.testing.assert_allclose(derived(f"new = {formula}").table["new"].values, expected, 1e-12)


BANDS = ["under 40", "40 to under 65.5", "65.5 or more"]
LABELS = {
    "bands(Age, 40, 65.5)": pd.cut(F.Age, [0, 40, 65.5, 99], right=False, labels=BANDS),
    "'UK' if Town == 'Leeds' else Town": F.Town.replace("Leeds", "UK"),
    "month(start)": F.start.dt.month_name(),
    "weekday(start)": F.start.dt.day_name(),
    "hour(start)": F.start.dt.strftime("%H:00"),
    "max(end, end - 1) + 30": (F.end + 30 * DAY).dt.strftime("%Y-%m-%d"),
}


@pytest.mark.parametrize("formula", LABELS)
def test_labels_are_those_of_pandas(formula):
    expected = LABELS[formula].astype(object).fillna("").tolist()
    assert derived(f"new = {formula}").table["new"].texts() == expected


def test_bands_keep_their_order_and_a_column_may_use_an_earlier_one():
    table = derived("`age band` = bands(Age, 40, 65.5)", "old = `age band` == '65.5 or more'").table
    assert table["age band"].levels == tuple(BANDS)
    assert np.nansum(table["old"].values) == (F.Age >= 65.5).sum()


def test_an_undefined_result_is_a_counted_gap():
    shaped = derived("a = log(µg)", "b = 1 / (Age - Age)", "c = x + 1", "d = None if µg else 1")
    assert shaped.undefined == {"a": (F["µg"] == 0).sum(), "b": F.Age.notna().sum()}


@pytest.mark.parametrize(
    ("formula", "marked", "advice"),
    [
        ("µg + Agee * 2", "Agee", "Did you mean 'Age'?"),
        ("Town == 'Zürich' and Sex == 'Female'", "'Female'", "No row has 'Female'"),
        ("Sex == F", "F", "put it in quotes"),
        ("Sex = 'F'", "=", "Write =="),
        ("Age ^ 2", "Age ^ 2", "Write **"),
        ("Age > 40 AND x < 0", "AND", "small letters"),
        ("(Age > 40) & (x < 0)", "(Age > 40) & (x < 0)", "the word and"),
        ("Body mass (kg) > 3", "Body mass", "backticks"),
        ("lg(Age)", "lg", "Did you mean 'log'?"),
        ("log(Sex)", "Sex", "is text, where a number"),
        ("log(Age, 2)", "log(Age, 2)", "Write it as log(x)"),
        ("bands(Age, 65, 40)", "bands(Age, 65, 40)", "lowest to the highest"),
        ("end > 2020", "2020", "in quotes"),
        ("Age * 1,5", "Age * 1,5", "decimals with a point"),
        ("Sex == 'F", "'", "never closed"),
        ("Age == None", "None", "is_missing"),
        ("Age ** 1000", "Age ** 1000", "100 at most"),
        ("9 ** 9 ** 9 ** 9", "9 ** 9 ** 9", "100 at most"),
        ("((9 ** 99) ** 99) ** 99", "(9 ** 99) ** 99", "too large"),
        ("Age / (1 / 0)", "1 / 0", "undefined"),
        ("new + 1", "new", "no column 'new'"),
    ],
)
def test_a_mistake_is_pointed_at(formula, marked, advice):
    with pytest.raises(FormulaError) as raised:
        derived(f"new = {formula}")
    error = raised.value
    assert error.formula[error.start : error.end] == marked
    assert advice in error.problem
    assert str(error).endswith(" " * error.start + "^" * len(marked))


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os').system('true')", "Age.__class__", "open('x', 'w')", "eval('1')",
        "(lambda: 1)()", "[a for a in Age]", "Age[0]", "f'{Age}'", "(a := 1)", "'a' * 10 ** 9",
        "log(*Age)", "round(x, ndigits=1)", "1 << 99", "Age @ x", "{1: 2}", "b'a'", "1j", "...",
        "Age # note", "import os", "x; x", "log", "1" * 1_000, "\0", "'''a'''", "r'a'",
    ],
)  # fmt: skip
def test_only_what_is_listed_is_allowed(formula):
    with pytest.raises(FormulaError):
        derived(f"new = {formula}")


@pytest.mark.parametrize(
    "formula",
    [
        "(" * 500 + "x" + ")" * 500, "-" * 1_500 + "x", "not " * 400 + "x", "x" + " ** x" * 300,
        "x" + "+x" * 900, "x if x else " * 150 + "x", "x" + ".a" * 900, "x + " * 100_000,
        "lambda:" * 250 + "x",
    ],
)  # fmt: skip
def test_deep_or_long_formulas_are_refused_before_they_are_parsed(formula):
    with pytest.raises((LimitError, FormulaError), match=r"limit|nested"):
        derived(f"new = {formula}")


def test_no_formula_gives_anything_but_a_column_or_a_message():
    pieces = [
        "Age", "x", "Sex", "Town", "start", "end", "'F'", "'2020-01-01'", "0", "2.5", "None",
        "True", "(1, 2)", "''",
    ]  # fmt: skip
    forms = [
        "({} + {})", "({} - {})", "({} ** {})", "({} % {})", "({} == {})", "({} < {})", "-{}",
        "({} and {})", "(not {})", "({} if {} else {})", "min({}, {})", "round({}, {})",
        "({} in {})",
        "bands({}, {})", "days({}, {})", "month({})", "is_missing({})", "log({})", "{} {}",
    ]  # fmt: skip
    chance, worked = np.random.default_rng(1), 0

    def made(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(pieces)
        return chance.choice(forms).format(*(made(depth - 1) for _ in range(3)))

    for _ in range(2_000):
        try:
            column = derived(f"new = {made(2)}").table["new"]
        except PycoreError:
            continue
        worked += 1
        assert len(column.texts()) == ROWS
        assert not np.isinf(column.values).any()
    assert worked > 500
