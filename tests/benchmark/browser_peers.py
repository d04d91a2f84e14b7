"""The page beside TensorFlow.js and Papa Parse."""

from contextlib import contextmanager

from tests.benchmark import tables
from tests.benchmark.measure import AGAINST, against, heading, in_page, side_by_side
from tests.browser.driver import Host, Lab, chromium
from tooling.environment import node_packages
from tooling.shell import ROOT

HERE = ROOT / "tests" / "benchmark"
CUBIC = {
    "table": "cubic",
    "optimizer": "sgd",
    "learning_rate": 0.5,
    "batch_size": 0,
    "scale": "none",
    "test_size": 0,
    "validation_size": 0,
}


@contextmanager
def _peers(browser):
    """With isolation headers, which let TensorFlow.js use threads; a static host gives us none."""
    node_packages(HERE)
    with Host(ROOT) as plain, Host(ROOT, isolated=True) as isolated:
        pages = {}
        for name, host in (("cpu", plain), ("wasm", plain), ("wasm with threads", isolated)):
            pages[name] = browser.new_page()
            pages[name].goto(host.url + "tests/benchmark/peers.html")
        yield pages


def _fastest(pages, function, job):
    """A short trial warms each backend, and picks the best."""

    def run(name, epochs):
        return pages[name].evaluate(
            f"job => {function}(job)", job | {"backend": name.split()[0], "epochs": epochs}
        )

    short = max(1, job["epochs"] // 15)
    best = min(pages, key=lambda name: min(run(name, short), run(name, short)))
    return best, lambda: run(best, job["epochs"])


def _training(lab):
    return lambda: in_page(lab, lab.button("Train").click, "answered")


def training():
    heading(*AGAINST)
    cases = [
        (tables.SMALL._replace(hidden=()), 300, 10),
        (tables.SMALL, 300, 10),
        (tables.MEDIUM, 20, 5),
        (tables.LARGE, 8, 2.5),
        (tables.WIDE, 2, 2),
    ]
    with Host() as host, chromium() as browser, _peers(browser) as pages:
        lab = Lab(browser, host.url)
        for size, epochs, target in cases:
            lab.visit(**size.settings(epochs)).open(size.path)
            address = "../../" + size.path.relative_to(ROOT).as_posix()
            job = {
                "address": address,
                "hidden": size.hidden,
                "classes": size.classes,
                "batchSize": size.batch,
                "epochs": epochs,
            }
            backend, peer = _fastest(pages, "fit", job)
            against(
                f"{size}, {epochs} epochs",
                f"TF.js `fit`, {backend}",
                side_by_side(_training(lab), peer, 5 if epochs > 99 else 3),
                target,
            )
        lab.visit(**CUBIC, epochs=5000)
        backend, peer = _fastest(
            pages, "minimize", {"address": "../../data/cubic.csv", "epochs": 5000}
        )
        against(
            "The cubic by SGD, 5,000 steps",
            f"TF.js `minimize`, {backend}",
            side_by_side(_training(lab), peer, 5),
            2,
        )


def reading():
    heading(*AGAINST)
    path = tables.clean(1_000_000, 19)
    node_packages(HERE)
    with Host() as host, Host(ROOT) as peers, chromium() as browser:

        def ours():
            lab = Lab(browser, host.url).visit()
            seconds = in_page(
                lab, lambda: lab.page.get_by_label("Open a table").set_input_files(path)
            )
            assert lab.rows == "1000000"
            lab.context.close()
            return seconds

        def papa():
            with browser.new_page() as page:
                page.goto(peers.url + "tests/benchmark/peers.html")
                page.locator("input").set_input_files(path)
                return page.locator("input").evaluate("input => parse(input.files[0])")

        against(
            f"A clean CSV of 1,000,000 × 20, {path.stat().st_size / 1e6:.0f} MB",
            "Papa Parse",
            side_by_side(ours, papa),
            2,
        )
