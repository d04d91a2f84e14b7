"""Go through every chart of a table, on a laptop and on a phone, noting what cannot be read."""

from pathlib import Path

WIDTHS = 1280, 390
_MEASURE = Path(__file__).with_suffix(".js").read_text(encoding="utf-8").rstrip(";\n")
_UNTIL_REDRAWN = """async () => {
    const isStale = (chart) =>
        chart.clientWidth && Math.abs(chart._fullLayout?.width - chart.clientWidth) > 1;
    await document.fonts.ready;
    for (let turns = 0; turns < 1500; turns++) {
        await new Promise((resolve) => setTimeout(resolve, 20));
        if (![...document.querySelectorAll(".chart")].some(isStale)) return;
    }
    throw new Error("A chart was not redrawn at its new width.");
}"""


def faults_in(page):
    """Each chart's title, and its faults."""
    page.evaluate(_UNTIL_REDRAWN)
    return page.evaluate(_MEASURE)


class Reader:
    def __init__(self, lab):
        self.lab, self.titles, self.faults = lab, set(), []

    def look(self, where, page=None):
        page = page or self.lab.page
        # The width that it has comes first, which saves a drawing of every chart.
        for width in sorted(WIDTHS, key=lambda width: width != page.viewport_size["width"]):
            page.set_viewport_size({"width": width, "height": 900})
            self.measure(page, f"{where} at {width}")

    def measure(self, page, where):
        for title, faults in faults_in(page):
            self.titles.add(title)
            if faults:
                self.faults.append(f"{where}, {title[-50:]}: {len(faults)}, {faults[:3]}")

    def explore(self):
        self.lab.go("Explore")
        self.look("Explore")
        self.lab.press("Box plots")
        self.look("Box plots")
        self.lab.press("Histograms")

    def train(self):
        self.lab.go("Train")
        self.lab.train()
        self.look("Train")

    def evaluate(self):
        self.lab.go("Evaluate")
        tabs = self.lab.page.get_by_role("navigation", name="Ways to evaluate").get_by_role(
            "button"
        )
        for name in tabs.all_inner_texts():
            if name not in ("Cross-validation", "Take it away"):
                self.lab.press(name)
                self.look(name)

    def report(self, folder):
        self.lab.press("Take it away")
        path = self.lab.download("Download report", folder)
        page = self.lab.context.new_page()
        page.goto(path.as_uri())
        self.look("Report", page)
        page.close()

    def predict(self):
        self.lab.go("Predict")
        self.look("Predict")

    def every_step(self, folder):
        self.explore()
        self.train()
        self.evaluate()
        self.report(folder)
        self.predict()
