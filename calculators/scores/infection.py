"""Sore throat, pneumonia and the body's response to infection."""

from dataclasses import replace

from ..calculator import Calculator, Variant
from ..common import (
    AGE,
    BUN,
    DIASTOLIC,
    GLUCOSE,
    HEART_RATE,
    RESPIRATORY_RATE,
    SEX,
    SODIUM,
    SYSTOLIC,
    TEMPERATURE,
    optional,
)
from ..inputs import Measure
from ..steps import Formula, Points
from . import shared
from .criteria import bands, each, finding, graded, tally, without, words

_THROAT_SIGNS = {
    finding("tonsil_exudate", "exudate or swelling of the tonsils", "tonsil, exudat, pus, white patch"): 1,
    finding(
        "cervical_nodes",
        "tender or swollen anterior cervical lymph nodes",
        "lymph node, lymphadenopathy, adenopathy, cervical, nodes",
    ): 1,
}
_COUGH = finding("cough", "has a cough", "cough")
CENTOR = Calculator(
    name="centor",
    title="Centor score (McIsaac modification)",
    aliases=("Centor", "Centor score", "Centor criteria", "modified Centor", "McIsaac score"),
    purpose="Likelihood that a sore throat is group A streptococcal pharyngitis, from age, fever, tonsils, "
    "lymph nodes and cough, to decide on a rapid strep test or throat culture.",
    inputs=(AGE, optional(TEMPERATURE), *_THROAT_SIGNS, _COUGH),
    steps=tally(
        bands("age", {3: 1, 15: 0, 45: -1}),
        Points("temperature_points", {"temperature > 38": 1}),
        *each(_THROAT_SIGNS),
        Points("cough_points", {"not cough": 1}),
    ),
    output="score",
    citation="Centor et al., Med Decis Making 1981; McIsaac et al., CMAJ 1998",
    variants=(
        Variant("the original Centor score, without age", without("age")),
        Variant("nothing taken off from age 45", (bands("age", {3: 1, 15: 0}),)),
        Variant("a point for cough instead of for its absence", each({_COUGH: 1})),
        Variant("a point for exactly 38 °C", (bands("temperature", {38: 1}),)),
    ),
)

_FEVERPAIN_SIGNS = {
    finding("fever", "fever in the last 24 hours", "fever, febrile, pyrexia, temperature"): 1,
    finding("purulent_tonsils", "pus on the tonsils", "purulen, pus, exudat, white patch"): 1,
    finding("rapid_onset", "symptoms began 3 days ago or less", "onset, day, hour, yesterday, attend"): 1,
    finding("inflamed_tonsils", "severely inflamed tonsils", "inflam, tonsil, erythema, swollen"): 1,
}
_COLD = finding(
    "cough_or_coryza", "has a cough or a runny nose", "cough, coryza, runny nose, rhinorrh, nasal"
)
FEVERPAIN = Calculator(
    name="feverpain",
    title="FeverPAIN score",
    aliases=("FeverPAIN", "Fever PAIN", "FeverPAIN Score for Strep Pharyngitis"),
    purpose="Likelihood of streptococcal infection in acute sore throat, from fever, purulence, rapid "
    "attendance, inflamed tonsils and no cough or coryza, to choose no, delayed or immediate antibiotics.",
    inputs=(*_FEVERPAIN_SIGNS, _COLD),
    steps=tally(*each(_FEVERPAIN_SIGNS), Points("cough_or_coryza_points", {"not cough_or_coryza": 1})),
    output="score",
    citation="Little et al., BMJ 2013",
    variants=(
        Variant("a point for cough or coryza instead of for their absence", each({_COLD: 1})),
        Variant("no point for the absence of cough and coryza", without("cough_or_coryza")),
        Variant("the time since onset left out", without("rapid_onset")),
    ),
)

CURB65 = Calculator(
    name="curb65",
    title="CURB-65 score",
    aliases=("CURB-65", "CURB65"),
    purpose="Thirty-day mortality in community-acquired pneumonia from five bedside items (confusion, urea, "
    "breathing rate, blood pressure and age), to choose between home and hospital treatment.",
    inputs=(shared.CONFUSION, BUN, RESPIRATORY_RATE, SYSTOLIC, DIASTOLIC, AGE),
    steps=tally(
        *each({shared.CONFUSION: 1}),
        Points("bun_points", {"bun > 19.61": 1}),  # Published as urea above 7 mmol/L.
        bands("respiratory_rate", {30: 1}),
        Points("pressure_points", {"systolic < 90 or diastolic <= 60": 1}),
        bands("age", {65: 1}),
    ),
    output="score",
    citation="Lim et al., Thorax 2003",
    variants=(
        Variant("CRB-65, without urea", without("bun")),
        Variant("BUN above 19 mg/dL", (Points("bun_points", {"bun > 19": 1}),)),
        Variant("BUN above 20 mg/dL", (Points("bun_points", {"bun > 20": 1}),)),
        Variant("the urea limit in mmol/L applied to mg/dL", (Points("bun_points", {"bun > 7": 1}),)),
        Variant("diastolic pressure left out", (Points("pressure_points", {"systolic < 90": 1}),)),
        Variant(
            "no point for a diastolic pressure of exactly 60",
            (Points("pressure_points", {"systolic < 90 or diastolic < 60": 1}),),
        ),
    ),
)

_PNEUMONIA_RISKS = {
    finding("nursing_home", "lives in a nursing home", "nursing home, nursing facility, care home, SNF"): 10,
    replace(shared.CANCER, label="cancer, active or diagnosed in the last year, other than of the skin"): 30,
    shared.LIVER_DISEASE: 20,
    shared.HEART_FAILURE: 10,
    shared.CEREBROVASCULAR_DISEASE: 10,
    shared.KIDNEY_DISEASE: 10,
    shared.CONFUSION: 20,
    finding("pleural_effusion", "pleural effusion on X-ray", "effusion, pleural fluid"): 10,
}
PNEUMONIA_SEVERITY = Calculator(
    name="pneumonia_severity",
    title="Pneumonia Severity Index",
    aliases=("PSI", "PORT score", "PSI/PORT", "Fine score"),
    purpose="Mortality risk in adults with community-acquired pneumonia from twenty items: age, coexisting "
    "illness, examination, laboratory values and X-ray. The result is the point total, not the risk class.",
    inputs=(
        AGE,
        SEX,
        *_PNEUMONIA_RISKS,
        *map(optional, (RESPIRATORY_RATE, SYSTOLIC, TEMPERATURE, HEART_RATE, BUN, SODIUM, GLUCOSE)),
        shared.PH,
        shared.HEMATOCRIT,
        shared.PAO2,
    ),
    steps=tally(
        Formula("age_points", "round(age - 0.5)"),  # Completed years.
        graded(SEX, 0, -10),
        *each(_PNEUMONIA_RISKS),
        bands("respiratory_rate", {30: 20}),
        Points("systolic_points", {"systolic < 90": 20}),
        Points("temperature_points", {"temperature < 35 or temperature >= 40": 15}),
        bands("heart_rate", {125: 10}),
        Points("ph_points", {"ph < 7.35": 30}),
        bands("bun", {30: 20}),
        Points("sodium_points", {"sodium < 130": 20}),
        bands("glucose", {250: 10}),
        Points("hematocrit_points", {"hematocrit < 30": 10}),
        Points("pao2_points", {"pao2 < 60": 10}),
    ),
    output="score",
    citation="Fine et al., N Engl J Med 1997",
    variants=(
        Variant("nothing taken off for women", without("sex")),
        Variant("age left out", without("age")),
        Variant(
            "oxygen saturation under 90% counted as hypoxemia",
            (Points("pao2_points", {"pao2 < 60 or saturation < 90": 10}),),
            (optional(shared.SATURATION),),
        ),
    ),
)

_BANDS = Measure(
    "band_forms",
    "immature (band) neutrophils",
    "%",
    0,
    100,
    optional=True,
    terms=words("bands, band form, bandemia, immature"),
)
SIRS = Calculator(
    name="sirs",
    title="SIRS criteria",
    aliases=("SIRS", "systemic inflammatory response syndrome"),
    purpose="Screens for a systemic inflammatory response, as in early sepsis, from temperature, heart rate, "
    "breathing and white cell count. The result is the number of criteria met; two or more is positive.",
    inputs=(TEMPERATURE, HEART_RATE, RESPIRATORY_RATE, shared.PACO2, shared.WHITE_CELLS, _BANDS),
    steps=tally(
        Points("temperature_points", {"temperature > 38 or temperature < 36": 1}),
        Points("heart_rate_points", {"heart_rate > 90": 1}),
        Points("breathing_points", {"respiratory_rate > 20 or paco2 < 32": 1}),
        Points("white_cells_points", {"white_cells > 12 or white_cells < 4 or band_forms > 10": 1}),
    ),
    output="score",
    citation="Bone et al., Chest 1992",
    variants=(
        Variant(
            "fever counted above 38.3 °C",
            (Points("temperature_points", {"temperature > 38.3 or temperature < 36": 1}),),
        ),
        Variant(
            "values at the upper limits counted",
            (
                Points("temperature_points", {"temperature >= 38 or temperature < 36": 1}),
                bands("heart_rate", {90: 1}),
                Points("breathing_points", {"respiratory_rate >= 20 or paco2 < 32": 1}),
                Points("white_cells_points", {"white_cells >= 12 or white_cells < 4 or band_forms > 10": 1}),
            ),
        ),
        Variant("PaCO2 left out", (Points("breathing_points", {"respiratory_rate > 20": 1}),)),
        Variant(
            "band forms left out", (Points("white_cells_points", {"white_cells > 12 or white_cells < 4": 1}),)
        ),
    ),
)
