"""Every feature, through the page, the command line and Python, at two sizes."""

from functools import partial
from pathlib import Path

import psutil

import pycore
from tests.benchmark import tables
from tests.benchmark.measure import command, heading, in_page, peak_megabytes, row, timed
from tests.browser.driver import Host, Lab, chromium

MODEL = tables.FOLDER / "model.json"
COX = ("--target", "y", "--event", "seen", "--test-size", 0, "--validation-size", 0)
EVALUATE = ("Curves", "Threshold", "Coefficients", "What matters", "Subgroups", "Cross-validation")


def new_lab(browser, host, **settings):
    lab = Lab(browser, host.url)
    lab.context.set_default_timeout(900_000)
    return lab.visit(target="y", **settings)


def choose(lab, label, path):
    return in_page(lab, lambda: lab.page.get_by_label(label).set_input_files(path))


def tab_peak_megabytes():
    """The most that any of the browser's renderers has held."""
    renderers = (
        p
        for p in psutil.Process().children(recursive=True)
        if "--type=renderer" in " ".join(p.cmdline())
    )
    return max(peak_megabytes(Path(f"/proc/{p.pid}/status").read_text()) for p in renderers)


def _seconds(times):
    return [f"{seconds:.2f} s" for seconds in times]


def files():
    heading("table", "page: open", "train", "peak", "command: inspect", "train", "peak")
    for name, path in {
        "Clean, 1,000,000 × 20": tables.clean(1_000_000, 19),
        "Clean, 100,000 × 20": tables.clean(100_000, 19),
        "Gaps, text and quotes, 500,000 × 20": tables.gappy(500_000),
        "The same with decimal commas": tables.messy(500_000),
        "The same, 50,000 rows": tables.messy(50_000),
        "XLSX, 50,000 × 20": tables.workbook(50_000),
        "5,000 × 1,000 columns": tables.clean(5_000, 999),
        "1,000 levels in all, 50,000 rows": tables.categories(50_000),
    }.items():
        with Host() as host, chromium() as browser:
            lab = new_lab(browser, host)
            times = choose(lab, "Open a table", path), in_page(lab, lab.button("Train").click)
            peak = tab_peak_megabytes()
        (inspected, _), (trained, native_peak) = (
            command("inspect", path),
            command("train", path, "--target", "y"),
        )
        row(
            name,
            *_seconds(times),
            f"{peak:,.0f} MB",
            *_seconds((inspected, trained)),
            f"{native_peak:,.0f} MB",
        )


def _through_the_page(path):
    with Host() as host, chromium() as browser:
        lab = new_lab(browser, host)

        def click(name):
            return in_page(lab, lab.button(name).click)

        def go(step):
            return in_page(lab, lab.page.get_by_role("link", name=step).click)

        times = {
            "Open": choose(lab, "Open a table", path),
            "Explore": go("Explore"),
            "Box plots": click("Box plots"),
        }
        times |= {"Exact fit with intervals": click("Train"), "Summary": go("Evaluate")}
        times |= {tab: click(tab) for tab in EVALUATE[:-1]}
        click("Take it away")
        times |= {"Report": click("Download report"), "Predict a case": go("Predict")}
        times["Predict the file"] = choose(lab, "Predict from a file", path)
        go("Train")
        lab.set("Folds", 10)
        times["10-fold cross-validation"] = click("Train")
        lab.set("Folds", "")
        return times | {"Find a good model": click("Find a good model")}


def _natively(path):
    train = ("train", path, "--target", "y")
    table = pycore.read_table(path)
    model = pycore.train(table, "y")
    model.save(MODEL)
    report = tables.FOLDER / "report.html"
    work = {
        "Open": (("inspect", path), lambda: pycore.read_table(path)),
        "Explore": (None, lambda: pycore.explore(table, "y")),
        "Exact fit with intervals": (train, lambda: pycore.train(table, "y")),
        "Summary": (("evaluate", MODEL, path), lambda: model.evaluate(table)),
        "What matters": (("evaluate", MODEL, path, "--details"), lambda: model.importance(table)),
        "Report": (("report", MODEL, path, "--out", report), lambda: model.report(table, report)),
        "Predict the file": (("predict", MODEL, path), lambda: model.predict(path)),
        "10-fold cross-validation": (
            (*train, "--folds", 10),
            lambda: pycore.train(table, "y", folds=10),
        ),
        "Find a good model": ((*train, "--search"), lambda: pycore.find_model(table, "y")),
    }
    return {name: (line and command(*line)[0], timed(call)) for name, (line, call) in work.items()}


def features():
    pycore.explore("cubic", "y")  # loads plotly.py, which is no part of any one feature
    paths = [tables.gappy(5_000), tables.gappy(50_000)]
    page, native = list(map(_through_the_page, paths)), list(map(_natively, paths))
    heading("5,000 rows / 50,000 rows", "page", "command", "Python")
    for name in page[0]:
        pairs = [
            [times[name] for times in page],
            *zip(*(times.get(name, (None, None)) for times in native), strict=True),
        ]
        row(name, *("" if pair[0] is None else "{:.2f} / {:.2f} s".format(*pair) for pair in pairs))


def shaping():
    heading("1,000,000 × 20, in the page", "as it is typed", "applied")
    with Host() as host, chromium() as browser:
        lab = new_lab(browser, host)
        choose(lab, "Open a table", tables.gappy(1_000_000))
        lab.press("Menu of x1")
        row("Sort", "", *_seconds([in_page(lab, lab.button("Sort ascending").click)]))
        lab.press("Menu of x1")
        lab.press("Back to the file's order")
        for button, text in (
            ("Filter rows", "x9 >= 0 and smoker == 'yes'"),
            ("Add a column", "ratio = x1 / (x10 / 100) ** 2"),
            ("Add a column", "band = bands(log(abs(x11)), -1, 0)"),
            ("Add a column", "season = month(visit)"),
        ):
            lab.press(button)
            typed = in_page(lab, partial(lab.page.locator(".formula").fill, text))
            row(f"`{text}`", *_seconds((typed, in_page(lab, lab.button("Apply").click))))
            lab.press("Undo the last step")
        row("Drop duplicates", "", *_seconds([in_page(lab, lab.button("Drop duplicates").click)]))


def scale():
    heading("command", "time", "peak")
    huge, million = tables.clean(10_000_000, 19), tables.clean(1_000_000, 19)
    for name, line in {
        "`train`, 10,000,000 × 20": ("train", huge, "--target", "y", "--out", MODEL),
        "The same, a network on TensorFlow for 2 epochs": (
            "train",
            huge,
            "--target",
            "y",
            "--model",
            "mlp",
            "--epochs",
            2,
        ),
        "`train`, Cox, 1,000,000 × 20, all rows": ("train", tables.censored(1_000_000), *COX),
        "`predict`, 100,000 rows": ("predict", MODEL, tables.clean(100_000, 19)),
        "`predict`, 1,000,000 rows": ("predict", MODEL, million),
    }.items():
        seconds, peak = command(*line)
        row(name, f"{seconds:.1f} s", f"{peak:,.0f} MB")
