"""Lipids and insulin resistance."""

from .. import analytes
from ..calculator import Calculator, Check
from ..common import GLUCOSE
from ..inputs import Measure
from ..steps import Formula
from .declaring import instead

TOTAL_CHOLESTEROL = Measure(
    "total_cholesterol",
    "total cholesterol",
    "mg/dL",
    20,
    2500,
    typical=214,
    analyte=analytes.CHOLESTEROL,
    terms=("total cholesterol", "cholesterol", "TC"),
)
HDL = Measure(
    "hdl",
    "HDL cholesterol",
    "mg/dL",
    2,
    250,
    typical=46,
    analyte=analytes.CHOLESTEROL,
    terms=("HDL", "HDL-C", "high-density lipoprotein", "high density lipoprotein"),
)
HDL_WITHIN_TOTAL = Check("hdl <= total_cholesterol", "hdl", "cannot be above the total cholesterol")

_LDL = Formula("ldl", "total_cholesterol - hdl - triglycerides / 5", "mg/dL")

LDL_FRIEDEWALD = Calculator(
    name="ldl_friedewald",
    analyte=analytes.CHOLESTEROL,
    title="LDL cholesterol (Friedewald)",
    aliases=("LDL", "LDL-C", "Friedewald equation", "low-density lipoprotein cholesterol"),
    purpose="The 'bad' cholesterol, estimated from a fasting lipid panel to guide statin treatment. "
    "It is unreliable when triglycerides are above 400 mg/dL.",
    inputs=(
        TOTAL_CHOLESTEROL,
        HDL,
        Measure(
            "triglycerides",
            "triglycerides",
            "mg/dL",
            8,
            20_000,
            typical=165,
            analyte=analytes.TRIGLYCERIDES,
            terms=("triglycerides", "triglyceride", "TG"),
        ),
    ),
    steps=(_LDL,),
    checks=(HDL_WITHIN_TOTAL,),
    citation="Friedewald et al., Clin Chem 1972",
    variants=instead(
        _LDL,
        {
            "the divisor for mmol/L applied to mg/dL": "total_cholesterol - hdl - triglycerides / 2.2",
            "non-HDL cholesterol": "total_cholesterol - hdl",
            "triglycerides not divided by 5": "total_cholesterol - hdl - triglycerides",
            "the Sampson equation": "total_cholesterol / 0.948 - hdl / 0.971 - (triglycerides / 8.56 "
            "+ triglycerides * (total_cholesterol - hdl) / 2140 - triglycerides ** 2 / 16100) - 9.44",
        },
    ),
)

_HOMA = Formula("homa_ir", "insulin * glucose / 405")

HOMA_IR = Calculator(
    name="homa_ir",
    title="Homeostatic model assessment of insulin resistance",
    aliases=("HOMA-IR", "HOMA", "homeostasis model assessment"),
    purpose="How resistant the body is to insulin, from fasting insulin and glucose, as in prediabetes, "
    "metabolic syndrome or polycystic ovary syndrome.",
    inputs=(
        Measure(
            "insulin",
            "fasting insulin",
            "µIU/mL",
            0.05,
            5000,
            typical=14,
            analyte=analytes.INSULIN,
            terms=("insulin",),
        ),
        GLUCOSE,
    ),
    steps=(_HOMA,),
    citation="Matthews et al., Diabetologia 1985",
    variants=instead(
        _HOMA,
        {
            "the divisor for mmol/L applied to mg/dL": "insulin * glucose / 22.5",
            "the divisor for mg/dL applied to mmol/L": "insulin * (glucose / 18) / 405",
        },
    ),
)
