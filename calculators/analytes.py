"""What it takes to move between mass, amount and charge, for each substance that is measured."""

from .units import Analyte

ALBUMIN = Analyte("albumin", 66_500)
BICARBONATE = Analyte("bicarbonate", 61.017, 1)
BILIRUBIN = Analyte("bilirubin", 584.66)
CALCIUM = Analyte("calcium", 40.078, 2)
CELLS = Analyte("cells")
CHLORIDE = Analyte("chloride", 35.45, 1)
CHOLESTEROL = Analyte("cholesterol", 386.65)
CREATININE = Analyte("creatinine", 113.12)
GLUCOSE = Analyte("glucose", 180.16)
HEMOGLOBIN = Analyte("hemoglobin", 16_114)
INSULIN = Analyte("insulin", 5808)
POTASSIUM = Analyte("potassium", 39.098, 1)
SODIUM = Analyte("sodium", 22.99, 1)
TRIGLYCERIDES = Analyte("triglycerides", 885.7)
UREA_NITROGEN = Analyte("urea nitrogen", 28.014)
