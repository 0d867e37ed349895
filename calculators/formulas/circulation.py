"""Blood pressure and the heart."""

from ..calculator import Calculator, Check, Variant
from ..common import DIASTOLIC, SYSTOLIC
from ..steps import Formula

MEAN_ARTERIAL_PRESSURE = Calculator(
    name="mean_arterial_pressure",
    title="Mean arterial pressure",
    aliases=("MAP",),
    purpose="Average pressure in the arteries over one cardiac cycle, which drives organ perfusion.",
    inputs=(SYSTOLIC, DIASTOLIC),
    steps=(Formula("pressure", "(systolic + 2 * diastolic) / 3", "mmHg"),),
    checks=(Check("diastolic <= systolic", "diastolic", "cannot be above the systolic pressure"),),
    citation="Clinical convention",
    variants=(
        Variant(
            "the plain mean of the two pressures",
            (Formula("pressure", "(systolic + diastolic) / 2", "mmHg"),),
        ),
    ),
)
