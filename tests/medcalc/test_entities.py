import ast
import csv
import json
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators import WorkupError, get_calculator
from workup.eval.benchmarks.medcalc import keys
from workup.eval.benchmarks.medcalc.entities import EntityError, gold_inputs, input_for
from workup.eval.benchmarks.medcalc.ids import CALCULATORS


@pytest.mark.parametrize(
    ("calculator_id", "entities", "inputs"),
    [
        (
            2,
            {"sex": "Male", "age": [9, "months"], "height": [5, "ft", 7, "in"], "creatinine": [88, "µmol/L"]},
            {
                "sex": "male",
                "age": (9, "months"),
                "height": (67, "in"),
                "creatinine": (88, "µmol/L"),
                "weight_basis": "by_bmi",
            },
        ),
        (
            4,
            {"Stroke": True, "Thromboembolism history": False, "Congestive Heart Faliure": False},
            {"stroke_or_embolism": True, "heart_failure": False},
        ),
        (9, {"Race": "Black"}, {"black": True}),
        (9, {"Race": "White"}, {"black": False}),
        (
            18,
            {"Initial troponin": "greater than three times normal limit"},
            {"troponin": "over 3 times the limit"},
        ),
        (20, {"Cough Absent": False}, {"cough": True}),
        (20, {"Temperature": [99, "degrees fahreinheit"]}, {"temperature": (99, "degrees fahrenheit")}),
        (
            24,
            {"input steroid": ["PredniSONE PO", 10, "mg"], "target steroid": "Hydrocortisone IV"},
            {"source_steroid": "prednisone", "dose": (10, "mg"), "target_steroid": "hydrocortisone"},
        ),
        (
            28,
            {"Surgery Type": "Nonoperative ", "FiO₂": [40, "%"], "pH": 7.3, "Chronic Renal Failure": True},
            {"elective_surgery": False, "fio2": (40, "%"), "ph": 7.3},
        ),
        (
            32,
            {"Solid tumor": False, "Liver disease severity": "Severe"},
            {"solid_tumor": "none", "liver_disease": "moderate or severe"},
        ),
        (
            33,
            {"Symptom onset ≤3 days": True, "Absence of cough or coryza": True},
            {"rapid_onset": True, "cough_or_coryza": False},
        ),
        (
            49,
            {"FentANYL patch Dose": [25, "mg"], "FentANYL patch Dose Per Day": [2, "per day"]},
            {"fentanyl_patch_dose": (25, "µg/h")},
        ),
        (51, {"White blood cell count": [8000, "m^3"]}, {"white_cells": (8000, "/mm^3")}),
        (61, {"Body Mass Index (BMI)": [22, "kg/m^2"]}, {"target_bmi": (22, "kg/m^2")}),
        (68, {"Last menstrual date": "01/07/2017", "cycle length": 30}, {"last_period": "01/07/2017"}),
    ],
)
def test_entities_become_inputs_in_their_own_units(calculator_id, entities, inputs):
    assert gold_inputs(calculator_id, repr(entities)) == inputs


@pytest.mark.parametrize(
    ("calculator_id", "cell", "named"),
    [
        (1, "{}", "ID 1"),
        (4, "{'Shoe size': 9}", "Shoe size"),
        (4, "{'Hemoptysis': True}", "Hemoptysis"),
        (4, "{'Stroke': 'maybe'}", "Stroke"),
        (4, "{'sex': True}", "sex"),
        (6, "{'weight': 'heavy'}", "weight"),
        (6, "{'weight': True}", "weight"),
        (6, "{'weight': [True, 'kg']}", "weight"),
        (6, "{'weight': [70]}", "weight"),
        (24, "{'input steroid': ['Aspirin PO', 5, 'mg']}", "input steroid"),
        (24, "{'input steroid': 'PredniSONE PO', 'target steroid': 3}", "target steroid"),
        (29, "{'PaO2': [60, 'mm Hg'], 'Partial pressure of oxygen': [80, 'mm Hg']}", "Partial pressure"),
        (32, "{'Solid tumor': True}", "Solid tumor"),
        (68, "{'Last menstrual date': 'last spring'}", "Last menstrual date"),
        (6, "", "not a dictionary"),
        (6, "[1, 2]", "not a dictionary"),
        (6, "{1: 2}", "not a dictionary"),
        (6, "{'weight': [35 * 2, 'kg']}", "not a dictionary"),
        (6, "dict(weight=70)", "not a dictionary"),
        pytest.param(6, "[" * 5000, "not a dictionary", id="deeply nested"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(calculator_id, cell, named):
    with pytest.raises(EntityError, match=named):
        gold_inputs(calculator_id, cell)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)


@given(st.sampled_from(sorted(keys.CRITERIA)), st.data(), SCALARS | st.lists(SCALARS, max_size=4))
def test_any_value_gives_inputs_or_an_entity_error(calculator_id, data, value):
    key = data.draw(st.sampled_from([*keys.CRITERIA[calculator_id], "age", "sex"]))
    try:
        inputs = gold_inputs(calculator_id, repr({key: value}))
    except EntityError:
        return
    assert set(inputs) <= set(get_calculator(CALCULATORS[calculator_id]).fields)


def test_the_tables_name_only_real_inputs():
    fields = {number: set(get_calculator(name).fields) for number, name in CALCULATORS.items()}
    for number, criteria in keys.CRITERIA.items():
        assert set(criteria.values()) - {None} <= fields[number]
    assert {*keys.MEASUREMENTS.values(), *keys.CATEGORIES, *keys.INPUT_UNITS} <= set().union(*fields.values())


@cache
def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_every_real_key_is_mapped_or_knowingly_ignored(medcalc_data):
    verified = json.loads((medcalc_data / "verified_entity_keys.json").read_text(encoding="utf-8"))
    used = {(int(number), key) for number, names in verified.items() for key in names}
    for row in read(medcalc_data / "v1.0_test.csv"):
        used |= {(int(row["Calculator ID"]), key) for key in ast.literal_eval(row["Relevant Entities"])}
    ignored = {(number, key.lower()[:24]) for number, key in used if input_for(number, key) is None}
    assert ignored == {
        (10, "weight"),
        (17, "age"),
        (28, "chronic renal failure"),
        (33, "altered mental status fo"),
        (33, "occipital, parietal or t"),
        (36, "sex"),
        (43, "continuous veno-venous h"),
        (43, "hypotension"),
        (49, "fentanyl patch dose per "),
        (68, "cycle length"),
    }


def compute(row):
    number = int(row["Calculator ID"])
    return get_calculator(CALCULATORS[number])(**gold_inputs(number, row["Relevant Entities"]))


def agrees(row, result):
    label = row["Ground Truth Answer"]
    match result.calculator.output:
        case "date":
            return str(result) == label
        case "weeks":
            weeks, days = (int(part.split()[0]) for part in ast.literal_eval(label))
            return result.value == 7 * weeks + days
        case "score":
            return result.value == float(label)
        case _:
            return float(row["Lower Limit"]) <= result.value <= float(row["Upper Limit"])


def test_the_verified_sample_reproduces_from_its_entities(medcalc_data):
    rows = read(medcalc_data / "verified_one_shot.csv")
    assert sorted(int(row["Calculator ID"]) for row in rows) == sorted(CALCULATORS)
    assert [row["Calculator ID"] for row in rows if not agrees(row, compute(row))] == []


def test_verified_decimals_reproduce_far_more_closely_than_the_tolerance(medcalc_data):
    """A wrong constant could hide inside ±5%."""
    for row in read(medcalc_data / "verified_one_shot.csv"):
        if (result := compute(row)).calculator.output == "decimal":
            assert result.value == pytest.approx(float(row["Ground Truth Answer"]), rel=2e-3), row[
                "Calculator ID"
            ]


# By calculator ID, the rows of v1.0 whose label differs from the published rule, and the labels' fault.
LABEL_FAULTS = {
    3: (2, "women's kappa for men with creatinine up to 0.9"),
    7: (2, "rounding during unit conversion"),
    13: (15, "a short cycle moves the date later"),
    15: (15, "ascites left out; values at a threshold mis-scored"),
    17: (13, "cerebrovascular disease read from the wrong key"),
    21: (16, "verbal response counted twice"),
    23: (4, "rounding before multiplying by 10"),
    27: (3, "a point for hemoglobin exactly at the lower limit of normal"),
    28: (20, "GCS added; temperature and white cells misread"),
    29: (2, "misspelt Celsius read as Fahrenheit"),
    32: (9, "one point for any grade, even for none"),
    33: (13, "no point when cough is not mentioned"),
    36: (20, "no points for yes/no factors"),
    43: (19, "FiO2 in percent; vasopressors and creatinine mis-scored"),
    44: (2, "rounding during unit conversion"),
    46: (16, "cholesterol fed in as mmol/L"),
    49: (3, "a fentanyl patch multiplied by doses a day"),
    51: (8, "white cells compared per cubic metre; a point for any heart rate"),
}
# The rows of v1.0 that cannot be computed, by what the error names.
UNCOMPUTABLE = {
    "platelets": [284],  # Per litre, in numbers that fit a smaller volume.
    "white_cells": [592, 595, 598],  # The same, and 4.1 per µL.
    "sodium": [753, 794],  # In mg/dL, as in the note.
    "albumin": [772, 780, 824],  # 17.1 g/dL, and twice in mg/dL.
    "eye": [857, 862],  # Not testable.
    "verbal": [856, 863],
    "entity 'Moderate to severe Chronic Kidney Disease' is malformed": [430],
    "entity 'Solid tumor' is malformed": [432, 434, 437, 440, 443, 446],  # True, with no grade.
}


def test_v1_0_differs_only_where_its_labels_or_entities_are_at_fault(medcalc_data):
    agreeing, differing, refused = 0, Counter(), {}
    for row in read(medcalc_data / "v1.0_test.csv"):
        try:
            result = compute(row)
        except WorkupError as error:
            refused.setdefault(str(error).split(":")[0], []).append(int(row["Row Number"]))
            continue
        if agrees(row, result):
            agreeing += 1
        else:
            differing[int(row["Calculator ID"])] += 1
    assert differing == {number: count for number, (count, _) in LABEL_FAULTS.items()}
    assert refused == UNCOMPUTABLE
    assert agreeing == 845


def _charlson_with_flat_grades(values, entities):
    graded = ("Liver disease severity", "Diabetes mellitus criteria for CCI rule", "Solid tumor")
    points = sum(values[f"{name}_points"] for name in ("liver_disease", "diabetes", "solid_tumor"))
    return values["score"] - points + sum(bool(entities.get(key)) for key in graded)


REPLAYS = {
    17: lambda v, e: v["score"] - v["cerebrovascular_disease_points"] + e["Cerebrovascular disease history"],
    21: lambda v, e: v["score"] + v["verbal_points"],
    27: lambda v, e: v["score"] + (v["hemoglobin"] == {"male": 13, "female": 12}[v["sex"]]),
    32: _charlson_with_flat_grades,
    33: lambda v, e: v["score"] - ("Absence of cough or coryza" not in e),
    36: lambda v, e: v["age_points"] + v["surgery_points"] + v["mobility_points"],
    51: lambda v, e: (
        v["temperature_points"]
        + 1
        + v["breathing_points"]
        + max(v["white_cells_points"], e["White blood cell count"][1] != "m^3")
    ),
}


@pytest.mark.parametrize("calculator_id", REPLAYS)
def test_adding_the_labels_fault_to_our_working_gives_the_v1_0_label(medcalc_data, calculator_id):
    """Where most labels are wrong, a fault of ours could otherwise hide behind theirs."""
    refused = {number for numbers in UNCOMPUTABLE.values() for number in numbers}
    rows = [
        row
        for row in read(medcalc_data / "v1.0_test.csv")
        if int(row["Calculator ID"]) == calculator_id and int(row["Row Number"]) not in refused
    ]
    replay = REPLAYS[calculator_id]
    replayed = [replay(compute(row).values, ast.literal_eval(row["Relevant Entities"])) for row in rows]
    assert rows
    assert replayed == [float(row["Ground Truth Answer"]) for row in rows]
