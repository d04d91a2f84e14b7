"""Names cut to what tells them apart."""

import random
import unicodedata

import pytest

from pycore.charts.names import short_lines, short_names, width, wrapped

ASKED = "How satisfied were you with the following aspect of our service: "


def test_a_shared_opening_goes_and_what_differs_stays():
    names = [f"{ASKED}{what} (wave {n})" for what in ("price", "delivery time") for n in (1, 2)]
    assert short_names(names, 24) == [
        "…price (wave 1)",
        "…price (wave 2)",
        "…delivery time (wave 1)",
        "…delivery time (wave 2)",
    ]


def test_names_that_fit_are_whole_and_equal_names_stay_equal():
    found = short_names(["Age", ASKED + "app", "Age", ASKED + "app"], 20)
    assert found[0] == "Age"
    assert found[:2] == found[2:]


def test_two_questions_with_the_same_answers_keep_their_openings():
    questions = "Smoking in the last twelve months", "Drinking in the last twelve months"
    answers = "Every day of the week", "Never in my whole life"
    names = [f"{question}={answer}" for question in questions for answer in answers]
    for name, short in zip(names, short_names(names, 20), strict=True):
        assert short.startswith(name.split()[0])
        assert name.split("=")[1].split()[0] in short


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("当社のサービスの次の点にどの程度満足していますか：{}について", ["価格", "配送", "包装"]),
        ("Насколько вы довольны следующей стороной услуги: {}", ["цена", "доставка"]),
        ("ما مدى رضاك عن الجانب التالي من خدمتنا {}", ["السعر", "التوصيل"]),
        ("คุณพอใจกับบริการของเราในด้านต่อไปนี้เพียงใด{}", ["ราคา", "สินค้า"]),
        ("systolic_blood_pressure_at_{}_seated_left_arm", ["baseline", "discharge"]),
        ("SystolicBloodPressureAt{}SeatedLeftArm", ["Baseline", "Discharge"]),
        ("systolicbloodpressureatvisit{}seatedleftarm", ["1", "2"]),
    ],
)
def test_the_telling_part_is_kept_in_any_script(pattern, parts):
    found = short_names([pattern.format(part) for part in parts], 18)
    assert all(part in short for part, short in zip(parts, found, strict=True)), found


def test_labels_are_distinct_and_fit_whatever_the_names():
    chance = random.Random(0)
    pieces = ["a", "a ", "WWW", "…", " #1", "満足", "e\u0301", "visit_", "12", " ", "long " * 5]
    for _ in range(150):
        names = list({"x" + "".join(chance.choices(pieces, k=8)) + "x" for _ in range(12)})
        names += [names[0] + " x", names[0] + "  x"]
        room = chance.randint(8, 30)
        found = short_names(names, room)
        assert len(set(found)) == len(set(names))
        assert max(map(width, found)) <= room + 1e-9
        assert not any(unicodedata.combining(p[0]) for s in found for p in s.split("…") if p)
        assert "".join(wrapped(names[0], room)).replace(" ", "") == names[0].replace(" ", "")
        assert max(map(len, short_lines(names, room, 2))) <= 2
