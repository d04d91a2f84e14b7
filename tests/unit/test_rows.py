"""A row is skipped only where arithmetic or layout proves that it is no case."""

import numpy as np
import pandas as pd
import pytest

import pycore
from tests.helpers import FAULTS, answered, cells, clinic, questions, read


def shops(rows=24, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "region": np.repeat(["Nord", "Süd", "West"], rows // 3),
            "shop": [f"S{n}" for n in range(rows)],
            "staff": random.integers(2, 40, rows),
            "sales": random.gamma(4, 900, rows).round(2),
            "margin": random.uniform(0.1, 0.4, rows).round(3),
        }
    )


def total(frame, **labels):
    sums = {"staff": frame.staff.sum(), "sales": round(frame.sales.sum(), 2)}
    return pd.DataFrame([labels | sums | {"margin": 0.251}])


def csv(*frames):
    return pd.concat(frames)[list(shops())].to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "rows"),
    [("total-knee-6", 6), ("total-knee-300", 300), ("total-first", 25), ("german-total", 60)],
)
def test_the_known_cases(name, rows):
    table = pycore.read_table(FAULTS / f"{name}.csv")
    assert (table.rows, questions(table)) == (rows, {})


def test_a_german_total_leaves_the_means_alone():
    frame = pycore.read_table(FAULTS / "german-total.csv").to_frame()
    assert (frame.Menge.mean(), frame.Preis.mean()) == (19.0, 7.5)


@pytest.mark.parametrize("label", ["Total", "Итого", "合計", "Yhteensä", ""])
@pytest.mark.parametrize("place", ["first", "last", "below blocks", "above blocks", "all"])
def test_totals_go_in_any_language_and_place(label, place):
    frame = shops()
    grand = total(frame, region=label)
    blocks = [
        (block, total(block, region=name, shop=label)) for name, block in frame.groupby("region")
    ]
    parts = {
        "first": [grand, frame],
        "last": [frame, grand],
        "below blocks": [part for pair in blocks for part in pair] + [grand],
        "above blocks": [part for pair in blocks for part in pair[::-1]] + [grand],
        "all": [grand] + [part for pair in blocks for part in pair],
    }[place]
    table = read(csv(*parts))
    assert cells(table) == cells(read(csv(frame)))
    assert table.skipped == {"total": sum(map(len, parts)) - len(frame)}
    assert read(csv(*parts), keep_rows=True).rows == sum(map(len, parts))


def test_nested_subtotals_with_a_block_of_one_row():
    frame = shops().assign(town=lambda f: np.arange(24) // 4 + (np.arange(24) == 3) * 0.5)
    parts = []
    for name, region in frame.groupby("region"):
        for _, town in region.groupby("town"):
            parts += [town, total(town, region=name, shop="Zwischensumme").assign(margin=None)]
        parts.append(total(region, region=f"{name} gesamt"))
    assert cells(read(csv(*parts, total(frame)))) == cells(read(csv(frame)))


def test_statistics_below_the_table_and_means_between_blocks():
    frame = shops()
    numbers = frame[["staff", "sales", "margin"]]
    below = numbers.agg(["min", "max", "mean", "std", "median"]).round(3)
    assert read(csv(frame, below.assign(shop=["a", "b", "c", "d", "e"]))).rows == 24
    parts = []
    for name, block in frame.groupby("region"):
        parts += [block, block[list(numbers)].agg(["mean"]).round(3).assign(region=f"Ø {name}")]
    assert read(csv(*parts)).rows == 24


def test_a_total_that_is_off_by_its_rounding_still_goes():
    frame = shops()
    assert read(csv(frame, total(frame).assign(sales=lambda f: f.sales + 0.02))).rows == 24


def test_a_total_that_does_not_add_up_is_kept_and_asked_about():
    frame = shops()
    text = csv(frame, total(frame[:-2], region="Total").assign(margin=None))
    assert read(text).rows == 25
    assert "line 26" in questions(read(text))["total-or-case"].text
    assert answered(text, "total-or-case", "Skip that line").rows == 24
    assert questions(answered(text, "total-or-case", "They are a case")).keys() <= {"wild-value"}


@pytest.mark.parametrize("seed", range(60))
def test_no_case_is_lost_to_a_coincidence(seed):
    """Small counts add up all the time, whatever the label says."""
    random = np.random.default_rng(seed)
    rows = random.choice([5, 12, 60, 2_000])
    frame = pd.DataFrame({"kind": random.choice(["Total knee", "Total", "average", "Sum"], rows)})
    for n in range(random.integers(1, 5)):
        frame[f"x{n}"] = random.poisson(random.choice([0.4, 2]), rows)
    assert read(frame.to_csv(index=False)).rows == rows


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"dilution": 2 ** np.arange(-1, 22).clip(0), "y": np.arange(23) % 5 / 7}),
        pd.concat([clinic(50, gaps=False), clinic(50, gaps=False)[:1]]).iloc[:, :3],
        pd.DataFrame(
            {"rail": np.arange(12) // 3, "t": [55, 53, 54, 26, 36, 31, 78, 92, 85, 9, 5, 7]}
        ),
    ],
    ids=["doubling", "copied", "third reading between"],
)
def test_regular_numbers_are_no_totals(frame):
    assert read(frame.to_csv(index=False)).rows == len(frame)


def test_a_case_filled_with_the_means_is_kept():
    frame = clinic(50, gaps=False)[["age", "site", "dose"]]
    frame.loc[50] = [frame.age.mean(), "east", frame.dose.mean()]
    assert read(frame.to_csv(index=False)).rows == 51


def test_a_dataframe_keeps_every_row():
    frame = shops()
    whole = pd.concat([frame, total(frame, region="Total")])
    assert pycore.read_table(whole.reset_index(drop=True).reindex(range(26))).rows == 26


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("Quelle: Statistisches Amt,,,,", 24),
        ("* vorläufig,,,,", 24),
        (",,,,\nExportiert,,,,", 24),
        ("Ost,,,,", 25),
        ("Sankt Peter Ording,,,,", 25),
    ],
)
def test_notes_below_the_table(ending, rows):
    text = csv(shops()) + ending
    assert read(text).rows == rows
    assert read(text, keep_rows=True).rows == 24 + len(ending.splitlines())


def test_a_line_of_separators_is_a_case_only_among_rows_with_gaps():
    complete, gappy = (clinic(40, gaps=gaps).to_csv(index=False).splitlines() for gaps in (0, 1))
    assert read("\n".join([*complete[:9], ",,,,,", *complete[9:]])).rows == 40
    assert read("\n".join([*gappy[:9], ",,,,,", *gappy[9:]])).rows == 41
    assert read("\n".join([*gappy, ",,,,,", ",,,,,"])).rows == 40


def test_skipped_rows_count_in_the_reports_flow(tmp_path):
    frame = shops(60)
    (tmp_path / "t.csv").write_text(csv(frame, total(frame)) + "\nSource: the tills", "utf-8")
    pycore.train(tmp_path / "t.csv", "sales").report(tmp_path / "t.csv", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    flow = page[page.rindex("Flow of rows") :][:900]
    assert all(words in flow for words in ("header", "62", "Skipped: totals", "Skipped: notes"))


def test_a_model_finds_its_table_again_with_every_row_kept():
    text = csv(shops(60), total(shops(60))).encode()
    model = pycore.train(read(text, keep_rows=True), "sales")
    assert model.verify(text, "numpy")["agrees"]


def test_stray_quotes_swallow_no_rows():
    content = (FAULTS / "stray-quotes.csv").read_bytes()
    table = read(content)
    assert table.rows == 500
    assert "49 lines, from line 42 to line 91" in questions(table)["stray-quotes"].text
    assert answered(content, "stray-quotes", "They are one cell").rows == 451


def test_a_cell_of_several_lines_is_no_stray_quote():
    table = read('n,address\n1,"1 High St\nLeeds, UK"\n2,"2 Low St\nYork, UK"\n')
    assert (table.rows, questions(table)) == (2, {})


def test_quotes_in_the_header_and_after_a_backslash():
    with pytest.raises(pycore.TableError, match="line 1 "):
        pycore.read_table(FAULTS / "quote-in-header.csv")
    table = pycore.read_table(FAULTS / "backslash-quote.csv")
    assert (table.rows, 'pipe 3", long' in table["part"].levels) == (40, True)
    assert cells(read('path,n\n"C:\\a\\",1\n"b",2\n'))["path"] == ["C:\\a\\", "b"]


@pytest.mark.parametrize("labels", [None, ["low", "mid", "high"]])
def test_doses_of_one_two_and_three_add_up_by_design(labels):
    random = np.random.default_rng(0)
    step, first = np.tile([1, 2, 3], 20), random.integers(11, 90, 20).repeat(3)
    frame = pd.DataFrame({"who": np.char.add("P", (np.arange(60) // 3).astype(str))})
    frame = frame.assign(step=labels * 20 if labels else step, mg=first * step)
    frame = frame.assign(per_kg=(frame.mg / 71.3).round(3), pressure=random.integers(100, 160, 60))
    assert read(frame.to_csv(index=False)).rows == 60
    arms = "arm,mg,per_kg,cured\nnone,0,0,2\na,25,0.35,4\nb,50,0.7,5\nc,75,1.05,8\nd,150,2.1,14\n"
    assert read(arms).rows == 5


def test_quartiles_without_a_mean_are_asked_about():
    frame = shops(30)
    below = frame[["staff", "sales", "margin"]].quantile([0.5, 0.25, 0.75]).round(3)
    text = csv(frame, below.assign(shop=["Median", "Q1", "Q3"]))
    assert answered(text, "total-or-case", "Skip those lines").rows == 30
