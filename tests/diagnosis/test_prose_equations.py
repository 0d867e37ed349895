import math
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prose_cases import CLEARANCE, CURB, DUE, WEEKS

from workup.eval.diagnosis.prose import diagnose_prose
from workup.eval.diagnosis.prose.equations import equations_in, sole_expression
from workup.eval.diagnosis.prose.notation import readable


def sides(text):
    return [[round(side.value(), 3) for side in each.sides] for each in equations_in(readable(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("we get 2/3 * 45.0 mm Hg + 1/3 * 90 mm Hg = 60 mm Hg.", [60, 60]),
        ("BMI = 81 kg / (1.8 m)² ≈ 25 kg/m².", [25, 25]),
        ("2 × [140] + 90 ÷ 18 − 5 = **280**", [280, 280]),
        ("4**-0.5 x 10 = 5", [5, 5]),
        ("50 + 2.3(70 - 60) = 73", [73, 73]),
        ("17,200 / 4,300 = 4", [4, 4]),
        ("2 (age over 75) + 1 (female) = 3", [3, 3]),
        ("the square root of 16 is approximately 4", [4, 4]),
        ("12 inches multiplied by 2.5 equals 30", [30, 30]),
        (r"$\sqrt{\frac{180 \times 80}{3600}} = 2\,\text{m}^2$", [2, 2]),
        (r"\[ \dfrac{400}{\sqrt[3]{8}} \approx 200 \]", [200, 200]),
        (r"\( 10 \cdot \left(\frac{8}{2}\right)^{-0.5} = 5 \)", [5, 5]),
        ("\x0crac{10}{4} \times 2 = 5", [5, 5]),
        ("x &= 3 + 4 \\\\\n &= 7", [7, 7]),
        ("-2^2 + min(3, 9) = -1", [-1, -1]),
        ("(50 × 40) / (200 × 10^9/L × √25) = 2", [2, 2]),
    ],
)
def test_equations_are_read_in_any_notation(text, expected):
    assert sides(text) == [expected]


def test_a_date_is_not_a_division():
    assert sides("on 03/15/2024, and on 2024-03-15") == []


@pytest.mark.parametrize("text", ["1 / 0", "9^9^9^9", "ln(-1)", "(-8)^0.5", "sqrt(1, 2)", "weight * 2"])
def test_undefined_arithmetic_has_no_value(text):
    assert math.isnan(sole_expression(text).value())


def test_code_is_not_arithmetic():
    assert sole_expression("__import__('os').getcwd()") is None


SUMS = st.recursive(
    st.integers(1, 99).map(lambda n: (str(n), n)),
    lambda inner: st.tuples(inner, inner).flatmap(
        lambda pair: st.sampled_from(
            [
                (f"({pair[0][0]} + {pair[1][0]})", pair[0][1] + pair[1][1]),
                (f"({pair[0][0]} − {pair[1][0]})", pair[0][1] - pair[1][1]),
                (rf"{pair[0][0]} \times {pair[1][0]}", pair[0][1] * pair[1][1]),
                (rf"\frac{{{pair[0][0]}}}{{4}}", pair[0][1] / 4),
            ]
        )
    ),
    max_leaves=8,
)


@given(SUMS)
def test_any_written_expression_has_its_value(written):
    text, value = written
    assert sole_expression(readable(text)).value() == pytest.approx(value)


PIECES = [
    *"()[]{}=+-*/^|:,.\n 0",
    "140",
    "60",
    "1.6",
    "1e99",
    " points",
    "Age",
    "weight",
    " kg",
    "sqrt",
    "- ",
]
PIECES += [r"\frac", "LMP 01/01/2024", "12/31/9999", " add 999 years ", " days", "BUN", "≥", "→", "CrCl", "٣"]
CASES = [(CLEARANCE, 60.0), (CURB, 1.0), (DUE, DUE.label.replace(day=1)), (WEEKS, 60.0), (CLEARANCE, None)]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_no_text_breaks_the_diagnosis(text):
    for case, answer in CASES:
        assert all(finding.sentence.endswith(".") for finding in diagnose_prose(case, text, answer))


@pytest.mark.parametrize(
    "piece",
    ["(", "1+", "1 + 1 = 2 ", "** a", r"\frac{", "9", "age ", "Age: 1 point\n", "weight 61 kg, ", " "],
)
@pytest.mark.usefixtures("no_collection")
def test_time_grows_in_step_with_length(piece):
    def seconds(length):
        started = time.process_time()
        for case, answer in CASES:
            diagnose_prose(case, piece * (length // len(piece)), answer)
        return time.process_time() - started

    seconds(100)
    assert seconds(8000) < 20 * seconds(1000) + 0.05
