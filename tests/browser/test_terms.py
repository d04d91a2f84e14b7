"""Splines, interactions and reference levels are chosen from lists, and read under Evaluate."""

import numpy as np

import pycore


def test_terms_are_chosen_without_syntax_and_fit_as_they_do_natively(lab, tmp_path):
    lab.visit(table="penguins", target="flipper_length_mm", view="train")
    lab.page.get_by_text("Model terms").click()
    lab.set("Add a curve (spline) for", "body_mass_g")
    lab.set("Knots of body_mass_g", 3)
    lab.set("Add an interaction of", "body_mass_g")
    lab.set("body_mass_g interacts with", "species")
    lab.set("Choose the reference level of", "species")
    lab.set("Reference level of species", "Gentoo")
    assert "spline=body_mass_g%3A3" in lab.page.url
    assert "reference=species%3DGentoo" in lab.page.url
    lab.train()
    saved = pycore.load(lab.download("Download model", tmp_path))
    terms = {"interact": "body_mass_g*species", "reference": "species=Gentoo"}
    native = pycore.train("penguins", "flipper_length_mm", spline="body_mass_g:3", **terms)
    np.testing.assert_allclose(saved.joint_tests.p, native.joint_tests.p, rtol=1e-6)

    lab.go("Evaluate")
    lab.press("Coefficients")
    assert "Non-linearity" in lab.card("Joint tests").inner_text()
    names = [trace["name"] for trace in lab.chart("Fitted effect of body_mass_g")]
    assert next(filter(None, names)) == "species = Gentoo"
    lab.set("Fitted effect of", "island")
    assert lab.chart("Fitted effect of island")

    lab.visit(table="penguins", target="body_mass_g", view="train", spline="body_mass_g")
    lab.page.get_by_text("Model terms: 1").click()
    lab.press("Remove: Knots of body_mass_g (not in use) 4")
    assert "spline" not in lab.page.url
