"""The clinical units that Pint is told of, and the ways in which notes and models spell them.

Pint's own parser cannot be given this text: it reads `mg/dl` and `MG/DL` differently, `K` as kelvin and
`bpm` not at all, and it evaluates arithmetic.
"""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

# Pressure, charge and the rest are dimensions of their own, so that nothing converts to them by accident.
DEFINITIONS = """
femto- = 1e-15
pico- = 1e-12
nano- = 1e-9
micro- = 1e-6
milli- = 1e-3
centi- = 1e-2
deci- = 1e-1
kilo- = 1e3
meter = [length]
gram = [mass]
second = [time]
kelvin = [temperature]
mole = [substance]
equivalent = [charge]
osmole = [osmotic]
unit = [activity]
pascal = [pressure]
fraction = [share]
count = [count]
percent = fraction / 100
liter = decimeter ** 3
inch = 2.54 * centimeter
foot = 12 * inch
standard_surface = 1.73 * meter ** 2
pound = 453.59237 * gram
ounce = pound / 16
stone = 14 * pound
minute = 60 * second
hour = 60 * minute
day = 24 * hour
week = 7 * day
year = 365.25 * day
month = year / 12
celsius = kelvin; offset: 273.15
fahrenheit = 5 / 9 * kelvin; offset: 459.67 * 5 / 9
katal = 6e7 * unit
mmHg = 133.322387415 * pascal
cmH2O = 98.0665 * pascal
atmosphere = 760 * mmHg
"""

MAX_LENGTH = 120
"""No quantity is longer, and the limit bounds the work done on untrusted text."""

Factors = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Unit:
    """Pint's names with their powers. The sides are kept apart, or µg/kg/min would cancel to a heart rate."""

    above: Factors = ()
    below: Factors = ()
    power_of_ten: int = 0
    weighed_as: str | None = None
    """The substance that the unit names, as in `mg/dL urea`."""


_PREFIXES = {
    "femto": "f",
    "pico": "p",
    "nano": "n",
    "micro": "u mc",
    "milli": "m",
    "centi": "c",
    "deci": "d",
    "kilo": "k",
}
_SMALL = "pico nano micro milli"
_METRIC = {
    "meter": ("m meter metre", "micro milli centi"),
    "gram": ("g gm gr gram gramme", f"{_SMALL} kilo"),
    "liter": ("l lt ltr liter litre", "femto nano micro milli centi deci"),
    "second": ("s sec second", "milli"),
    "mole": ("mol mole", _SMALL),
    "equivalent": ("eq equiv equivalent", "micro milli"),
    "osmole": ("osm osmol osmole", "milli"),
    "unit": ("u iu ui ie unit", "micro milli kilo"),
    "katal": ("kat katal", "nano micro"),
    "pascal": ("pa pascal", "kilo"),
}
_PLAIN = {
    "kilogram": "kilo",
    "milligram": "mme",
    "milliequivalent": "mval",
    "milliliter": "cc",
    "microliter": "cmm cumm",
    "inch": 'in inch inches "',
    "foot": "ft foot feet '",
    "standard_surface": "standardsurface",
    "pound": "lb pound",
    "ounce": "oz ounce",
    "stone": "st stone",
    "minute": "min minute mn mt",
    "hour": "h hr hour",
    "day": "d day",
    "week": "w wk week",
    "month": "mo mth month",
    "year": "y yr year yo",
    "kelvin": "kelvin",
    "celsius": "c celsius centigrade",
    "fahrenheit": "f fahrenheit",
    # A torr differs by one part in seven million, which must not move 60 torr off a threshold of 60 mmHg.
    "mmHg": "mmhg torr",
    "cmH2O": "cmwater",
    "atmosphere": "atm atmosphere",
    "percent": "% percent pct",
    "fraction": "fraction proportion ratio",
    "count": "count cell platelet wbc leukocyte leucocyte beat breath respiration cycle time dose drink "
    "tablet point pt",
}
_MULTIPLES = {
    **dict.fromkeys(["k", "th", "thou", "thous", "thousand", "thousands"], 3),
    **dict.fromkeys(["lac", "lacs", "lakh", "lakhs"], 5),
    **dict.fromkeys(["mil", "mill", "million", "millions"], 6),
    **dict.fromkeys(["billion", "giga"], 9),
}
_CELL_COUNTS = {"g/l": "10^9/l", "t/l": "10^12/l"} | dict.fromkeys(
    ["m/ul", "m/mcl", "m/mm3", "m/mm^3"], "10^6/ul"
)

# Applied in order to lower-case text, to leave only words, powers and slashes.
_PHRASES = (
    (r"\bper ?cent\b|\bvol ?%", "%"),
    (r"(?<=[a-z])[ -]+(?:old|of age)\b", ""),
    (r"^y[./]o\b", "year"),
    (r"(?:\bb\.?p\.?m|\bbrpm|\brpm|\bcpm|\bb/m(?:in)?)\b", "/min"),
    (r"\bper\b|\ban?\b(?= [a-z])|\beach\b|\bevery\b", "/"),
    (r"\bdaily\b", "/day"),
    (r"\bweekly\b", "/week"),
    (r"\bhourly\b", "/hour"),
    (r"/ ?dose\b|\bstandard (?=drink)", ""),
    (r"\b(?:mm|millimet(?:er|re)s?)[ ./-]*(?:of )?(?:hg|mercury)\b", "mmhg"),
    (r"\bcm ?(?:of )?(?:h2o|water)\b", "cmwater"),
    (r"(?<=kg)[ ./]?(?:of )?(?:h2o|water)\b|(?<=kg) (?:of )?(?:body ?weight|bw)\b", ""),
    (r"^(?:°|o|deg(?:ree)?s?\.?) ?(c|f|celsius|centigrade|fahrenheit|kelvin)\b|^([cf]) ?°", r"\1\2"),
    (r"\b(micro|milli)[ -]+", r"\1"),
    (r"international[ -]units?\b", "iu"),
    (r"\b(?:square |sq[. ]*)([a-z]+)|\b([a-z]+) squared\b", r"\1\2^2"),
    (r"\b(?:cubic |cu[.* ]+)([a-z]+)|\b([a-z]+) cubed\b", r"\1\2^3"),
    (r"1[.,]73 ?(?:m|met(?:er|re)s?) ?\^?(-?)2", r" standardsurface^\g<1>1"),
    (r"/ ?24[ -]?(?:hours?|hrs?|h)\b", "/day"),
    (r"/ ?100 ?(?:ml|cc)\b|(?:(?<=g)|(?<=gm)|(?<=gs)|(?<=gms)) ?%", "/dl"),
    (r"^l ?/ ?l$", "fraction"),
    (r"^mm ?/ ?l$", "mmol/l"),
    (r"^1 ?/", "/"),
    (r"^[x*]? ?1,?000\b", "10^3"),
    (r"^[x*]? ?10 ?[e*] ?(?=\d)", "10^"),
    # Text taken from a PDF often loses the superscript of ×10⁹. Only a count is read so: 2 x 105 mg is not.
    (r"^[x*]? ?10 ?([34569]|12)(?= ?(?:/|cell|platelet|(?:u|mc)?l\b|mm))", r"10^\1"),
    (r"\bx ?(?=10\^)|^x ?(?=/)", ""),
)
_TOKEN = (
    r"[ .*()]*(?:(?P<slash>/)|10 ?\^ ?(?P<tens>[-+]?\d{1,2})(?!\d)"
    r"""|(?P<word>[a-z]+|[%'"])(?:\^?(?P<power>-?[1-3])(?!\d))?|$)"""
)
_SYMBOLS = {
    **dict.fromkeys("µμ", "u"),
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("·⋅∙•・", "*"),
    **dict.fromkeys("º˚", "°"),
    **dict.fromkeys("′’‘´", "'"),
    **dict.fromkeys("″”“", '"'),
    **dict.fromkeys("×✕", "x"),
    **dict.fromkeys("{}", ""),
    "Μ": "U",  # the capital of µ
    "∕": "/",
}


def tidy(text: str) -> str:
    """The same text with one character for each symbol, and `^` for superscripts. Letter case is kept."""
    text = re.sub("[⁻⁺⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    symbols = str.maketrans(_SYMBOLS)
    # Twice, as normalizing would turn º into a letter, and itself makes a minus sign of ⁻.
    text = unicodedata.normalize("NFKC", text.translate(symbols)).translate(symbols)
    return " ".join(text.replace("''", '"').replace("**", "^").split())


@cache
def _names() -> dict[str, str]:
    """Each lower-case spelling, with Pint's name for it."""
    names = {word: name for name, words in _PLAIN.items() for word in words.split()}
    for name, (words, prefixes) in _METRIC.items():
        for word in words.split():
            names[word] = name
            for prefix in prefixes.split():
                names |= {start + word: prefix + name for start in [prefix, *_PREFIXES[prefix].split()]}
    del names["gr"]  # as often a grain as a gram, except in gr/dL
    return {word + "s": name for word, name in names.items() if len(word) > 1} | names


def _plain_words(text: str, cells: bool) -> str:
    # Molar units are the one place where case decides: mM is not mm.
    text = re.sub(r"^([munp])M(?: ?/ ?[lL])?$", r"\1mol/l", text).lower()
    for pattern, plain in _PHRASES:
        text = re.sub(pattern, plain, text).strip()
    if cells:
        text = _CELL_COUNTS.get(text.replace(" ", ""), text)
        if _MULTIPLES.get(text) in (3, 5):  # "181k" and "1.8 lakh" are always per microlitre
            text += "/ul"
    return "kelvin" if text == "k" else re.sub(r"^gr ?/ ?(?=d?l$)", "g/", text)


def _read_factors(text: str, weighed_as: str | None) -> Unit | None:
    above: dict[str, int] = {}
    below: dict[str, int] = {}
    tens: int | None = None
    position, divided, dangling = 0, False, False
    while position < len(text):
        token = re.compile(_TOKEN).match(text, position)
        if token is None or (token["slash"] and dangling):
            return None
        position, word, power = token.end(), token["word"], int(token["power"] or 1)
        if token["slash"]:
            divided = dangling = True
        elif token["tens"] or word in _MULTIPLES:
            if divided or tens is not None or token["power"]:
                return None
            tens = _MULTIPLES[word] if word else int(token["tens"])
        elif word:
            name, side = _names().get(word), below if divided or power < 0 else above
            if name is None or name in side or (divided and power < 0):
                return None
            if power != -1 and token["power"] and not name.endswith(("meter", "surface")):
                return None
            side[name], dangling = abs(power), False
    if dangling or (text and not above and not below and tens is None):
        return None
    if below and above == {"count": 1}:
        above = {}
    # A scale with an offset cannot be multiplied or divided.
    if {"celsius", "fahrenheit"} & {*above, *below} and (sum(above.values()) != 1 or below or tens):
        return None
    return Unit(tuple(sorted(above.items())), tuple(sorted(below.items())), tens or 0, weighed_as)


def parse_unit(text: str, cells: bool = False) -> Unit | None:
    """The unit that the whole text spells, or None. For `cells`, G/L is giga and µL means per µL."""
    return _parse_unit(text, cells) if len(text) <= MAX_LENGTH else None


@lru_cache(maxsize=2048)
def _parse_unit(text: str, cells: bool) -> Unit | None:
    text, weighed_as = tidy(text), None
    if named := re.search(r"(?i) \(?(?:of |as )?(urea[ -]n(?:itrogen)?|bun|urea)\b\)?", text):
        weighed_as = "urea" if named[1].lower() == "urea" else "urea nitrogen"
        text = text[: named.start()] + text[named.end() :]
    words = _plain_words(text, cells)
    unit = _read_factors(words, weighed_as) if words or not text else None
    if cells and unit and not unit.below:
        volume = tuple(factor for factor in unit.above if factor[0] != "count")
        if len(volume) == 1 and (volume[0][0].endswith("liter") or volume[0][1] == 3):
            return Unit((), volume, unit.power_of_ten, weighed_as)
    return unit
