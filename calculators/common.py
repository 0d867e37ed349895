"""Inputs that several calculators share."""

from dataclasses import replace

from . import analytes
from .inputs import Choice, Measure


def optional(measure: Measure) -> Measure:
    """The same measurement, for a score that counts an unstated value as normal."""
    return replace(measure, optional=True)


AGE = Measure("age", "age", "years", 0, 125, typical=67, terms=("age", "aged", "old", "yo", "y/o"))
SEX = Choice(
    "sex",
    "sex",
    ("male", "female"),
    synonyms=dict.fromkeys(["m", "man", "boy"], "male") | dict.fromkeys(["f", "woman", "girl"], "female"),
    terms=("male", "female", "man", "woman", "boy", "girl", "gentleman", "lady", "he", "she", "his", "her"),
)
WEIGHT = Measure(
    "weight", "body weight", "kg", 0.2, 650, typical=82, terms=("weight", "weighs", "weighed", "weighing")
)
HEIGHT = Measure(
    "height", "height", "cm", 20, 275, typical=171, terms=("height", "tall", "stature", "length")
)

TEMPERATURE = Measure(
    "temperature", "body temperature", "°C", 12, 47, typical=38.4, terms=("temperature", "temp", "fever")
)
HEART_RATE = Measure(
    "heart_rate", "heart rate", "/min", 10, 350, typical=84, terms=("heart rate", "pulse", "HR")
)
RESPIRATORY_RATE = Measure(
    "respiratory_rate",
    "respiratory rate",
    "/min",
    0,
    120,
    typical=22,
    terms=("respiratory rate", "respirations", "RR"),
)
SYSTOLIC = Measure(
    "systolic",
    "systolic blood pressure",
    "mmHg",
    20,
    370,
    typical=128,
    terms=("systolic", "blood pressure", "BP", "SBP"),
)
DIASTOLIC = Measure(
    "diastolic",
    "diastolic blood pressure",
    "mmHg",
    5,
    260,
    typical=74,
    terms=("diastolic", "blood pressure", "BP", "DBP"),
)

SODIUM = Measure(
    "sodium", "serum sodium", "mEq/L", 80, 230, typical=136, analyte=analytes.SODIUM, terms=("sodium", "Na")
)
POTASSIUM = Measure(
    "potassium", "serum potassium", "mEq/L", 0.5, 15, analyte=analytes.POTASSIUM, terms=("potassium", "K")
)
CREATININE = Measure(
    "creatinine",
    "serum creatinine",
    "mg/dL",
    0.05,
    40,
    typical=1.3,
    analyte=analytes.CREATININE,
    terms=("creatinine", "Cr", "SCr", "creat"),
)
BUN = Measure(
    "bun",
    "blood urea nitrogen (BUN), or urea",
    "mg/dL",
    0.5,
    400,
    typical=26,
    analyte=analytes.UREA_NITROGEN,
    terms=("urea nitrogen", "BUN", "urea"),
)
GLUCOSE = Measure(
    "glucose",
    "blood glucose",
    "mg/dL",
    5,
    3000,
    typical=186,
    analyte=analytes.GLUCOSE,
    terms=("glucose", "blood sugar"),
)
ALBUMIN = Measure(
    "albumin",
    "serum albumin",
    "g/dL",
    0.3,
    8,
    typical=3.1,
    analyte=analytes.ALBUMIN,
    terms=("albumin", "Alb"),
)
BILIRUBIN = Measure(
    "bilirubin",
    "total bilirubin",
    "mg/dL",
    0.01,
    90,
    typical=1.8,
    analyte=analytes.BILIRUBIN,
    terms=("bilirubin", "bili"),
)
INR = Measure(
    "inr", "international normalized ratio (INR)", "", 0.4, 25, typical=1.4, terms=("INR", "normalized ratio")
)
PLATELETS = Measure(
    "platelets",
    "platelet count",
    "10^9/L",
    0.5,
    5000,
    typical=174,
    analyte=analytes.CELLS,
    terms=("platelet", "PLT"),
)
