"""What is said before a file is handed over, and figures that Python writes."""

import copy
import pickle

import plotly.graph_objects as go
import plotly.io
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

import pycore
from tests.helpers import clinic


def test_names_are_shown_before_a_download_and_rare_ones_must_be_read(new_lab, tmp_path):
    frame = clinic(100, gaps=False)[["age", "site", "cost"]]
    frame.to_csv(tmp_path / "plain.csv", index=False)
    frame.loc[:3, "site"] = "Canary"
    frame.to_csv(tmp_path / "rare.csv", index=False)
    lab = new_lab()
    lab.visit().open(tmp_path / "plain.csv")
    lab.train()
    hint = lab.page.get_by_role("tooltip")
    expect(hint).to_be_hidden()
    lab.button("Download model").hover()
    expect(hint).to_contain_text("site ('east', 'north', 'west')")
    lab.download("Download model", tmp_path)

    lab.open(tmp_path / "rare.csv")
    lab.train()
    lab.press("Download model")
    expect(lab.page.get_by_role("alert")).to_contain_text("those people: site ('Canary')")
    assert "Canary" in lab.download("Download with these names", tmp_path).read_text()
    lab.go("Evaluate")
    lab.press("Take it away")
    expect(lab.card("Calculator")).to_contain_text("site ('Canary')")
    expect(lab.card("Report")).to_contain_text("no individual's row")
    assert "Canary" not in lab.download("Download report", tmp_path).read_text()
    lab.page.get_by_label("Include rows as points").check()
    expect(lab.card("Report")).to_contain_text("each scored row's outcome")
    expect(lab.card("Report")).not_to_contain_text("no individual's row")


def test_no_route_from_python_draws_the_upload_button(browser, tmp_path):
    figure = pycore.explore("penguins", "species")["Class balance"]
    bare = {"include_plotlyjs": False, "full_html": False}
    figure.write_html(tmp_path / "written.html", {"scrollZoom": True}, **bare)
    restyled = copy.deepcopy(figure).update_layout(modebar_remove=["zoom"])
    notebook = plotly.io.renderers["plotly_mimetype"].to_mimebundle(figure.to_dict())
    routes = {
        "method": figure.to_html(**bare),
        "positional": figure.to_html({"scrollZoom": True}, **bare),
        "explicit": figure.to_html(config={"showSendToCloud": True}, **bare),
        "written": (tmp_path / "written.html").read_text(),
        "function": plotly.io.to_html(figure, **bare),
        "copy": go.Figure(figure).to_html(**bare),
        "pickled": plotly.io.to_html(pickle.loads(pickle.dumps(figure)), **bare),
        "json": plotly.io.from_json(figure.to_json()).to_html(**bare),
        "notebook": plotly.io.to_html(notebook["application/vnd.plotly.v1+json"], **bare),
        "restyled": restyled.to_html(**bare),
        "not ours": go.Figure(figure.data).to_html(**bare),
    }
    body = "".join(f'<div title="{name}">{markup}</div>' for name, markup in routes.items())
    path = tmp_path / "all.html"
    path.write_text(f'<meta charset="utf-8"><script>{get_plotlyjs()}</script>{body}')
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        expect(page.locator(".modebar")).to_have_count(len(routes))
        button = '[data-title^="Share chart"]'
        offering = [name for name in routes if page.locator(f'[title="{name}"] {button}').count()]
    assert offering == ["not ours"]
