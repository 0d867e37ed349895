"""The burden of chronic disease."""

from dataclasses import replace

from ..calculator import Calculator, Variant
from ..common import AGE
from ..inputs import Choice
from . import shared
from .criteria import bands, each, finding, graded, spellings, tally, without, words

_CONDITIONS = {
    shared.MYOCARDIAL_INFARCTION: 1,
    shared.HEART_FAILURE: 1,
    finding(
        "peripheral_vascular_disease",
        "claudication, bypass for arterial insufficiency, gangrene, or aortic aneurysm of 6 cm or more",
        "peripheral vascular, peripheral arter, PVD, PAD, claudication, gangrene, aneurysm",
    ): 1,
    shared.CEREBROVASCULAR_DISEASE: 1,
    finding("dementia", "dementia (chronic cognitive deficit)", "dementia, Alzheimer, cognitive"): 1,
    shared.LUNG_DISEASE: 1,
    finding(
        "connective_tissue_disease",
        "connective tissue disease, such as lupus or rheumatoid arthritis",
        "connective tissue, lupus, SLE, rheumat, polymyositis, polymyalgia, scleroderma, systemic sclerosis",
    ): 1,
    finding("peptic_ulcer", "peptic ulcer disease", "peptic, ulcer, PUD"): 1,
    finding("hemiplegia", "hemiplegia or paraplegia", "hemipleg, parapleg"): 2,
    replace(
        shared.KIDNEY_DISEASE,
        label="moderate or severe kidney disease: creatinine over 3 mg/dL, uremia, dialysis or transplant",
    ): 2,
    finding("leukemia", "leukemia", "leukemia, leukaemia, AML, CML, CLL, polycythemia vera"): 2,
    finding("lymphoma", "lymphoma or myeloma", "lymphoma, Hodgkin, myeloma, DLBCL"): 2,
    finding("aids", "AIDS, not HIV infection alone", "AIDS, acquired immunodeficiency, acquired immune"): 6,
}
_LIVER = Choice(
    "liver_disease",
    "liver disease: mild is chronic hepatitis or cirrhosis; moderate or severe adds portal hypertension",
    ("none", "mild", "moderate or severe"),
    default="none",
    synonyms=spellings({"none": "no, absent", "moderate or severe": "moderate, severe, moderate to severe"}),
    terms=shared.LIVER_DISEASE.terms + words("portal hypertension, varice"),
)
_DIABETES = Choice(
    "diabetes",
    "diabetes; end-organ damage is retinopathy, neuropathy or nephropathy",
    ("none or diet-controlled", "uncomplicated", "end-organ damage"),
    default="none or diet-controlled",
    synonyms=spellings(
        {
            "none or diet-controlled": "none, no, absent, diet-controlled",
            "end-organ damage": "complicated, with end-organ damage",
        }
    ),
    terms=shared.DIABETES.terms,
)
_TUMOR = Choice(
    "solid_tumor",
    "solid cancer",
    ("none", "localized", "metastatic"),
    default="none",
    synonyms=spellings(
        {"none": "no, absent", "localized": "localised, non-metastatic", "metastatic": "metastases, stage IV"}
    ),
    terms=words("tumor, tumour, cancer, carcinoma, sarcoma, melanoma, malignan, metasta"),
)
_REWEIGHTED = {
    "myocardial_infarction": 0,
    "heart_failure": 2,
    "peripheral_vascular_disease": 0,
    "cerebrovascular_disease": 0,
    "dementia": 2,
    "peptic_ulcer": 0,
    "kidney_disease": 1,
    "aids": 4,
}
CHARLSON = Calculator(
    name="charlson",
    title="Charlson Comorbidity Index",
    aliases=("CCI", "Charlson index", "Charlson score", "age-adjusted Charlson"),
    purpose="Burden of chronic disease, weighted by condition and age, which predicts ten-year survival in "
    "patients with several comorbidities.",
    inputs=(AGE, *_CONDITIONS, _LIVER, _DIABETES, _TUMOR),
    steps=tally(
        bands("age", {50: 1, 60: 2, 70: 3, 80: 4}),
        *each(_CONDITIONS),
        graded(_LIVER, 0, 1, 3),
        graded(_DIABETES, 0, 1, 2),
        graded(_TUMOR, 0, 2, 6),
    ),
    output="score",
    citation="Charlson et al., J Chronic Dis 1987; age points from Charlson et al., J Clin Epidemiol 1994",
    variants=(
        Variant("the index without age", without("age")),
        Variant("a fifth age point from 90", (bands("age", {50: 1, 60: 2, 70: 3, 80: 4, 90: 5}),)),
        Variant("age points from 41", (bands("age", {41: 1, 51: 2, 61: 3, 71: 4}),)),
        Variant(
            "Quan's 2011 weights, without age",
            (
                *without("age"),
                *each({item: _REWEIGHTED[item.name] for item in _CONDITIONS if item.name in _REWEIGHTED}),
                graded(_LIVER, 0, 2, 4),
                graded(_DIABETES, 0, 0, 1),
            ),
        ),
        Variant(
            "one point for any grade of liver disease, diabetes or tumor",
            tuple(graded(choice, 0, 1, 1) for choice in (_LIVER, _DIABETES, _TUMOR)),
        ),
    ),
)
