"""Risk of bleeding, and risk from it."""

from dataclasses import replace

from .. import analytes
from ..calculator import Calculator, Variant
from ..common import AGE, BUN, HEART_RATE, SEX, SYSTOLIC
from ..inputs import Measure
from ..steps import Points
from .criteria import bands, each, finding, tally, without, words
from .shared import HEART_FAILURE, HYPERTENSION, KIDNEY_DISEASE, LIVER_DISEASE, STROKE

_BLEEDING_RISKS = {
    replace(HYPERTENSION, label="uncontrolled hypertension (systolic over 160 mmHg)"): 1,
    replace(
        KIDNEY_DISEASE,
        label="dialysis, kidney transplant, or creatinine of 200 µmol/L (2.26 mg/dL) or more",
        terms=KIDNEY_DISEASE.terms + words("renal, transplant, creatinine"),
    ): 1,
    replace(
        LIVER_DISEASE,
        label="cirrhosis, or bilirubin over twice normal with AST, ALT or ALP over 3 times normal",
        terms=LIVER_DISEASE.terms + words("liver, bilirubin"),
    ): 1,
    STROKE: 1,
    finding(
        "bleeding",
        "previous major bleeding, or a predisposition to bleed",
        "major bleed, prior bleed, bleeding, hemorrhag, haemorrhag, predisposition, diathesis, anemia",
    ): 1,
    finding(
        "labile_inr",
        "unstable or high INRs, or under 60% of the time in range",
        "labile, INR, normalized ratio, therapeutic range, TTR",
    ): 1,
    finding(
        "bleeding_drugs",
        "takes an antiplatelet drug or an NSAID",
        "medication, drug, antiplatelet, aspirin, clopidogrel, ticagrelor, NSAID, ibuprofen, naproxen",
    ): 1,
}
_DRINKS = Measure(
    "drinks",
    "alcoholic drinks a week",
    "/week",
    0,
    400,
    default=0,
    terms=words("alcohol, drink, beer, wine, EtOH"),
)
HAS_BLED = Calculator(
    name="has_bled",
    title="HAS-BLED score",
    aliases=("HAS-BLED", "HASBLED"),
    purpose="One-year risk of major bleeding on anticoagulation for atrial fibrillation, to weigh against "
    "its benefit.",
    inputs=(AGE, *_BLEEDING_RISKS, _DRINKS),
    steps=tally(Points("age_points", {"age > 65": 1}), *each(_BLEEDING_RISKS), bands("drinks", {8: 1})),
    output="score",
    citation="Pisters et al., Chest 2010",
    variants=(
        Variant("a point for an age of exactly 65", (bands("age", {65: 1}),)),
        Variant("a point for any alcohol", (Points("drinks_points", {"drinks > 0": 1}),)),
        Variant(
            "one point for kidney and liver disease together",
            (Points("liver_disease_points", {"liver_disease and not kidney_disease": 1}),),
        ),
        Variant(
            "one point for drugs and alcohol together",
            (Points("drinks_points", {"drinks >= 8 and not bleeding_drugs": 1}),),
        ),
    ),
)

_HEMOGLOBIN = Measure(
    "hemoglobin",
    "hemoglobin",
    "g/dL",
    1,
    26,
    typical=11.4,
    analyte=analytes.HEMOGLOBIN,
    terms=words("hemoglobin, haemoglobin, Hb, Hgb"),
)
_MARKERS = {
    finding("melena", "melena (black, tarry stool)", "melena, melaena, melenic, tarry, black stool"): 1,
    finding("syncope", "presented with syncope", "syncop, faint, passed out, loss of consciousness"): 2,
    LIVER_DISEASE: 2,
    HEART_FAILURE: 2,
}
GLASGOW_BLATCHFORD = Calculator(
    name="glasgow_blatchford",
    title="Glasgow-Blatchford bleeding score",
    aliases=("Glasgow-Blatchford", "Blatchford score", "GBS"),
    purpose="Whether a patient with upper gastrointestinal bleeding (hematemesis or melena) will need "
    "transfusion or endoscopic treatment, or can be managed as an outpatient.",
    inputs=(SEX, BUN, _HEMOGLOBIN, SYSTOLIC, HEART_RATE, *_MARKERS),
    steps=tally(
        # Published as urea from 6.5, 8, 10 and 25 mmol/L. The last is 70.04 mg/dL, so 70 falls short of it.
        Points("bun_points", {"bun > 70": 6, "bun >= 28": 4, "bun >= 22.4": 3, "bun >= 18.2": 2}),
        Points(
            "hemoglobin_points",
            {
                "hemoglobin < 10": 6,
                "sex == 'male' and hemoglobin < 12": 3,
                "sex == 'male' and hemoglobin < 13": 1,
                "sex == 'female' and hemoglobin < 12": 1,
            },
        ),
        Points("systolic_points", {"systolic < 90": 3, "systolic < 100": 2, "systolic < 110": 1}),
        bands("heart_rate", {100: 1}),
        *each(_MARKERS),
    ),
    output="score",
    citation="Blatchford et al., Lancet 2000",
    variants=(
        Variant("the modified score, from measurements alone", without(*(item.name for item in _MARKERS))),
        Variant("men's hemoglobin bands for both sexes", (bands("hemoglobin", {10: 3, 12: 1, 13: 0}, 6),)),
        Variant("urea bands in mmol/L applied to mg/dL", (bands("bun", {6.5: 2, 8: 3, 10: 4, 25: 6}),)),
        Variant("one point for each finding", each(dict.fromkeys(_MARKERS, 1))),
    ),
)
