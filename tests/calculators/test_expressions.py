import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from workup.calculators.expressions import Expression, ExpressionError

VALUES = {"a": 3.0, "b": -0.7, "c": 41.5}
ARITHMETIC = st.recursive(
    st.sampled_from([*VALUES, "2", "0.5", "140"]),
    lambda part: st.one_of(
        st.builds("{} {} {}".format, part, st.sampled_from("+-*/"), part),
        st.builds("({}) {} ({})".format, part, st.sampled_from("+-*/"), part),
        st.builds("-({}) ** 2".format, part),
        st.builds("min({}, {})".format, part, part),
        st.builds("({} if a > {} else {})".format, part, st.sampled_from("bc"), part),
    ),
    max_leaves=8,
)


@given(ARITHMETIC)
def test_arithmetic_means_what_it_does_in_python(text):
    try:
        expected = eval(text, dict(VALUES))
    except ZeroDivisionError:
        assume(False)
    assert Expression(text)(VALUES) == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "expected"), [("x < 5", 0), ("x >= 5", 0), ("not x < 5", 1), ("given(x)", 0)]
)
def test_an_unstated_value_meets_no_threshold(text, expected):
    assert Expression(text)({"x": math.nan}) == expected


@pytest.mark.parametrize("text", ["9 ** 9 ** 9", "1 / 0", "ln(0)", "(-8) ** 0.5"])
def test_undefined_arithmetic_raises(text):
    with pytest.raises(ArithmeticError):
        Expression(text)({})


@pytest.mark.parametrize("text", ["(1).real", "[1]", "'a' * 9", "lambda: 1", "1 +", "max(*[1])"])
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(ExpressionError):
        Expression(text)({})
