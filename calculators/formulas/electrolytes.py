"""Sodium, calcium and body water."""

from .. import analytes
from ..calculator import Calculator
from ..common import AGE, ALBUMIN, BUN, GLUCOSE, SEX, SODIUM, WEIGHT
from ..inputs import Measure
from ..steps import Formula
from .declaring import instead

_CALCIUM = Formula("corrected_calcium", "calcium + 0.8 * (4 - albumin)", "mg/dL")

CORRECTED_CALCIUM = Calculator(
    name="corrected_calcium",
    analyte=analytes.CALCIUM,
    title="Calcium corrected for albumin",
    aliases=(
        "corrected calcium",
        "calcium correction for hypoalbuminemia",
        "adjusted calcium",
        "Payne formula",
    ),
    purpose="What total serum calcium would be at a normal albumin, to judge hypocalcemia or "
    "hypercalcemia when the binding protein is low.",
    inputs=(
        Measure(
            "calcium",
            "total serum calcium",
            "mg/dL",
            2.8,
            30,
            typical=8.3,
            analyte=analytes.CALCIUM,
            terms=("calcium", "Ca"),
        ),
        ALBUMIN,
    ),
    steps=(_CALCIUM,),
    citation="Payne et al., BMJ 1973, with the customary slope of 0.8",
    variants=instead(
        _CALCIUM,
        {
            "Payne's original slope of 1": "calcium + (4 - albumin)",
            "a normal albumin of 4.4 g/dL": "calcium + 0.8 * (4.4 - albumin)",
            "the correction subtracted": "calcium - 0.8 * (4 - albumin)",
            "the slope for SI units": "calcium + 0.02 * (40 - 10 * albumin)",
        },
    ),
)

_SODIUM = Formula("corrected_sodium", "sodium + 0.024 * (glucose - 100)", "mEq/L")

CORRECTED_SODIUM = Calculator(
    name="corrected_sodium",
    analyte=analytes.SODIUM,
    title="Sodium corrected for glucose (Hillier)",
    aliases=("corrected sodium", "sodium correction for hyperglycemia", "Hillier formula"),
    purpose="What serum sodium would be at a normal blood sugar, to unmask dilutional hyponatremia in "
    "diabetic ketoacidosis or a hyperosmolar hyperglycemic state.",
    inputs=(SODIUM, GLUCOSE),
    steps=(_SODIUM,),
    citation="Hillier et al., Am J Med 1999",
    variants=instead(
        _SODIUM,
        {
            "Katz's factor of 1.6": "sodium + 0.016 * (glucose - 100)",
            "a factor of 2": "sodium + 0.02 * (glucose - 100)",
            "normal glucose not subtracted": "sodium + 0.024 * glucose",
            "the correction subtracted": "sodium - 0.024 * (glucose - 100)",
        },
    ),
)

_OSMOLALITY = Formula("osmolality", "2 * sodium + bun / 2.8 + glucose / 18", "mOsm/kg")

SERUM_OSMOLALITY = Calculator(
    name="serum_osmolality",
    title="Serum osmolality",
    aliases=("serum osmolarity", "plasma osmolality", "calculated osmolality"),
    purpose="The expected concentration of solutes in blood, from sodium, urea and glucose, used to work "
    "up hyponatremia and to find the osmolar gap of toxic alcohols.",
    inputs=(SODIUM, BUN, GLUCOSE),
    steps=(_OSMOLALITY,),
    citation="Smithline and Gardner, JAMA 1976",
    variants=instead(
        _OSMOLALITY,
        {
            "effective osmolality, without urea": "2 * sodium + glucose / 18",
            "the Dorwart and Chalmers formula": "1.86 * sodium + bun / 2.8 + glucose / 18 + 9",
            "sodium not doubled": "sodium + bun / 2.8 + glucose / 18",
            "the SI formula applied to mg/dL": "2 * sodium + bun + glucose",
        },
    ),
)

_WATER_FRACTION = Formula(
    "water_fraction",
    "0.6 if age < 18 else (0.6 if sex == 'male' else 0.5) if age < 65 else (0.5 if sex == 'male' else 0.45)",
)
_DEFICIT = Formula("deficit", "water_fraction * weight * (sodium / 140 - 1)", "L")

FREE_WATER_DEFICIT = Calculator(
    name="free_water_deficit",
    title="Free water deficit",
    aliases=("water deficit", "FWD"),
    purpose="The litres (or kilograms) of water needed to bring serum sodium to 140 mEq/L in "
    "hypernatremia or dehydration. A negative value is an excess.",
    inputs=(AGE, SEX, WEIGHT, SODIUM),
    steps=(_WATER_FRACTION, _DEFICIT),
    citation="Adrogué and Madias, N Engl J Med 2000",
    variants=(
        *instead(
            _WATER_FRACTION,
            {f"body water taken as {share}% of weight": f"{share / 100}" for share in (60, 50, 45)},
        ),
        *instead(
            _DEFICIT,
            {
                "the form that divides by measured sodium": "water_fraction * weight * (1 - 140 / sodium)",
                "the sign reversed": "water_fraction * weight * (1 - sodium / 140)",
                "body weight taken for body water": "weight * (sodium / 140 - 1)",
            },
        ),
    ),
)
