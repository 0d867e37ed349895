"""How MedCalc-Bench spells its entities, in every version, and what each is called here.

Keys and categories are written in lower case, with plain digits for subscripts and `<=` for `≤`.
"""

from collections.abc import Mapping

MEASUREMENTS: Mapping[str, str] = {
    "a-a gradient": "aa_gradient",
    "age": "age",
    "alanine aminotransferase": "alt",
    "albumin": "albumin",
    "aspartate aminotransferase": "ast",
    "bicarbonate": "bicarbonate",
    "bilirubin": "bilirubin",
    "blood urea nitrogen (bun)": "bun",
    "body mass index (bmi)": "bmi",
    "calcium": "calcium",
    "chloride": "chloride",
    "creatinine": "creatinine",
    "current date": "current_date",
    "cycle length": "cycle_length",
    "diastolic blood pressure": "diastolic",
    "fio2": "fio2",
    "glasgow coma score": "gcs",
    "glucose": "glucose",
    "heart rate or pulse": "heart_rate",
    "height": "height",
    "hematocrit": "hematocrit",
    "hemoglobin": "hemoglobin",
    "high-density lipoprotein cholesterol": "hdl",
    "insulin": "insulin",
    "international normalized ratio": "inr",
    "last menstrual date": "last_period",
    "mean arterial pressure": "mean_pressure",
    "o2 saturation percentage": "saturation",
    "paco2": "paco2",
    "pao2": "pao2",
    "partial pressure of oxygen": "pao2",
    "partial pressure of oxygen (pao2) for apache ii": "pao2",
    "ph": "ph",
    "platelet count": "platelets",
    "potassium": "potassium",
    "pre-operative creatinine": "creatinine",
    "qt interval": "qt",
    "respiratory rate": "respiratory_rate",
    "sex": "sex",
    "sodium": "sodium",
    "systolic blood pressure": "systolic",
    "temperature": "temperature",
    "total cholesterol": "total_cholesterol",
    "triglycerides": "triglycerides",
    "urine creatinine": "urine_creatinine",
    "urine output": "urine_output",
    "urine sodium": "urine_sodium",
    "weight": "weight",
    "white blood cell count": "white_cells",
}
"""Keys that mean the same under every calculator. One that the calculator does not take is dropped."""

_HEART_FAILURE = dict.fromkeys(["congestive heart failure", "congestive heart faliure"], "heart_failure")
_DIABETES = dict.fromkeys(["diabetes mellitus", "diabetes mellitus criteria for cci rule"], "diabetes")
_HYPERTENSION = dict.fromkeys(["hypertension", "hypertension history"], "hypertension")
_DVT = "previously documented deep vein thrombosis"
_PREVIOUS_VTE = dict.fromkeys([_DVT, "previously documented pulmonary embolism"], "previous_vte")
_TIA = "transient ischemic attacks history"
_CVVHD = "continuous veno-venous hemodialysis for >=24 hours in the past week"
_OPIOIDS = "codeine hydrocodone hydromorphone methadone morphine oxycodone oxymorphone tapentadol tramadol"

CRITERIA: Mapping[int, Mapping[str, str | None]] = {
    4: {
        **_HEART_FAILURE,
        **_HYPERTENSION,
        **dict.fromkeys(["stroke", _TIA, "thromboembolism history"], "stroke_or_embolism"),
        "diabetes history": "diabetes",
        "vascular disease history": "vascular_disease",
    },
    8: {
        **_PREVIOUS_VTE,
        "clinical signs and symptoms of deep vein thrombosis": "dvt_signs",
        "hemoptysis": "hemoptysis",
        "immobilization for at least 3 days": "immobile_or_surgery",
        "malignancy with treatment within 6 months or palliative": "cancer",
        "pulmonary embolism is #1 diagnosis or equally likely": "embolism_likely",
        "surgery in the previous 4 weeks": "immobile_or_surgery",
    },
    9: {"race": "black"},
    15: {"ascites": "ascites", "encephalopathy": "encephalopathy"},
    16: {
        _DVT: "previous_dvt",
        "active cancer": "cancer",
        "alternative diagnosis to deep vein thrombosis as likely or more likely": "alternative_diagnosis",
        "bedridden recently >3 days": "bedridden_or_surgery",
        "bedridden recently >3 days or major surgery within 12 weeks": "bedridden_or_surgery",
        "calf swelling >3 centimeters compared to the other leg": "calf_swelling",
        "collateral (nonvaricose) superficial veins present": "collateral_veins",
        "entire leg swollen": "entire_leg_swollen",
        "localized tenderness along the deep venous system": "vein_tenderness",
        "major surgery within 12 weeks": "bedridden_or_surgery",
        "paralysis, paresis, or recent plaster immobilization of the lower extremity": "paralysis_or_cast",
        "pitting edema, confined to symptomatic leg": "pitting_edema",
    },
    17: {
        # v1.0 has both. Where they disagree, the notes bear out the one that is true.
        "cerebrovascular disease history": "cerebrovascular_disease",
        "history of cerebrovascular disease": "cerebrovascular_disease",
        "congestive heart failure criteria for the cardiac risk index rule": "heart_failure",
        "elevated-risk surgery": "high_risk_surgery",
        "history of ischemic heart disease": "ischemic_heart_disease",
        "pre-operative treatment with insulin": "insulin",
    },
    18: {
        **_DIABETES,
        **_HYPERTENSION,
        _TIA: "atherosclerosis",
        "atherosclerotic disease": "atherosclerosis",
        "electrocardiogram test": "ecg",
        "hypercholesterolemia": "hypercholesterolemia",
        "initial troponin": "troponin",
        "obesity": "obesity",
        "parent or sibling with cardiovascular disease before age 65": "family_history",
        "smoking": "smoking",
        "suspicion history": "history",
    },
    20: {
        "cough absent": "cough",
        "exudate or swelling on tonsils": "tonsil_exudate",
        "tender/swollen anterior cervical lymph nodes": "cervical_nodes",
    },
    21: {"best eye response": "eye", "best verbal response": "verbal", "best motor response": "motor"},
    23: {_CVVHD: "cvvhd", "dialysis at least twice in the past week": "dialysis"},
    24: {"input steroid": "source_steroid", "target steroid": "target_steroid"},
    25: {
        **_HYPERTENSION,
        "labile international normalized ratio": "labile_inr",
        "liver disease criteria for the has-bled rule": "liver_disease",
        "medication usage predisposing to bleeding": "bleeding_drugs",
        "number of alcoholic drinks per week": "drinks",
        "prior major bleeding or predisposition to bleeding": "bleeding",
        "renal disease criteria for the has-bled rule": "kidney_disease",
        "stroke": "stroke",
    },
    27: {
        "cardiac failure present": "heart_failure",
        "hepatic disease history": "liver_disease",
        "melena present": "melena",
        "recent syncope": "syncope",
    },
    28: {
        "acute renal failure": "acute_renal_failure",
        "chronic renal failure": None,  # Creatinine earns its points with or without it.
        "history of severe organ failure or immunocompromise": "chronic_illness",
        "surgery type": "elective_surgery",
    },
    29: {
        **_HEART_FAILURE,
        **dict.fromkeys(["liver disease history", "liver disease severity"], "liver_disease"),
        **dict.fromkeys(["renal disease history", "renal disease"], "kidney_disease"),
        "altered mental status": "confusion",
        "cerebrovascular disease history": "cerebrovascular_disease",
        "neoplastic disease": "cancer",
        "nursing home resident": "nursing_home",
        "pleural effusion on x-ray": "pleural_effusion",
    },
    32: {
        **_HEART_FAILURE,
        **_DIABETES,
        **dict.fromkeys(["cerebrovascular accident", _TIA], "cerebrovascular_disease"),
        "aids": "aids",
        "chronic obstructive pulmonary disease": "lung_disease",
        "chronic pulmonary disease": "lung_disease",
        "connective tissue disease": "connective_tissue_disease",
        "dementia": "dementia",
        "hemiplegia": "hemiplegia",
        "leukemia": "leukemia",
        "liver disease severity": "liver_disease",
        "lymphoma": "lymphoma",
        "moderate to severe chronic kidney disease": "kidney_disease",
        "myocardial infarction": "myocardial_infarction",
        "peptic ulcer disease": "peptic_ulcer",
        "peripheral vascular disease": "peripheral_vascular_disease",
        "solid tumor": "solid_tumor",
    },
    33: {
        "absence of cough or coryza": "cough_or_coryza",
        "fever in past 24 hours": "fever",
        "purulent tonsils": "purulent_tonsils",
        "severe tonsil inflammation": "inflamed_tonsils",
        "symptom onset <=3 days": "rapid_onset",
        # Strays from a head-injury rule, in v1.0.
        "altered mental status for pecarn head injury criteria": None,
        "occipital, parietal or temporal scalp hematoma; history of level of conciousness (loc) >=5 sec; "
        "not acting normally per parent or severe mechanism of injury?": None,
    },
    36: {
        **_PREVIOUS_VTE,
        "acute myocardial infarction": "myocardial_infarction",
        "acute spinal cord injury causing paralysis in the last month": "spinal_injury",
        "chronic obstructive pulmonary disease": "lung_disease",
        "congestive heart failure in the last month": "heart_failure",
        "current central venous access": "central_line",
        "current swollen legs": "swollen_legs",
        "elevated anticardiolipin antibody": "anticardiolipin",
        "elevated serum homocysteine": "high_homocysteine",
        "family history of thrombosis": "family_thrombosis",
        "heparin-induced thrombocytopenia": "heparin_thrombocytopenia",
        "hip, pelvis, or leg fracture in the last month": "fracture",
        "history of inflammatory bowel disease": "bowel_disease",
        "immobilizing plaster cast in the last month": "plaster_cast",
        "major surgery in the last month": "recent_major_surgery",
        "mobility": "mobility",
        "multiple trauma in the last month": "multiple_trauma",
        "other congenital or acquired thrombophilia": "other_thrombophilia",
        "pneumonia in the last month": "pneumonia",
        "positive factor v leiden": "factor_v_leiden",
        "positive lupus anticoagulant": "lupus_anticoagulant",
        "positive prothrombin 20210a": "prothrombin_mutation",
        "present or previous malignancy": "cancer",
        "sepsis in the last month": "sepsis",
        "stroke in the last month": "stroke",
        "surgery type": "surgery",
        "varicose veins": "varicose_veins",
    },
    43: {
        **{drug: drug for drug in ("dobutamine", "dopamine", "epinephrine", "norepinephrine")},
        "continous positive airway pressure": "respiratory_support",
        "continuous positive airway pressure": "respiratory_support",
        "on mechanical ventilation": "respiratory_support",
        "hypotension": None,  # The published criterion is the mean pressure.
        _CVVHD: None,
    },
    45: {"confusion": "confusion"},
    46: {"blood pressure being treated with medicines": "treated_hypertension", "smoker": "smoker"},
    48: {
        **_PREVIOUS_VTE,
        "hemoptysis": "hemoptysis",
        "hormone use": "hormone_use",
        "recent surgery or trauma": "surgery_or_trauma",
        "unilateral leg swelling": "leg_swelling",
    },
    49: {
        **{
            f"{drug} {words}": f"{drug.replace(' ', '_')}_{part}"
            for drug in (*_OPIOIDS.split(), "fentanyl buccal")
            for words, part in (("dose", "dose"), ("dose per day", "per_day"))
        },
        "fentanyl patch dose": "fentanyl_patch_dose",
        "fentanyl patch dose per day": None,  # A patch's dose is already a rate.
    },
    61: {"body mass index (bmi)": "target_bmi"},
}
"""Each calculator's own keys; None marks one that the published rule does not use.

Where several keys name one finding, it is present if any of them is true.
"""

NEGATED = frozenset({"cough absent", "absence of cough or coryza"})
"""Keys that are true when the finding is absent."""

BLACK = frozenset({"black", "african american", "african-american"})
"""The values of `Race` that earn MDRD's coefficient."""

CATEGORIES: Mapping[str, Mapping[str, object]] = {
    "elective_surgery": {"elective": True, "emergency": False, "nonoperative": False},
    "troponin": {
        "less than or equal to normal limit": "normal",
        "between the normal limit or up to three times the normal limit": "1 to 3 times the limit",
        "greater than three times normal limit": "over 3 times the limit",
    },
}
"""By input, the benchmark's categories that the input does not know by itself."""

UNITS: dict[str, str] = {
    "degrees celsisus": "degrees celsius",
    "degrees fahreinheit": "degrees fahrenheit",
    "mc/kg/min": "mcg/kg/min",
}

_CELL_COUNTS = {"µL": "/µL", "mm^3": "/mm^3", "m^3": "/mm^3", "L": "/L"}
INPUT_UNITS: Mapping[str, dict[str, str]] = {
    "platelets": _CELL_COUNTS,
    "white_cells": _CELL_COUNTS,
    "fentanyl_patch_dose": {"mg": "µg/h", "µg": "µg/h"},
}
"""Units that mean something else under one input. A cell count gives only its volume; m^3 is a slip."""

CONVENTIONS: Mapping[int, Mapping[str, object]] = {2: {"weight_basis": "by_bmi"}}
"""Options that the benchmark's questions state."""
