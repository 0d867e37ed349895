import pytest

from workup.calculators import analytes
from workup.calculators.units import Analyte, UnitError
from workup.tools.units import convert_units


@pytest.mark.parametrize(
    ("quantity", "to", "analyte", "expected"),
    [
        ("100.4 F", "C", None, 38),
        ("5'7\"", "cm", "height", 170.18),
        ("88.4 umol/L", "mg/dL", "Serum creatinine", 1),
        ("10 mmol/L", "mg/dL", "BUN", 28.01),
        ("10 mmol/L", "mg/dL", "blood urea nitrogen (BUN)", 28.01),
        ("10 mmol/L", "mg/dL", "urea", 60.06),
        ("60 mg/dL urea", "mg/dL", "BUN", 27.99),
        ("1 mmol/L", "mg/dL", "HDL-C", 38.67),
        ("1 mmol/L", "mg/dL", "triglyceride", 88.57),
        ("2.5 mmol/L", "mEq/L", "Ca²⁺", 5),
        ("24 mmol/L", "mEq/L", "HCO₃⁻", 24),
        ("181 G/L", "/µL", "platelets", 181_000),
        ("12,000 mm3", "10^9/L", "white blood cell count", 12),
    ],
)
def test_analytes_are_found_by_their_common_names(quantity, to, analyte, expected):
    assert convert_units(quantity, to, analyte) == pytest.approx(expected, rel=5e-4)


def test_every_analyte_is_found_by_its_own_name():
    for analyte in vars(analytes).values():
        if isinstance(analyte, Analyte) and analyte.molar_mass:
            assert convert_units("1 mol", "g", analyte.name) == analyte.molar_mass


@pytest.mark.parametrize(
    ("quantity", "to", "analyte", "message"),
    [
        ("88 umol/L", "mg/dL", None, "needs an analyte, and no analyte was given.*creatinine"),
        ("181 G/L", "10^9/L", None, "needs an analyte"),
        ("88 umol/L", "mg/dL", "creatinine kinase", "'creatinine kinase' is not a known analyte"),
        ("10 mmol/L", "mg/dL", "urea (BUN)", "not a known analyte"),
        ("70 kg", "cm", None, "needs a number in cm, got 'kg'"),
        ("5 mEq/L", "mg/dL", "glucose", "do not convert for glucose"),
        ("70 kg", "bananas", None, "'bananas' is not a known unit"),
        ("88", "mg/dL", "creatinine", "no unit to convert from"),
        ("1.2e5", "10^9/L", None, "no unit to convert from"),
    ],
)
def test_errors_say_what_is_missing(quantity, to, analyte, message):
    with pytest.raises(UnitError, match=message):
        convert_units(quantity, to, analyte)
