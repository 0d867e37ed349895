"""Weight, height and what derives from them."""

from ..calculator import Calculator, Check
from ..common import HEIGHT, SEX, WEIGHT
from ..inputs import Measure
from ..steps import Formula
from .declaring import instead

BMI_STEP = Formula("bmi", "weight / (height / 100) ** 2", "kg/m^2")
IDEAL_WEIGHT_STEP = Formula(
    "ideal_weight", "(50 if sex == 'male' else 45.5) + 2.3 * (height / 2.54 - 60)", "kg"
)
ADJUSTED_WEIGHT_STEP = Formula("adjusted_weight", "ideal_weight + 0.4 * (weight - ideal_weight)", "kg")

_IDEAL_WEIGHT_VARIANTS = instead(
    IDEAL_WEIGHT_STEP,
    {
        "the other sex's base weight": "(45.5 if sex == 'male' else 50) + 2.3 * (height / 2.54 - 60)",
        "no deduction below five feet": "(50 if sex == 'male' else 45.5) + 2.3 * max(height / 2.54 - 60, 0)",
        "Robinson's ideal weight": (
            "52 + 1.9 * (height / 2.54 - 60) if sex == 'male' else 49 + 1.7 * (height / 2.54 - 60)"
        ),
        "Miller's ideal weight": (
            "56.2 + 1.41 * (height / 2.54 - 60) if sex == 'male' else 53.1 + 1.36 * (height / 2.54 - 60)"
        ),
        "Hamwi's ideal weight": (
            "48 + 2.7 * (height / 2.54 - 60) if sex == 'male' else 45.5 + 2.2 * (height / 2.54 - 60)"
        ),
    },
)
TALL_ENOUGH = Check(
    f"{IDEAL_WEIGHT_STEP.rule} > 0", "height", "too short for Devine's formula, which is meant for adults"
)

BMI = Calculator(
    name="bmi",
    title="Body mass index",
    aliases=("BMI", "Quetelet index"),
    purpose="Weight relative to height, to class a person as underweight, normal, overweight or obese.",
    inputs=(WEIGHT, HEIGHT),
    steps=(BMI_STEP,),
    citation="Keys et al., J Chronic Dis 1972",
    variants=instead(BMI_STEP, {"height not squared": "weight / (height / 100)"}),
)

IDEAL_BODY_WEIGHT = Calculator(
    name="ideal_body_weight",
    title="Ideal body weight (Devine)",
    aliases=("ideal body weight", "IBW", "Devine formula", "predicted body weight"),
    purpose="The lean reference weight of an adult of a given height and sex, used to dose drugs "
    "and to set a ventilator's tidal volume.",
    inputs=(SEX, HEIGHT),
    steps=(IDEAL_WEIGHT_STEP,),
    checks=(TALL_ENOUGH,),
    citation="Devine, Drug Intell Clin Pharm 1974",
    variants=_IDEAL_WEIGHT_VARIANTS,
)

ADJUSTED_BODY_WEIGHT = Calculator(
    name="adjusted_body_weight",
    title="Adjusted body weight",
    aliases=("AdjBW", "adjusted body weight formula"),
    purpose="The weight by which to dose drugs such as aminoglycosides in obesity: the ideal weight "
    "plus 40% of the excess over it.",
    inputs=(SEX, WEIGHT, HEIGHT),
    steps=(IDEAL_WEIGHT_STEP, ADJUSTED_WEIGHT_STEP),
    checks=(TALL_ENOUGH,),
    citation="Bauer et al., Eur J Clin Pharmacol 1983",
    variants=(
        *instead(
            ADJUSTED_WEIGHT_STEP,
            {
                "the dietitians' factor of 0.25": "ideal_weight + 0.25 * (weight - ideal_weight)",
                "the ideal weight, unadjusted": "ideal_weight",
                "the actual weight, unadjusted": "weight",
            },
        ),
        *_IDEAL_WEIGHT_VARIANTS,
    ),
)

_TARGET = Formula("target_weight", "target_bmi * (height / 100) ** 2", "kg")

TARGET_WEIGHT = Calculator(
    name="target_weight",
    title="Target weight",
    aliases=("goal weight", "target body weight", "weight for a target BMI"),
    purpose="What a person of a given height must weigh to reach a chosen body mass index, as a goal "
    "for losing or gaining weight.",
    inputs=(
        Measure("target_bmi", "target BMI", "kg/m^2", 10, 70, typical=23.5, terms=("BMI", "body mass index")),
        HEIGHT,
    ),
    steps=(_TARGET,),
    citation="Body mass index (Keys et al., J Chronic Dis 1972), solved for weight",
    variants=instead(_TARGET, {"height not squared": "target_bmi * height / 100"}),
)

_AREA = Formula("area", "sqrt(height * weight / 3600)", "m^2")

BODY_SURFACE_AREA = Calculator(
    name="body_surface_area",
    title="Body surface area (Mosteller)",
    aliases=("body surface area", "BSA", "Mosteller formula"),
    purpose="The area of the skin in square metres, from height and weight, used to dose chemotherapy "
    "and to index cardiac output.",
    inputs=(WEIGHT, HEIGHT),
    steps=(_AREA,),
    citation="Mosteller, N Engl J Med 1987",
    variants=instead(
        _AREA,
        {
            "the Du Bois formula": "0.007184 * weight ** 0.425 * height ** 0.725",
            "the Haycock formula": "0.024265 * weight ** 0.5378 * height ** 0.3964",
            "the Gehan and George formula": "0.0235 * weight ** 0.51456 * height ** 0.42246",
            "square root left out": "height * weight / 3600",
            "height taken in metres": "sqrt(height / 100 * weight / 3600)",
        },
    ),
)
