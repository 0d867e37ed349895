"""Doses of fluids, corticosteroids and opioids."""

from typing import NamedTuple

from ..calculator import Calculator, Check, Variant
from ..common import WEIGHT
from ..inputs import Choice, Measure
from ..steps import Formula, Points, Total
from .declaring import Guarded, instead

_RATE = Formula(
    "rate",
    "4 * weight if weight <= 10 else 40 + 2 * (weight - 10) if weight <= 20 else 60 + (weight - 20)",
    "mL/h",
)

MAINTENANCE_FLUIDS = Calculator(
    name="maintenance_fluids",
    title="Maintenance fluids (4-2-1 rule)",
    aliases=("maintenance fluid", "4-2-1 rule", "Holliday-Segar"),
    purpose="The hourly rate of intravenous fluid that keeps a child or adult hydrated while they "
    "cannot drink, from body weight.",
    inputs=(WEIGHT,),
    steps=(_RATE,),
    citation="Holliday and Segar, Pediatrics 1957, in its hourly form",
    variants=instead(
        _RATE,
        {
            "the daily 100-50-20 rule, divided by 24": "(100 * weight if weight <= 10 "
            "else 1000 + 50 * (weight - 10) if weight <= 20 else 1500 + 20 * (weight - 20)) / 24",
            "4 mL for every kilogram": "4 * weight",
            "1 mL for every kilogram": "weight",
            "30 mL a kilogram a day": "30 * weight / 24",
        },
    ),
)

_EQUIVALENT_MG = {
    "betamethasone": 0.75,
    "cortisone": 25,
    "dexamethasone": 0.75,
    "hydrocortisone": 20,
    "methylprednisolone": 4,
    "prednisolone": 5,
    "prednisone": 5,
    "triamcinolone": 4,
}
_STEROID_NAMES = {drug: drug for drug in _EQUIVALENT_MG} | {
    "Celestone": "betamethasone",
    "cortisone acetate": "cortisone",
    "Decadron": "dexamethasone",
    "Cortef": "hydrocortisone",
    "Solu-Cortef": "hydrocortisone",
    "Medrol": "methylprednisolone",
    "Solu-Medrol": "methylprednisolone",
    "Kenalog": "triamcinolone",
}
# The table is the same by mouth and by vein; it does not hold for other routes.
_STEROID_SPELLINGS = {
    spelling: drug
    for name, drug in _STEROID_NAMES.items()
    for route in ("PO", "IV", "oral", "intravenous")
    for spelling in (name, f"{name} {route}", f"{name} ({route})", f"{route} {name}")
}


def _steroid(name: str, label: str) -> Choice:
    return Choice(
        name, label, tuple(_EQUIVALENT_MG), synonyms=_STEROID_SPELLINGS, terms=tuple(_STEROID_NAMES)
    )


def _equivalents(table: dict[str, float]) -> tuple[Points, ...]:
    return tuple(
        Points(f"{side}_equivalent", {f"{side}_steroid == '{drug}'": mg for drug, mg in table.items()})
        for side in ("source", "target")
    )


_TARGET_DOSE = Formula("target_dose", "dose * target_equivalent / source_equivalent", "mg")

STEROID_CONVERSION = Calculator(
    name="steroid_conversion",
    title="Steroid conversion",
    aliases=("corticosteroid conversion", "glucocorticoid equivalent", "steroid equivalent dose"),
    purpose="The equivalent dosage when switching from one systemic corticosteroid to another: "
    f"{', '.join(_EQUIVALENT_MG)}.",
    inputs=(
        _steroid("source_steroid", "steroid that the patient takes"),
        Measure("dose", "dose of the steroid taken", "mg", 0.01, 10_000, typical=12, terms=("dose", "mg")),
        _steroid("target_steroid", "steroid to convert to, named in the question"),
    ),
    steps=(*_equivalents(_EQUIVALENT_MG), _TARGET_DOSE),
    citation="Schimmer and Funder, in Goodman & Gilman's Pharmacological Basis of Therapeutics, 2011",
    variants=(
        *instead(
            _TARGET_DOSE,
            {"the ratio inverted": "dose * source_equivalent / target_equivalent", "no conversion": "dose"},
        ),
        Variant("betamethasone at 0.6 mg", _equivalents(_EQUIVALENT_MG | {"betamethasone": 0.6})),
        Variant(
            "dexamethasone and betamethasone at 25 times hydrocortisone",
            _equivalents(_EQUIVALENT_MG | {"betamethasone": 0.8, "dexamethasone": 0.8}),
        ),
    ),
)


class _Opioid(NamedTuple):
    name: str
    factor: float
    """Milligrams of oral morphine for each `unit`."""
    high: float
    terms: tuple[str, ...]
    unit: str = "mg"
    typical: tuple[float | None, float | None] = (None, None)

    @property
    def dose(self) -> str:
        return f"{self.name}_dose"

    @property
    def frequency(self) -> str | None:
        """A patch has none: its dose is already a rate."""
        return None if "/" in self.unit else f"{self.name}_per_day"

    @property
    def daily(self) -> str:
        return f"{self.dose} * {self.frequency}" if self.frequency else self.dose

    def inputs(self) -> list[Measure]:
        drug = self.name.replace("_", " ")
        terms = (drug, *self.terms)
        label = f"{drug}, one dose" if self.frequency else f"{drug} strength"
        dose, frequency = self.typical
        inputs = [
            Measure(self.dose, label, self.unit, 0, self.high, typical=dose, optional=True, terms=terms)
        ]
        if self.frequency:
            label = f"{drug}, doses a day"
            inputs.append(
                Measure(self.frequency, label, "/day", 0, 48, typical=frequency, optional=True, terms=terms)
            )
        return inputs

    def checks(self) -> list[Check]:
        pairs = [(self.dose, self.frequency), (self.frequency, self.dose)] if self.frequency else []
        return [
            Check(f"{needed} > 0 or not {stated} > 0", needed, f"required with {stated}", "missing")
            for stated, needed in pairs
        ]

    def step(self, factor: float | str | None = None) -> Formula:
        step = Formula(f"{self.name}_mme", f"{self.daily} * {factor or self.factor}", "mg/day")
        return Guarded(step, f"{self.dose} > 0", "not taken")


_OPIOIDS = {
    opioid.name: opioid
    for opioid in (
        _Opioid("codeine", 0.15, 2000, ()),
        _Opioid("fentanyl_buccal", 0.13, 5000, ("buccal", "Fentora"), "µg"),
        _Opioid("fentanyl_patch", 2.4, 2000, ("patch", "transdermal", "Duragesic"), "µg/h"),
        _Opioid("hydrocodone", 1, 1000, ("Norco", "Vicodin")),
        _Opioid("hydromorphone", 5, 500, ("Dilaudid",)),
        _Opioid("methadone", 4.7, 1500, ("Dolophine",)),
        _Opioid("morphine", 1, 3000, ("MS Contin",), typical=(15, 2)),
        _Opioid("oxycodone", 1.5, 2000, ("OxyContin", "Percocet"), typical=(5, 4)),
        _Opioid("oxymorphone", 3, 500, ("Opana",)),
        _Opioid("tapentadol", 0.4, 2000, ("Nucynta",)),
        _Opioid("tramadol", 0.2, 2000, ("Ultram",)),
    )
}
_PARTS = tuple(opioid.step() for opioid in _OPIOIDS.values())
_MME = Total("mme", _PARTS, "mg/day")
_METHADONE = _OPIOIDS["methadone"]
_METHADONE_BANDS = (
    f"(4 if {_METHADONE.daily} <= 20 else 8 if {_METHADONE.daily} <= 40 "
    f"else 10 if {_METHADONE.daily} <= 60 else 12)"
)
_FACTORS_2016 = (_OPIOIDS["hydromorphone"].step(4), _OPIOIDS["tramadol"].step(0.1))

MORPHINE_EQUIVALENTS = Calculator(
    name="morphine_equivalents",
    title="Morphine milligram equivalents",
    aliases=("MME", "morphine equivalents", "morphine equivalent daily dose", "oral morphine equivalent"),
    purpose="The total daily dose of a patient's opioid painkillers, as milligrams of oral morphine, "
    "to judge the risk of overdose.",
    inputs=tuple(item for opioid in _OPIOIDS.values() for item in opioid.inputs()),
    steps=(*_PARTS, _MME),
    checks=(
        *(check for opioid in _OPIOIDS.values() for check in opioid.checks()),
        Check(
            " or ".join(f"{opioid.dose} > 0" for opioid in _OPIOIDS.values()),
            _OPIOIDS["morphine"].dose,
            "the dose of this or another opioid is required, but none was given",
            "missing",
        ),
    ),
    citation="Dowell et al. (CDC), MMWR Recomm Rep 2022; buccal fentanyl from the CDC's 2016 conversion file",
    variants=(
        Variant("the CDC's 2016 factors", (*_FACTORS_2016, _METHADONE.step(_METHADONE_BANDS))),
        Variant("the CDC's 2016 factors, with methadone at 3", (*_FACTORS_2016, _METHADONE.step(3))),
        Variant(
            "the patch multiplied by a number of doses a day",
            (_OPIOIDS["fentanyl_patch"].step(f"patches_per_day * {_OPIOIDS['fentanyl_patch'].factor}"),),
            (Measure("patches_per_day", "fentanyl patches a day", "/day", 0, 48, default=1),),
        ),
        Variant(
            "doses a day ignored",
            tuple(
                opioid.step(f"{opioid.factor} / {opioid.frequency}")
                for opioid in _OPIOIDS.values()
                if opioid.frequency
            ),
        ),
    ),
)
