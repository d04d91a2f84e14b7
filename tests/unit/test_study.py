"""docs/study.md, run as it is written, beside R.

The constants are from R's survival and rms:

    d <- subset(transform(rotterdam, rfstime = ifelse(recur == 1, rtime, dtime),
                          status = pmax(recur, death)), nodes > 0)
    v <- transform(gbsg, size = cut(size, c(0, 20, 50, Inf), levels(d$size)))
    fit <- coxph(Surv(rfstime, status) ~ rcs(age, 4) + meno + size + log(nodes) + hormon +
                 log(pgr + 1), d)
"""

import json
import re
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import pycore
from pycore.cli.main import main

GUIDE = (Path(__file__).parents[2] / "docs" / "study.md").read_text(encoding="utf-8")


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL))


def commands():
    """The arguments of each, as a shell hands them over."""
    script = 'pycore() { printf "%s\\t" "$@"; echo; }\n' + examples("sh")
    typed = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    return [line.split("\t")[:-1] for line in typed.stdout.splitlines()]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The folder that it leaves, and the JSON of each command's first use."""
    folder, results = tmp_path_factory.mktemp("study"), {}
    quicker = {"train": ["--bootstrap", "20", "--jobs", "1"]}
    with chdir(folder):
        exec(examples("python"), {})
        for name, *arguments in commands():
            is_json = name in ("train", "evaluate", "compare")
            more = [*quicker.get(name, ()), *(["--json"] if is_json else ())]
            done = CliRunner().invoke(main, [name, *arguments, *more], catch_exceptions=False)
            assert done.exit_code == 0, done.output
            results.setdefault(name, json.loads(done.stdout) if is_json else None)
    return folder, results


def test_development(study):
    """cbind(coef(fit), sqrt(diag(vcov(fit)))); concordance(fit)"""
    expected = {
        "age": (-0.02063215338, 0.009861805523),
        "age'": (0.02695019343, 0.031823541761),
        "age''": (-0.01725331358, 0.109056930133),
        "meno": (0.30315248448, 0.132355477966),
        "size=20-50": (0.20583562187, 0.074303535363),
        "size=>50": (0.46251961299, 0.095530518662),
        "log_nodes": (0.43320306613, 0.035552541198),
        "hormon": (-0.35336519660, 0.081406389506),
        "log_pgr": (-0.03939465071, 0.014492075646),
    }
    run = study[1]["train"]
    found = {row["term"]: (row["estimate"], row["se"]) for row in run["coefficients"]}
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[term] for term in expected], [*expected.values()], rtol=1e-6)
    assert run["rows"]["train"] == 1_546
    assert run["train"]["c_index"] == pytest.approx(0.6734561905, rel=1e-6)


def test_proportional_hazards(study):
    """cox.zph(fit)"""
    folder = study[0]
    tests = pycore.load(folder / "full.json").proportional_hazards(folder / "rotterdam.csv")
    expected = {
        "age": 7.40958116841,
        "meno": 0.01771284425,
        "size": 14.61497943390,
        "log_nodes": 20.21444956443,
        "hormon": 2.45133574340,
        "log_pgr": 63.90527110271,
        "(global)": 94.50403096734,
    }
    assert tests.chi_square.to_dict() == pytest.approx(expected, rel=1e-6)


def test_external_validation(study):
    """concordance(fit, newdata = v)
    risk <- 1 - c(summary(survfit(fit, v), times = 1826)$surv)
    seen <- 1 - summary(survfit(Surv(rfstime, status) ~ 1, v), times = 1826)$surv
    coxph(Surv(pmin(rfstime, 1826), status * (rfstime <= 1826)) ~ predict(fit, v), v)
    uniroot(function(a) mean(1 - (1 - risk)^exp(a)) - seen, c(-1, 1), tol = 1e-12)
    """
    folder, results = study
    risks = pycore.load(folder / "full.json").predict(folder / "gbsg.csv").risk
    np.testing.assert_allclose(risks[:3], [0.4061882938, 0.8096738801, 0.6263745529], rtol=1e-6)
    found = results["evaluate"]["test"] | results["evaluate"]["calibration"]
    expected = {
        "c_index": 0.68076680293,
        "mean_risk": 0.5210278145,
        "observed_risk": 0.5083551297,
        "observed_over_expected": 0.9756775273,
        "slope": 1.181835242,
        "intercept": -0.03978492103,
    }
    assert results["evaluate"]["rows"] == 686
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)
    assert np.ptp(found["slope_ci"]) / 2 / 1.959963985 == pytest.approx(0.1151690703, rel=1e-6)


def test_the_added_marker(study):
    """small <- update(fit, . ~ . - log(pgr + 1)); 2 * (logLik(fit) - logLik(small));
    concordance(small, newdata = v)"""
    found = study[1]["compare"]
    assert found["nested"]["chi_square"] == pytest.approx(7.33701, rel=1e-6)
    assert found["c_index"]["first"] == pytest.approx(0.6660980522, rel=1e-6)


@pytest.mark.parametrize("name", ["development.html", "validation.html"])
def test_the_reports_are_whole(study, name):
    page = (study[0] / name).read_text(encoding="utf-8")
    for title in ("Kaplan-Meier curve", "Baseline survival", "Proportional hazards", "Calibration"):
        assert f"<h3>{title}</h3>" in page


def test_sizes_in_millimetres_are_not_passed_over_in_silence(study):
    trial = pd.read_csv(study[0] / "gbsg.csv").assign(size=lambda rows: rows.pid % 90 + 5)
    with pytest.warns(UserWarning) as heard:  # noqa: PT030 - there are several
        pycore.load(study[0] / "full.json").evaluate(trial)
    assert any("'size' are none of the model's levels" in str(each.message) for each in heard)
    codes = [notice["code"] for notice in study[1]["evaluate"]["notices"]]
    assert "other-levels" not in codes
