from collections import Counter
from dataclasses import replace

import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import row, write_rows

from workup.agents.turn import Document
from workup.calculators import Measure, WorkupError
from workup.calculators.units import UnitError, convert
from workup.eval.benchmarks.medcalc import data
from workup.eval.benchmarks.medcalc.audit import audit, audit_case
from workup.eval.benchmarks.medcalc.case import MedCalcCase

NO_LIMITS = {"Lower_Limit": "", "Upper_Limit": ""}


@pytest.fixture
def suspects(tmp_path):
    return lambda **changes: audit(write_rows(tmp_path / "rows.csv", [row(**NO_LIMITS | changes)]))


def test_a_sound_row_passes(suspects):
    assert suspects() == []


def test_a_label_that_does_not_follow_from_its_entities_is_suspect(suspects):
    (suspect,) = suspects(Ground_Truth_Answer="45")
    assert (suspect.case_id, suspect.label, suspect.recomputed) == ("1", "45", "25")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"Patient_Note": "Weight 60 kg, height 180 cm."}, 'the note has "Weight 60 kg", which gives 18.52'),
        ({"Patient_Note": "Weight 81 lb, height 180 cm."}, 'the note has "Weight 81 lb"'),
        ({"Patient_Note": "Pulse 81, height 180 cm."}, "the value of Pulse"),
        ({"Patient_Note": "Height 180 cm."}, "weight 81 kg, which is not in the note"),
        ({"Relevant_Entities": "{'weight': [81, 'kg'], 'height': [180, 'm']}"}, "not plausible"),
        ({"Relevant_Entities": "{'weight': [81, 'kg']}"}, "lack height"),
        ({"Relevant_Entities": "{'weight': "}, "cannot be read"),
    ],
)
def test_a_faulty_entity_is_suspect_with_its_reason(suspects, changes, reason):
    (suspect,) = suspects(**changes)
    assert reason in suspect.reason


def test_a_miscopied_entity_that_leaves_the_label_right_passes(suspects):
    assert suspects(Patient_Note="Weight 82 kg, height 180 cm.") == []


@pytest.mark.parametrize("entities", ["", "{}"])
def test_a_row_without_entities_is_not_suspect_but_a_file_without_any_is_refused(tmp_path, entities):
    bare = row(2, **NO_LIMITS, Relevant_Entities=entities, Ground_Truth_Answer="45")
    assert audit(write_rows(tmp_path / "some.csv", [row(1), bare])) == []
    with pytest.raises(WorkupError, match="cannot be audited"):
        audit(write_rows(tmp_path / "none.csv", [bare]))


def test_derived_and_implied_values_need_not_be_in_the_note(suspects):
    entities = "{'age': [40, 'years'], 'FiO2': [21, '%'], 'Glasgow Coma Score': 13}"
    note = "A 40-year-old, breathing unaided, opens his eyes to speech, is confused and obeys commands."
    assert (
        suspects(Calculator_ID=28, Relevant_Entities=entities, Patient_Note=note, Ground_Truth_Answer=2) == []
    )


def test_a_threshold_value_restated_and_rounded_passes(suspects):
    entities = "{'Pre-operative creatinine': [177, 'µmol/L']}"
    note = "Creatinine 2.0 mg/dL."
    assert (
        suspects(Calculator_ID=17, Relevant_Entities=entities, Patient_Note=note, Ground_Truth_Answer=0) == []
    )


@pytest.mark.parametrize(
    ("note", "label", "flagged"),
    [
        ("Weight 81 kg, height 180 cm.", "30", True),
        ("Weight 81 kg, height 180 cm.", "N/A", False),
        ("Weight 81 kg last year. Weight 97.2 kg now, height 180 cm.", "30", False),
    ],
)
def test_a_corrected_label_is_suspect_only_where_the_note_bears_out_the_entities(
    tmp_path, note, label, flagged
):
    rows = write_rows(tmp_path / "rows.csv", [row(Patient_Note=note)])
    labels = write_rows(tmp_path / "labels.csv", [{"Unique ID": 1, "Ground Truth Answer": label}])
    assert bool(audit(rows, labels)) is flagged


@pytest.fixture(scope="module")
def first_release(medcalc_data):
    cases = data.load(medcalc_data / "v1.0_test.csv").cases
    return {case.id: (case, audit_case(case)) for case in cases}


def test_the_first_releases_known_bugs_are_flagged_and_little_else(first_release):
    flagged = Counter(case.calculator_id for case, suspect in first_release.values() if suspect)
    changed = {21: 20, 28: 20, 36: 20, 43: 19, 46: 16, 13: 15, 15: 15, 32: 15, 33: 13, 51: 13, 23: 4, 27: 3}
    changed |= {3: 2, 7: 2, 29: 2, 44: 2}
    assert all(flagged[id_] >= count for id_, count in changed.items())
    assert flagged.total() < 220
    assert "C-reactive protein" in first_release["152"][1].reason
    assert "hemoglobin" in first_release["772"][1].reason
    assert "not plausible" in first_release["284"][1].reason


_UNITS = (
    "lb",
    "in",
    "m",
    "°F",
    "°C",
    "µmol/L",
    "mmol/L",
    "mg/dL",
    "g/L",
    "kPa",
    "/µL",
    "10^9/L",
    "months",
    "s",
)


def restated(case, given, rng):
    """Each measurement in some other unit, to five digits."""
    changed = dict(given)
    for name, value in given.items():
        item = case.calculator.fields[name]
        if isinstance(item, Measure) and isinstance(value, tuple):
            for unit in rng.sample(_UNITS, len(_UNITS)):
                try:
                    number = convert(item.read(value), item.unit, unit, item.analyte)
                except UnitError:
                    continue
                changed[name] = (float(f"{number:.5g}"), unit)
    return changed


@pytest.fixture(scope="module")
def sound_rows(first_release):
    rows = {case.calculator_id: case for case, suspect in first_release.values() if not suspect}
    return list(rows.values())


@pytest.mark.parametrize("part", ["note", "entities", "both"])
@given(rng=st.randoms(use_true_random=False), at=st.integers(0, 54))
def test_a_sound_row_restated_in_other_units_still_passes(sound_rows, part, rng, at):
    case = sound_rows[at % len(sound_rows)]
    reference = case.reference
    if part != "entities":
        note = planted.write_note(case.calculator, restated(case, reference.given, rng))
        reference = replace(reference, note=note)
    if part != "note":
        reference = replace(reference, given=restated(case, reference.given, rng))

    class Restated(MedCalcCase, frozen=True):
        @property
        def reference(self):
            return reference

    assert audit_case(Restated(**dict(case) | {"note": Document(name="note", text=reference.note)})) is None
