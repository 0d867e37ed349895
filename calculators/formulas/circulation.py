"""Blood pressure, the QT interval and coronary risk."""

from ..calculator import Calculator, Check
from ..common import AGE, DIASTOLIC, HEART_RATE, SEX, SYSTOLIC
from ..inputs import Finding, Measure
from ..steps import Formula
from .declaring import instead
from .metabolism import HDL, HDL_WITHIN_TOTAL, TOTAL_CHOLESTEROL

_PRESSURE = Formula("pressure", "(systolic + 2 * diastolic) / 3", "mmHg")

MEAN_ARTERIAL_PRESSURE = Calculator(
    name="mean_arterial_pressure",
    title="Mean arterial pressure",
    aliases=("MAP",),
    purpose="Average pressure in the arteries over one cardiac cycle, which drives organ perfusion.",
    inputs=(SYSTOLIC, DIASTOLIC),
    steps=(_PRESSURE,),
    checks=(Check("diastolic <= systolic", "diastolic", "cannot be above the systolic pressure"),),
    citation="Clinical convention; see DeMers and Wachs, StatPearls 2023",
    variants=instead(
        _PRESSURE,
        {
            "the plain mean of the two pressures": "(systolic + diastolic) / 2",
            "systolic doubled instead of diastolic": "(2 * systolic + diastolic) / 3",
            "diastolic plus 40% of the pulse pressure": "diastolic + 0.4 * (systolic - diastolic)",
        },
    ),
)

_QT = Measure(
    "qt", "measured QT interval (not QTc)", "ms", 100, 1000, typical=392, terms=("QT interval", "QT")
)
_RR = Formula("rr", "60 / heart_rate", "s")
_QT_CORRECTIONS = {
    "Bazett": "qt / sqrt(rr)",
    "Fridericia": "qt / rr ** (1 / 3)",
    "Framingham": "qt + 154 * (1 - rr)",
    "Hodges": "qt + 1.75 * (heart_rate - 60)",
    "Rautaharju": "qt * (120 + heart_rate) / 180",
}


def _qtc(author: str, how: str, citation: str, slips: dict[str, str]) -> Calculator:
    step = Formula("qtc", _QT_CORRECTIONS[author], "ms")
    # Two of the corrections have no RR step, so a variant works the interval out in place.
    others = {
        f"the {other} correction": text.replace(_RR.name, f"({_RR.rule})")
        for other, text in _QT_CORRECTIONS.items()
        if other != author
    }
    # "Framingham" alone also names the coronary risk score.
    named = f"{author} formula for corrected QT" if author == "Framingham" else author
    return Calculator(
        name=f"qtc_{author.lower()}",
        title=f"Corrected QT interval ({author})",
        aliases=(f"QTc {author}", f"{author} QTc", f"{author} correction", named),
        purpose=f"The ECG's QT interval corrected for heart rate {how}, to judge long QT and the risk "
        "of torsades de pointes.",
        inputs=(_QT, HEART_RATE),
        steps=(_RR, step) if _RR.name in step.rule else (step,),
        citation=citation,
        variants=instead(step, others | slips | {"no correction": "qt"}),
    )


QTC_BAZETT = _qtc(
    "Bazett",
    "by the square root of the RR interval, the most widely used method",
    "Bazett, Heart 1920",
    {"square root left out": "qt / rr", "RR taken in milliseconds": "qt / sqrt(1000 * rr)"},
)
QTC_FRIDERICIA = _qtc(
    "Fridericia",
    "by the cube root of the RR interval, as drug trials prefer",
    "Fridericia, Acta Med Scand 1920",
    {"RR taken in milliseconds": "qt / (1000 * rr) ** (1 / 3)"},
)
QTC_FRAMINGHAM = _qtc(
    "Framingham",
    "by Sagie's linear regression on the RR interval",
    "Sagie et al., Am J Cardiol 1992",
    {"the slope for seconds applied to milliseconds": "qt + 0.154 * (1 - rr)"},
)
QTC_HODGES = _qtc(
    "Hodges",
    "by adding 1.75 ms for each beat a minute above 60",
    "Hodges et al., J Am Coll Cardiol 1983",
    {"the correction subtracted": "qt - 1.75 * (heart_rate - 60)"},
)
QTC_RAUTAHARJU = _qtc(
    "Rautaharju",
    "by scaling it with the pulse plus 120, over 180",
    "Rautaharju et al., Int J Cardiol 2014",
    {},
)

_RISK_SUM = (
    "{} * ln(age) + {} * ln(total_cholesterol) - {} * ln(hdl) + {} * ln(systolic) "
    "+ {} * treated_hypertension + {} * smoker - {} * ln(age) * ln(total_cholesterol) "
    "- {} * ln(smoking_age) * smoker"
)
_MEN = _RISK_SUM.format(52.00961, 20.014077, 0.905964, 1.305784, 0.241549, 12.096316, 4.605038, 2.84367)
_WOMEN = _RISK_SUM.format(31.764001, 22.465206, 1.187731, 2.552905, 0.420251, 13.07543, 5.060998, 2.996945)
_SMOKING_AGE = Formula("smoking_age", "min(age, 70 if sex == 'male' else 78)", "years")
_RISK = Formula("risk", "100 * (1 - survival ** exp(risk_sum))", "%")

FRAMINGHAM_RISK = Calculator(
    name="framingham_risk",
    title="Framingham risk score for hard coronary heart disease",
    aliases=("Framingham risk score", "Framingham hard CHD", "ATP III risk score"),
    purpose="The 10-year risk of a heart attack (MI) or coronary death, from cholesterol, blood pressure and "
    "smoking. It was derived in people aged 30 to 79 without diabetes or heart disease.",
    inputs=(
        AGE,
        SEX,
        TOTAL_CHOLESTEROL,
        HDL,
        SYSTOLIC,
        Finding(
            "treated_hypertension",
            "takes medicine for blood pressure",
            terms=("antihypertensive", "blood pressure medication", "hypertension", "treated"),
        ),
        Finding("smoker", "current smoker", terms=("smoker", "smokes", "smoking", "cigarette", "tobacco")),
    ),
    steps=(
        _SMOKING_AGE,
        Formula(
            "risk_sum",
            f"{_MEN} - 2.93323 * ln(age) ** 2 - 172.300168 if sex == 'male' else {_WOMEN} - 146.5933061",
        ),
        Formula("survival", "0.9402 if sex == 'male' else 0.98767"),
        _RISK,
    ),
    checks=(Check("age > 0", "age", "must be above zero"), HDL_WITHIN_TOTAL),
    citation="NCEP Adult Treatment Panel III, JAMA 2001",
    variants=(
        *instead(_SMOKING_AGE, {"age not capped in the smoking term": "age"}),
        *instead(
            _RISK,
            {
                "a fraction, not a percentage": "1 - survival ** exp(risk_sum)",
                "survival given as the risk": "100 * survival ** exp(risk_sum)",
            },
        ),
    ),
)
