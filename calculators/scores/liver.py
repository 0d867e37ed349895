"""Severity of liver disease."""

from ..calculator import Calculator, Variant
from ..common import ALBUMIN, BILIRUBIN, INR
from ..inputs import Choice
from ..steps import Points
from .criteria import graded, spellings, tally, without, words
from .shared import TwoColumn

_ASCITES = Choice(
    "ascites",
    "ascites",
    ("absent", "slight", "moderate or severe"),
    default="absent",
    synonyms=spellings(
        {
            "absent": "none, no",
            "slight": "mild, minimal, small, trace",
            "moderate or severe": "moderate, severe, moderate to severe, large, massive, tense, refractory",
        }
    ),
    terms=words("ascit, shifting dullness, fluid wave, paracentesis"),
)
_ENCEPHALOPATHY = Choice(
    "encephalopathy",
    "hepatic encephalopathy",
    ("none", "grade 1-2", "grade 3-4"),
    default="none",
    synonyms=spellings(
        {
            "none": "absent, no, no encephalopathy, grade 0",
            "grade 1-2": "grade 1, grade 2, grade I, grade II, grade I-II, mild, moderate",
            "grade 3-4": "grade 3, grade 4, grade III, grade IV, grade III-IV, severe",
        }
    ),
    terms=words("encephalopath, asterixis, confus, somnolen, stupor, coma"),
)
CHILD_PUGH = Calculator(
    name="child_pugh",
    title="Child-Pugh score",
    aliases=("Child-Pugh", "Child-Turcotte-Pugh", "CTP score", "Child-Pugh Score for Cirrhosis Mortality"),
    purpose="Severity and prognosis of cirrhosis (class A, B or C), from bilirubin, albumin, INR, ascites "
    "and encephalopathy.",
    inputs=(TwoColumn.of(BILIRUBIN, {34: 2}), ALBUMIN, INR, _ASCITES, _ENCEPHALOPATHY),
    steps=tally(
        Points("bilirubin_points", {"bilirubin > 3": 3, "bilirubin >= 2": 2}, 1),
        Points("albumin_points", {"albumin < 2.8": 3, "albumin <= 3.5": 2}, 1),
        Points("inr_points", {"inr > 2.3": 3, "inr >= 1.7": 2}, 1),
        graded(_ASCITES, 1, 2, 3),
        graded(_ENCEPHALOPATHY, 1, 2, 3),
    ),
    output="score",
    citation="Pugh et al., Br J Surg 1973, with INR in place of prothrombin time",
    variants=(
        Variant(
            "3 points from an INR above 2.2", (Points("inr_points", {"inr > 2.2": 3, "inr >= 1.7": 2}, 1),)
        ),
        Variant(
            "the bilirubin bands for primary biliary cirrhosis",
            (Points("bilirubin_points", {"bilirubin > 10": 3, "bilirubin >= 4": 2}, 1),),
        ),
        Variant(
            "no points for absent ascites or encephalopathy",
            (graded(_ASCITES, 0, 2, 3), graded(_ENCEPHALOPATHY, 0, 2, 3)),
        ),
        Variant("ascites left out", without("ascites")),
    ),
)
