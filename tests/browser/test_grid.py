"""The grid on the Data step, by mouse, keyboard and touch."""

import pytest
from playwright.sync_api import expect

from tests.helpers import ROOT

LONG = 150_000  # more rows than the grid's element is high enough for


def write(path, names, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [names, *rows]))
    return path


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    rows = ((row + 0.5, row * 7919 % 1000) for row in range(LONG))
    return write(tmp_path_factory.mktemp("grid") / "long.csv", ["half", "mixed"], rows)


@pytest.fixture(scope="module")
def wide_table(tmp_path_factory):
    rows = [[(row * 7 + column) % 53 + 0.5 for column in range(200)] for row in range(120)]
    rows[90][150] = 99999
    names = [f"c{column}" for column in range(200)]
    return write(tmp_path_factory.mktemp("grid") / "wide.csv", names, rows)


def grid(lab):
    return lab.page.get_by_role("grid")


def in_view(lab):
    """The rows that can be seen below the headers, each as its line and its cells."""
    lab.settle()
    return grid(lab).evaluate("""grid => {
        const top = grid.firstChild.getBoundingClientRect().bottom;
        const bottom = grid.getBoundingClientRect().top + grid.clientHeight;
        return [...grid.lastChild.children].filter((row) => {
            const box = row.getBoundingClientRect();
            return box.top >= top - 1 && box.bottom <= bottom + 1;
        }).map((row) => [...row.children].map((cell) => cell.textContent));
    }""")


def lines(lab):
    return [int(row[0].replace(",", "")) for row in in_view(lab)]


def cursor(lab):
    lab.settle()
    return lab.page.locator(f"[id='{grid(lab).get_attribute('aria-activedescendant')}']")


def scroll(lab, **to):
    grid(lab).evaluate("(grid, to) => grid.scrollTo(to)", to)
    lab.settle()


def test_every_row_of_a_long_table_can_be_reached_and_sorted(lab, long_table):
    lab.visit().open(long_table)
    assert grid(lab).get_attribute("aria-rowcount") == str(LONG + 1)
    assert grid(lab).evaluate("grid => grid.scrollHeight") < 28 * LONG / 2
    scroll(lab, top=10**9)
    assert in_view(lab)[-1][:2] == [f"{LONG + 1:,}", f"{LONG - 0.5}"]
    # Leaps come faster than answers, and the last one counts.
    grid(lab).evaluate("""async (grid) => {
        for (const share of [0.9, 0.1, 0.7, 0.2, 0.8, 0.5]) {
            grid.scrollTop = share * grid.scrollHeight;
            await new Promise(requestAnimationFrame);
        }
    }""")
    middle = lines(lab)[0]
    assert abs(middle - LONG / 2) < 50
    assert all(float(row[1]) == int(row[0].replace(",", "")) - 1.5 for row in in_view(lab))
    grid(lab).hover()
    lab.page.mouse.wheel(0, 280)
    lab.page.wait_for_timeout(500)  # the bar is put right meanwhile, and no row moves for that
    assert lines(lab)[0] == middle + 10
    assert lab.page.get_by_role("row").count() < 40

    lab.press("Menu of mixed")
    lab.press("Sort descending")
    expected = sorted(range(LONG), key=lambda row: -(row * 7919 % 1000))
    assert lines(lab)[:5] == [row + 2 for row in expected[:5]]
    expect(lab.button("Menu of mixed")).to_be_focused()
    lab.page.keyboard.press("Control+End")
    assert lines(lab)[-1] == expected[-1] + 2
    lab.page.keyboard.press("Enter")
    lab.press("Back to the file's order")
    assert lines(lab)[:2] == [2, 3]


def test_the_keyboard_reaches_every_cell_and_tab_leaves(new_lab, wide_table):
    lab = new_lab().visit()
    lab.open(wide_table)
    grid(lab).focus()
    for key in ("ArrowDown", "ArrowDown", "End", "ArrowLeft", "PageDown"):
        lab.page.keyboard.press(key)
    row = int(cursor(lab).locator("..").get_attribute("aria-rowindex")) - 2
    assert row > 8
    assert cursor(lab).inner_text() == str((row * 7 + 198) % 53 + 0.5)
    expect(cursor(lab)).to_be_in_viewport(ratio=0.9)
    assert lab.page.get_by_role("columnheader").count() < 20
    lab.page.keyboard.press("Enter")
    lab.page.keyboard.press("ArrowDown")
    expect(lab.button("Sort descending")).to_be_focused()
    lab.page.keyboard.press("Escape")
    expect(grid(lab)).to_be_focused()
    for stop in ("Menu of c198", "Kind of column 199", None):
        lab.page.keyboard.press("Tab")
        assert lab.page.evaluate("document.activeElement.ariaLabel") == stop


def test_changing_a_kind_keeps_the_place_the_order_and_the_focus(new_lab, wide_table):
    lab = new_lab().visit()
    lab.open(wide_table)
    lab.press("Menu of c1")
    lab.press("Sort ascending")
    scroll(lab, top=1400, left=11_000)
    kind = lab.page.get_by_label("Kind of column 103", exact=True)
    before = lines(lab)
    kind.focus()
    kind.select_option("category")
    assert lines(lab) == before
    assert grid(lab).evaluate("grid => grid.scrollLeft") == 11_000
    expect(kind).to_be_focused()
    expect(lab.page.get_by_role("columnheader", name="c102, category")).to_be_in_viewport()
    scroll(lab, left=0)
    expect(kind).to_be_focused()


def test_a_notice_leads_to_its_rows_and_back(new_lab, wide_table):
    lab = new_lab(color_scheme="dark", viewport={"width": 390, "height": 700}).visit()
    lab.open(wide_table)
    lab.press("Show these rows")
    assert lines(lab) == [92]
    expect(lab.page.get_by_role("gridcell", name="99999")).to_be_in_viewport(ratio=0.9)
    expect(grid(lab)).to_be_focused()
    assert_accessible(lab)
    lab.press("Show all rows")
    assert lines(lab)[:2] == [2, 3]
    lab.press("Show these rows")
    lab.press("Treat as missing")
    assert lines(lab)[:2] == [2, 3]
    expect(lab.page.get_by_role("columnheader", name="c150, number, <1% missing")).to_be_visible()


def assert_accessible(lab):
    lab.page.evaluate((ROOT / "node_modules/axe-core/axe.min.js").read_text())
    found = lab.page.evaluate("axe.run('.grid', { resultTypes: ['violations'] })")["violations"]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found] == []


def test_the_grid_follows_the_steps(new_lab):
    lab = new_lab(viewport={"width": 800, "height": 900}).visit(table="diabetes", filter="Age > 60")
    lab.go("Data")
    excluded = lab.page.get_by_role("rowheader", name="excluded")
    assert excluded.count() > 0
    assert "61 to 80" in lab.page.get_by_role("columnheader", name="Age").text_content()
    lab.press("Menu of Age")
    assert_accessible(lab)
    lab.page.mouse.click(5, 5)
    assert_accessible(lab)
    lab.page.get_by_label("that the steps exclude").check()
    assert min(float(row[2]) for row in in_view(lab)) > 60
    assert excluded.count() == 0
    lab.visit(table="diabetes", filter="Age > 60", derive="Pulse = Systolic - Diastolic")
    derived = lab.page.get_by_role("columnheader", name="Pulse, derived")
    expect(derived).to_be_in_viewport(ratio=0.9)
    assert derived.get_by_role("combobox").count() == 0


def test_a_finger_scrolls_it(new_lab, wide_table):
    lab = new_lab(viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True).visit()
    lab.open(wide_table)
    grid(lab).scroll_into_view_if_needed()
    box, touch = grid(lab).bounding_box(), lab.context.new_cdp_session(lab.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
        points = [{"x": 200, "y": box["y"] + 400 - 25 * step}] if kind != "touchEnd" else []
        if not points:
            lab.page.wait_for_timeout(200)  # or the rows fly on, and the next tap only stops them
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert lines(lab)[0] > 8
    lab.button("Menu of c1").tap()
    expect(lab.button("Sort ascending")).to_be_in_viewport(ratio=1)
