"""Unit conversion for a model to call."""

import re
from contextlib import suppress

from ..calculators import analytes
from ..calculators.unit_spellings import tidy
from ..calculators.units import Analyte, UnitError, read_quantity

_OTHER_NAMES = {
    analytes.ALBUMIN: "alb",
    analytes.BICARBONATE: "bicarb, hco3, co2",
    analytes.BILIRUBIN: "bili, tbili, direct bilirubin, indirect bilirubin",
    analytes.CALCIUM: "ca, ca2, ionized calcium, corrected calcium",
    analytes.CELLS: "cell, wbc, white cell, white blood cell, leukocyte, leucocyte, platelet, plt, "
    "thrombocyte, rbc, red cell, red blood cell, erythrocyte, neutrophil, anc, lymphocyte, "
    "monocyte, eosinophil",
    analytes.CHLORIDE: "cl",
    analytes.CHOLESTEROL: "chol, tc, hdl, ldl, vldl, hdl c, ldl c, hdl cholesterol, ldl cholesterol, "
    "non hdl cholesterol, high density lipoprotein, low density lipoprotein, "
    "high density lipoprotein cholesterol, low density lipoprotein cholesterol",
    analytes.CREATININE: "cr, scr, creat",
    analytes.ETHANOL: "alcohol, etoh",
    analytes.GLUCOSE: "sugar, glu",
    analytes.HEMOGLOBIN: "haemoglobin, hb, hgb",
    analytes.INSULIN: "",
    analytes.LACTATE: "lactic acid",
    analytes.MAGNESIUM: "mg, mg2",
    analytes.PHOSPHORUS: "phosphate, phos",
    analytes.POTASSIUM: "k",
    analytes.SODIUM: "na",
    analytes.TRIGLYCERIDES: "tg, trig",
    analytes.UREA: "",
    analytes.UREA_NITROGEN: "bun",
    analytes.URIC_ACID: "urate",
}
_FILLER = {
    "serum",
    "plasma",
    "blood",
    "urine",
    "urinary",
    "fasting",
    "total",
    "level",
    "count",
    "concentration",
}


def convert_units(quantity: str, to: str, analyte: str | None = None) -> float:
    """Convert a measurement to another unit, and return the number in that unit.

    Args:
        quantity: The value with its unit, such as "88 umol/L", "100.4 F" or "5 ft 7 in".
        to: The unit wanted, such as "mg/dL", "C" or "cm".
        analyte: What was measured, such as "creatinine", "BUN", "HDL" or "platelets". Needed between mass,
            moles and equivalents. To get BUN from urea by mass, give "40 mg/dL urea" with "BUN".
    """
    to = to.strip()
    if analyte and (found := _find_analyte(analyte)):
        return _convert(quantity, to, found)
    try:
        return _convert(quantity, to, None)
    except UnitError:
        if not _converts_for_some_analyte(quantity, to):
            raise
    problem = f"{analyte[:60]!r} is not a known analyte" if analyte else "no analyte was given"
    known = ", ".join(each.name for each in _OTHER_NAMES)
    raise UnitError(f"converting {quantity!r} to {to} needs an analyte, and {problem}; choose from: {known}")


def _convert(quantity: str, to: str, analyte: Analyte | None) -> float:
    """A bare number is refused: returning it unchanged would pass for a conversion."""
    value = read_quantity(quantity, to, analyte)
    if to and not re.search(r"""[^\W\d_eE]|[%'"′″’”℃℉]""", str(quantity)):
        raise UnitError(f"{quantity!r} has no unit to convert from; write the unit after the number")
    return value


def _converts_for_some_analyte(quantity: str, to: str) -> bool:
    for analyte in _OTHER_NAMES:
        with suppress(UnitError):
            _convert(quantity, to, analyte)
            return True
    return False


def _find_analyte(name: str) -> Analyte | None:
    """Whole names only, as "creatinine kinase" and "hemoglobin A1c" are other substances."""
    names = {
        _plain(each): analyte
        for analyte, others in _OTHER_NAMES.items()
        for each in [analyte.name, *others.split(", ")]
        if each
    }
    # In "blood urea nitrogen (BUN)" both parts are names, and they must agree.
    found = {names.get(_plain(part)) for part in re.split(r"[()]", name) if _plain(part)}
    return found.pop() if len(found) == 1 else None


def _plain(name: str) -> str:
    words = (word.removesuffix("s") for word in re.findall(r"[a-z0-9]+", tidy(name).lower().replace("^", "")))
    return " ".join(word for word in words if word not in _FILLER)
