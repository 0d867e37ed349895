"""What it takes to move between mass, amount and charge, for each substance that is measured."""

from .units import Analyte

ALBUMIN = Analyte("albumin", 66_500)
BICARBONATE = Analyte("bicarbonate", 61.017, 1)
BILIRUBIN = Analyte("bilirubin", 584.66)
CALCIUM = Analyte("calcium", 40.078, 2)
CELLS = Analyte("cells", counted=True)
CHLORIDE = Analyte("chloride", 35.45, 1)
CHOLESTEROL = Analyte("cholesterol", 386.65)
CREATININE = Analyte("creatinine", 113.12)
ETHANOL = Analyte("ethanol", 46.07)
GLUCOSE = Analyte("glucose", 180.16)
HEMOGLOBIN = Analyte("hemoglobin", 16_114)
"""The monomer, as laboratories that report mmol/L use it."""
INSULIN = Analyte("insulin", 5808, moles_per_unit=6e-9)
"""1 µIU/mL is 6.0 pmol/L (Knopp 2019), not the widely copied 6.945."""
LACTATE = Analyte("lactate", 90.08, 1)
MAGNESIUM = Analyte("magnesium", 24.305, 2)
PHOSPHORUS = Analyte("phosphorus", 30.974)
POTASSIUM = Analyte("potassium", 39.098, 1)
SODIUM = Analyte("sodium", 22.99, 1)
TRIGLYCERIDES = Analyte("triglycerides", 885.7)
"""As triolein."""
URIC_ACID = Analyte("uric acid", 168.11)

# A mole of urea holds a mole of N₂, so the two agree in mmol/L and differ by mass.
_UREA = {"urea": 60.06, "urea nitrogen": 28.014}
UREA = Analyte("urea", _UREA["urea"], weighed_as=tuple(_UREA.items()))
UREA_NITROGEN = Analyte("urea nitrogen", _UREA["urea nitrogen"], weighed_as=tuple(_UREA.items()))
