"""Liver fibrosis and end-stage liver disease."""

from ..calculator import Calculator
from ..common import AGE, BILIRUBIN, CREATININE, INR, PLATELETS, SODIUM
from ..inputs import Finding, Measure
from ..steps import Formula
from .declaring import instead

_FIB4 = Formula("fib4", "age * ast / (platelets * sqrt(alt))")

FIB4 = Calculator(
    name="fib4",
    title="Fibrosis-4 index",
    aliases=("FIB-4", "FIB4", "Fibrosis 4"),
    purpose="The likelihood of advanced liver scarring or cirrhosis without a biopsy, in viral hepatitis "
    "or fatty liver disease, from age, transaminases and platelets.",
    inputs=(
        AGE,
        Measure(
            "ast",
            "aspartate aminotransferase (AST)",
            "U/L",
            1,
            50_000,
            typical=62,
            terms=("AST", "aspartate aminotransferase", "aspartate transaminase", "SGOT", "GOT"),
        ),
        Measure(
            "alt",
            "alanine aminotransferase (ALT)",
            "U/L",
            1,
            50_000,
            typical=48,
            terms=("ALT", "alanine aminotransferase", "alanine transaminase", "SGPT", "GPT"),
        ),
        PLATELETS,
    ),
    steps=(_FIB4,),
    citation="Sterling et al., Hepatology 2006",
    variants=instead(
        _FIB4,
        {
            "square root left out": "age * ast / (platelets * alt)",
            "AST and ALT swapped": "age * alt / (platelets * sqrt(ast))",
            "platelets taken per µL": "age * ast / (1000 * platelets * sqrt(alt))",
        },
    ),
)

_CREATININE = Formula("bounded_creatinine", "4 if dialysis or cvvhd else min(max(creatinine, 1), 4)", "mg/dL")
_BILIRUBIN = Formula("bounded_bilirubin", "max(bilirubin, 1)", "mg/dL")
_SODIUM = Formula("bounded_sodium", "min(max(sodium, 125), 137)", "mEq/L")
_LOG_SUM = "0.957 * ln(bounded_creatinine) + 0.378 * ln(bounded_bilirubin) + 1.12 * ln(bounded_inr) + 0.643"
_MELD = Formula("meld", f"round(10 * ({_LOG_SUM}))")
_WITH_SODIUM = "meld + 1.32 * (137 - bounded_sodium) - 0.033 * meld * (137 - bounded_sodium)"
_ADJUSTED = Formula("adjusted_meld", f"{_WITH_SODIUM} if meld > 11 else meld")
_MELD_NA = Formula("meld_na", "min(round(adjusted_meld), 40)")

MELD_NA = Calculator(
    name="meld_na",
    title="MELD-Na (UNOS/OPTN)",
    aliases=("MELD Na", "MELDNa", "MELD sodium", "Model for End-Stage Liver Disease with sodium"),
    purpose="The severity of end-stage liver disease from laboratory values, which predicts death "
    "within 90 days and ranks candidates for a liver transplant.",
    inputs=(
        CREATININE,
        BILIRUBIN,
        INR,
        SODIUM,
        Finding("dialysis", "dialysis at least twice in the past week", terms=("dialysis", "hemodialysis")),
        Finding(
            "cvvhd",
            "24 hours of continuous veno-venous hemodialysis in the past week",
            terms=("CVVHD", "CVVH", "CRRT", "veno-venous", "continuous renal replacement"),
        ),
    ),
    steps=(
        _CREATININE,
        _BILIRUBIN,
        Formula("bounded_inr", "max(inr, 1)"),
        _SODIUM,
        _MELD,
        _ADJUSTED,
        _MELD_NA,
    ),
    citation="OPTN Policy 9.1.D, 2016, after Kim et al., N Engl J Med 2008",
    variants=(
        *instead(
            _ADJUSTED,
            {
                "the original MELD, without sodium": "meld",
                "the sodium term used at 11 or below": _WITH_SODIUM,
                "Kim's 2008 MELD-Na": "meld + (140 - min(max(sodium, 125), 140)) * (1 - 0.025 * meld)",
            },
        ),
        *instead(
            _CREATININE,
            {"dialysis ignored": "min(max(creatinine, 1), 4)", "creatinine not bounded": "creatinine"},
        ),
        *instead(_BILIRUBIN, {"bilirubin not raised to 1": "bilirubin"}),
        *instead(_SODIUM, {"sodium not bounded": "sodium"}),
        *instead(_MELD, {"the initial MELD not rounded": f"10 * ({_LOG_SUM})"}),
        *instead(_MELD_NA, {"cap of 40 left out": "round(adjusted_meld)"}),
    ),
)
