import ast
import csv
import subprocess
import sys
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators import analytes as a
from workup.calculators.units import UnitError, convert, is_unit, read_quantity

SPELLINGS = {
    "mg/dL": "mg/dl|mg%|mg %|mgs/dl|mg·dL−1|mg dL-1|mg.dL^-1|mg dL⁻¹|mg/100 mL|milligrams per deciliter",
    "g/dL": "gm/dL|gr/dL|g%|gm%|grams/dl",
    "µmol/L": "umol/l|μmol/L|mcmol/L|micromol/L|micromoles per litre|nmol/mL",
    "mEq/L": "meq/l|milliequivalents per liter|mval/L",
    "mmHg": "mm Hg|mm/Hg|torr|mm of Hg|millimeters of mercury",
    "/min": "bpm|b.p.m.|beats/minute|breaths per min|times/minute|x/minute|b/min|min-1|1/min|beats a minute",
    "°C": "ºC|℃|˚C|C|° C|oC|degC|deg. C|degrees Celsius|centigrade",
    "°F": "℉|F°|ºF|degrees Fahrenheit",
    "10^9/L": "×10³/µL|x109/L|× 109 /L|K/µL|k/cmm|th/mm3|thou/cu mm|x 1000/mm3|10*9/L|10E9/L|× 10 E3/uL|/nL|"
    "× 103 cells/μL|x10^{9}/L|109/L|x 10⁹ per liter|thous/mcL",
    "/µL": "cells/mm3|/cumm|cells/cu.mm|per cubic millimeter|mm−3|count/µL|/mcL|/microliter|x10^6/L",
    "U/L": "IU/L|units/liter|UI/L|mU/mL|international units per liter",
    "µIU/mL": "mIU/L|uU/mL|μIU/ml|mU/L|micro-international units/mL",
    "ms": "msec|milliseconds|msecs",
    "µg/kg/min": "mcg/kg/min|μg·kg−1·min−1|ug/kg per minute|µg/(kg·min)",
    "mL/day": "ml/24h|mL/24 hours|cc/d|cm3/d|mL daily",
    "kg/m^2": "kg/m2|kg/m²|kg m-2|kg/sqm|kilograms per square meter|kg/m**2",
    "mL/min/1.73m^2": "ml/min/1.73 m2|mL/min per 1.73 m²|mL/(min·1.73 m2)|mL·min−1·1.73 m−2",
    "mOsm/kg": "mOsmol/kg|mOsm/kgH2O|mOsm/kg H₂O|mOsm/L|mmol/kg",
    "years": "y|yr|yrs|y/o|y.o.|yo|year-old|years old|years of age",
    "/day": "per day|times a day|doses/day|daily",
    "/week": "drinks per week|standard drinks/week|weekly",
    "mg": "mgs|milligrams|mg per dose",
    "%": "percent|per cent|vol%",
    "": "points|ratio",
}


@pytest.mark.parametrize("unit", SPELLINGS)
def test_spellings_of_one_unit_agree_in_any_letter_case(unit):
    for spelling in SPELLINGS[unit].split("|"):
        for written in (spelling, spelling.upper(), spelling.lower()):
            assert is_unit(written), written
            assert convert(7.5, written, unit) == 7.5, written
            if not written[0].isdigit():
                assert read_quantity(f"7.5 {written}", unit) == 7.5, written


@pytest.mark.parametrize(
    ("text", "to", "analyte", "expected"),
    [
        # The customary factors of SI conversion tables.
        ("88.4 µmol/L", "mg/dL", a.CREATININE, 1),
        ("88.4 μM", "mg/dL", a.CREATININE, 1),
        ("17.1 umol/l", "mg/dL", a.BILIRUBIN, 1),
        ("100 mg/dL", "mmol/L", a.GLUCOSE, 5.55),
        ("5.55 mM", "mg/dL", a.GLUCOSE, 100),
        ("5.55 mM/L", "mg/dL", a.GLUCOSE, 100),
        ("1 mmol/L", "mg/dL", a.CHOLESTEROL, 38.67),
        ("1 mmol/L", "mg/dL", a.TRIGLYCERIDES, 88.57),
        ("5 mEq/L", "mg/dL", a.CALCIUM, 10.02),
        ("1 mmol/L", "g/dL", a.HEMOGLOBIN, 1.611),
        ("10 mmol/L", "mg/dL", a.UREA_NITROGEN, 28.01),
        ("10 mmol/L urea", "mg/dL", a.UREA_NITROGEN, 28.01),
        ("60 mg/dL urea", "mg/dL", a.UREA_NITROGEN, 27.99),
        ("0.6 g/L (urea)", "mg/dL", a.UREA_NITROGEN, 27.99),
        ("28 mg/dL BUN", "mg/dL", a.UREA_NITROGEN, 28),
        ("28 mg/dL urea nitrogen", "mg/dL", a.UREA, 60.03),
        ("1 ng/mL", "µIU/mL", a.INSULIN, 28.7),
        ("13.33 kPa", "mmHg", None, 100),
        ("10 cm H2O", "mmHg", None, 7.356),
        ("154 lbs", "kg", None, 69.85),
        ("7 lb 4 oz", "kg", None, 3.2885),
        ("11 st 4 lb", "kg", None, 71.67),
        ("3 years 2 months", "years", None, 3.1667),
        ("3-year-2-month-old", "years", None, 3.1667),
    ],
)
def test_conversions_match_reference_factors(text, to, analyte, expected):
    assert read_quantity(text, to, analyte) == pytest.approx(expected, rel=5e-4)


@pytest.mark.parametrize(
    ("quantity", "to", "analyte", "expected"),
    [
        ("100.4 °F", "°C", None, 38),
        ("96.8F", "°C", None, 36),
        ("32 °F", "°C", None, 0),
        ("38 °C", "°F", None, 100.4),
        ("310.15 K", "°C", None, 37),
        ("140 mmol/L", "mEq/L", a.SODIUM, 140),
        ("35 g/L", "g/dL", a.ALBUMIN, 3.5),
        ("35 G/L", "g/dL", a.ALBUMIN, 3.5),
        ("60 pmol/L", "µIU/mL", a.INSULIN, 10),
        ("0.5 µkat/L", "U/L", None, 30),
        ("0.45 L/L", "%", None, 45),
        ("0.4 fraction", "%", None, 40),
        ("40%", "", None, 0.4),
        ("0.44 s", "ms", None, 440),
        ("50 mL/h", "mL/day", None, 1200),
        ("2 drinks/day", "/week", None, 14),
        ("18 months", "years", None, 1.5),
        ("53-year-old", "years", None, 53),
        ("34 weeks and 3 days", "days", None, 241),
        ("5 ft 7 in", "cm", None, 170.18),
        ("5'7\"", "cm", None, 170.18),
        ("5′7′′", "cm", None, 170.18),
        ("5'7", "cm", None, 170.18),
        ("5'1", "cm", None, 154.94),
        ("5ft2", "cm", None, 157.48),
        ("5'3\"", "cm", None, 160.02),
        ("2y6m", "years", None, 2.5),
        ("34w3d", "days", None, 241),
        ("2m2", "m^2", None, 2),
        ("181 cells x 10^9/L", "10^9/L", a.CELLS, 181),
        ("5 feet, 7 inches", "cm", None, 170.18),
        ("1 m 75 cm", "cm", None, 175),
        ("181 x 10^9/L", "10^9/L", a.CELLS, 181),
        ("181 10^3/uL", "10^9/L", a.CELLS, 181),
        ("1.2e5 /µL", "10^9/L", a.CELLS, 120),
        ("18.1 × 104/μL", "10^9/L", a.CELLS, 181),
        ("181 G/L", "10^9/L", a.CELLS, 181),
        ("4.5 T/L", "10^9/L", a.CELLS, 4500),
        ("4.5 M/µL", "10^9/L", a.CELLS, 4500),
        ("181k", "10^9/L", a.CELLS, 181),
        ("1.5 lakh/cumm", "10^9/L", a.CELLS, 150),
        ("1,50,000/cumm", "10^9/L", a.CELLS, 150),
        ("181 000/µL", "10^9/L", a.CELLS, 181),
        ("7.2 x 103 μL", "10^9/L", a.CELLS, 7.2),
        ((181000, "µL"), "10^9/L", a.CELLS, 181),
        ((12000, "mm^3"), "10^9/L", a.CELLS, 12),
        ((1.81e11, "L"), "10^9/L", a.CELLS, 181),
        (("1.8 x 10^5", "/µL"), "10^9/L", a.CELLS, 180),
        ("1,250 mg", "mg", None, 1250),
        ("1,39 mg/dL", "mg/dL", None, 1.39),
        ("0,125 mg", "µg", None, 125),
        ("−2.5", "mEq/L", None, -2.5),
        (".5", "mg", None, 0.5),
        ("~70 kg.", "kg", None, 70),
        ("20 pack-years", "pack-years", None, 20),
        (7, "mg", None, 7),
        (Decimal("7.5"), "mg", None, 7.5),
        ([40, ""], "%", None, 40),
        ([40, None], "%", None, 40),
        (("1,250", "g"), "kg", None, 1.25),
        (("40%", "%"), "%", None, 40),
    ],
)
def test_exact_conversions_land_exactly(quantity, to, analyte, expected):
    assert read_quantity(quantity, to, analyte) == expected


@pytest.mark.parametrize(
    ("quantity", "reason"),
    [
        (True, "got True"),
        (None, "got None"),
        ((True, "mg"), "got True"),
        ((1, 2), r"got \(1, 2\)"),
        (float("nan"), "not finite"),
        (float("inf"), "not finite"),
        (10**400, "not finite"),
        ("1e999", "not finite"),
        ("1e308 kg", "not finite"),
        ("nan", "does not start with a number"),
        ("", "does not start with a number"),
        ("3-5", "range"),
        ("3 – 5 mg", "range"),
        ("3 to 5 mg", "range"),
        ("5 ± 2", "range"),
        ("120/80", "more than one number"),
        ("120/80 mmHg", "more than one number"),
        ("7 103/µL", "more than one number"),
        ("<0.1", "bound"),
        ("≥ 5 mg", "bound"),
        ("65+", "bound"),
        ("1.250,5", "ambiguous"),
        ("1234,567", "ambiguous"),
        ("1,2,3", "ambiguous"),
        ("5 bananas", "'bananas' is not a known unit"),
        ("10 mg twice daily", "not a known unit"),
        ("70 kg 154 lb", "not a known unit"),
        ("5 mg 10 mg", "not a known unit"),
        ("5½ mg", "not a known unit"),
        ("2 x 105 mg", "not a known unit"),
        ("1 g 1000 mg", "not a known unit"),
        ("5 gr", "not a known unit"),
        ("9" * 10_000, "too long"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_what_is_not_one_value_is_refused_with_the_reason(quantity, reason):
    with pytest.raises(UnitError, match=f"needs a number in mg.*{reason}"):
        read_quantity(quantity, "mg")


@pytest.mark.parametrize(
    ("unit", "to", "analyte"),
    [
        ("mmol/L", "mg/dL", None),
        ("mmol/L", "mEq/L", None),
        ("mEq/L", "mg/dL", a.GLUCOSE),
        ("U/L", "mg/dL", a.CREATININE),
        ("mg/dL urea", "mg/dL", a.CREATININE),
        ("mg/dL urea", "mg/dL", None),
        ("mm", "mEq/L", a.SODIUM),
        ("mg", "mg/dL", a.CREATININE),
        ("mmol/kg", "mEq/L", a.SODIUM),
        ("µg/kg/min", "/min", None),
        ("µg/min", "µg/kg/min", None),
        ("mg/kg", "%", None),
        ("mg/g", "", None),
        ("beats", "%", None),
        ("mL/min", "mL/min/1.73m^2", None),
        ("cm/s", "mL/min/1.73m^2", None),
        ("G/L", "10^9/L", None),
        ("µL", "10^9/L", None),
        ("g/dL", "10^9/L", a.CELLS),
        ("x10^9", "10^9/L", a.CELLS),
        ("%", "10^9/L", a.CELLS),
        ("degrees", "°C", None),
        ("°C", "kg", None),
        ("", "°C", None),
    ],
)
def test_a_wrong_dimension_is_refused_naming_both_units(unit, to, analyte):
    with pytest.raises(UnitError) as caught:
        convert(1, unit, to, analyte)
    assert to in str(caught.value)
    assert repr(unit) in str(caught.value)


@pytest.mark.parametrize(
    "text", ["", " ", "per", "/", "mg/", "x", "old", ".", "and", "/80", "°C/min", "per dose"]
)
def test_other_words_are_not_units(text):
    assert not is_unit(text)


def test_pint_is_not_imported_for_the_unit_that_is_needed():
    code = (
        "import sys; from workup.calculators.units import read_quantity as read;"
        "print(read('1.2 mg/dl', 'mg/dL'), read(3, 'kg'), 'pint' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["1.2", "3.0", "False"]


def test_every_rightly_spelt_unit_in_the_benchmark_is_known(medcalc_data):
    with (medcalc_data / "v1.0_test.csv").open(encoding="utf-8", newline="") as file:
        values = [
            v for row in csv.DictReader(file) for v in ast.literal_eval(row["Relevant Entities"]).values()
        ]
    unknown = {value[-1] for value in values if isinstance(value, list) and not is_unit(value[-1])}
    assert unknown == {"degrees celsisus", "degrees fahreinheit", "mc/kg/min"}


@given(
    st.floats(0.01, 1e6),
    st.sampled_from([("°F", "°C"), ("mg/dL", "mEq/L"), ("µmol/L", "g/L"), ("lb", "kg"), ("kPa", "mmHg")]),
)
def test_a_conversion_there_and_back_returns_the_value(value, units):
    there = convert(value, *units, a.CALCIUM)
    assert convert(there, *reversed(units), a.CALCIUM) == pytest.approx(value, rel=1e-7)


@given(st.integers(0, 10**11))
def test_grouped_digits_are_read_as_written(number):
    assert read_quantity(f"{number:,} mg", "mg") == number


PIECES = [
    "5",
    "1,2",
    ".",
    "e",
    "-",
    "/",
    " ",
    "^",
    "2",
    "x10",
    "mg",
    "dL",
    "°C",
    "K",
    "'",
    "ft",
    "%",
    "urea",
    "per",
    "(",
    "²",
    "cells",
    "min",
    "1.73 m2",
]


@given(st.lists(st.sampled_from(PIECES), max_size=6), st.sampled_from(list(SPELLINGS)))
def test_any_text_gives_a_finite_number_or_a_unit_error(pieces, to):
    with suppress(UnitError):
        assert abs(read_quantity("5" + "".join(pieces), to, a.CELLS)) < float("inf")
