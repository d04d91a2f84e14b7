"""A made-up table whose classes and levels have long names, some with markup in them."""

import numpy as np
import pandas as pd

RECOMMEND = "Would you recommend our service to a friend or a colleague?"  # in long-names.csv
DIAGNOSIS = "Main diagnosis at discharge, as coded by the attending physician"
WARD = "Ward to which the patient was first admitted"
STAY = "Length of the stay in hospital, from admission to discharge (days)"
PAIN = "Pain on admission, from 1 (none) to 5 (the worst imaginable)"
SLEEP = "入院前の一週間の睡眠の質について、五段階でお答えください"
_ORGANS = "circulatory respiratory digestive nervous genitourinary musculoskeletal endocrine"
CLASSES = [
    *(f"Diseases of the {organ} system, not elsewhere classified" for organ in _ORGANS.split()),
    "Injury, poisoning and certain other consequences of external causes",
    "<b>Neoplasms</b> costing $5 to $9, or %{y}",
    "Психические расстройства и расстройства поведения",
    "妊娠、分娩及び産褥に関連する合併症",
]


def wards(rows=660):
    random = np.random.default_rng(0)
    kind = random.permutation(np.arange(rows) % len(CLASSES))
    ward = (kind + random.integers(0, 9, rows)) % 14
    sent = ["Referred by a general practitioner", "Referred by another hospital's clinic"]
    return pd.DataFrame(
        {
            WARD: [f"St Bartholomew's University Hospital, east wing, ward {w + 1}" for w in ward],
            "How the patient came to be admitted": random.choice(sent, rows),
            STAY: (3 + kind / 2 + random.gamma(2, 2, rows)).round(1),
            PAIN: np.clip(kind // 3 + random.integers(0, 4, rows), 1, 5),
            SLEEP: random.integers(1, 6, rows),
            DIAGNOSIS: np.array(CLASSES)[kind],
        }
    )
