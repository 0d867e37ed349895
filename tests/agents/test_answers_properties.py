"""What must hold for any value, any text and every gold answer."""

import csv
import json
import math
import time
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.agents.answers import AnswerForm, Reading, read_answer

NUMBER = AnswerForm(kind="number", unit="mL/min")
SCORE = AnswerForm(kind="score")
DATE = AnswerForm(kind="date")
WEEKS = AnswerForm(kind="weeks")
DAYS = AnswerForm(kind="number", unit="days")
CHOICE = AnswerForm(kind="choice", options=tuple("ABCDE"))
FORMS = [NUMBER, SCORE, DATE, WEEKS, DAYS, CHOICE]

WRAPPERS = [
    "@",
    "**@**",
    '{"reasoning": "Age 61, so 79 * 60 = 4740.", "answer": "@"}',
    'Sure.\n```json\n{"reasoning": "a "b" 3", "answer": "@"}\n```',
    "Weight is 70 kg. <answer>@</answer>",
    "Weight is 70 kg.\n\\boxed{@}",
    "<think>Answer: 1</think>\nFinal answer: @.",
    "Weight is 70 kg. Therefore, the answer is @.",
]
FRAGMENTS = [
    *"{}[]()\"',:;.-−+*/=^%\\\n ",
    *('"answer":', "<answer>", "</answer>", "<think>", "</think>", "\\boxed{", "\\frac{", "Answer:", "```"),
    *(
        "0",
        "1",
        "34",
        "2.5",
        "1e308",
        "٣",
        "²",
        "ſix",
        "one",
        "03/05/2024",
        "A",
        "N/A",
        "null",
        " or ",
        " is ",
    ),
    *(" weeks", " days", " L/day", " points", " kg", "total ", "Wait, ", "cannot be determined"),
]


def assert_reads_back(text, form, value):
    for wrapper in WRAPPERS:
        assert read_answer(wrapper.replace("@", text), form) == Reading("answered", value), wrapper


@given(
    st.floats(-1e9, 1e9), st.sampled_from(["", ".3f", ",.2f", ".4e", ".0f"]), st.sampled_from(["", " mL/min"])
)
def test_a_formatted_number_reads_back(value, style, unit):
    text = format(value, style)
    assert_reads_back(text + unit, NUMBER, float(text.replace(",", "")))


@given(st.integers(-8, 500), st.sampled_from(["", " points"]))
def test_a_score_reads_back(halves, unit):
    assert_reads_back(f"{halves / 2:g}{unit}", SCORE, halves / 2)


@given(
    st.dates(date(1900, 1, 1), date(2200, 1, 1)),
    st.sampled_from(["%m/%d/%Y", "%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%b. %d, %Y"]),
)
def test_a_formatted_date_reads_back(day, style):
    assert_reads_back(day.strftime(style), DATE, day)


@given(
    st.integers(0, 45),
    st.integers(0, 6),
    st.sampled_from(["('{} weeks', '{} days')", "({}, {})", "{}w{}d", "{}+{}", "{} {}/7 weeks"]),
)
def test_weeks_and_days_read_back(weeks, days, style):
    assert_reads_back(style.format(weeks, days), WEEKS, 7 * weeks + days)


@given(st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join), st.booleans())
def test_any_text_has_a_value_exactly_when_it_is_answered(text, truncated):
    for form in FORMS:
        for reply in (text, json.dumps({"answer": text})):
            reading = read_answer(reply, form, truncated=truncated)
            assert (reading.status == "answered") == (reading.value is not None)
            assert not isinstance(reading.value, float) or math.isfinite(reading.value)


@pytest.mark.parametrize(
    "piece", ["9", "{", '{"answer":', "<answer>", "<think>", "\\boxed{", "1 + ", " ", "*"]
)
@pytest.mark.usefixtures("no_collection")
def test_a_megabyte_of_repetition_is_no_answer_and_is_read_quickly(piece):
    started = time.process_time()
    reading = read_answer(piece * (1_000_000 // len(piece)), NUMBER)
    assert reading.status in ("unparsed", "cut_off")
    assert time.process_time() - started < 3


@pytest.mark.parametrize("name", ["v1.0_test.csv", "v1.0_corrected.csv", "verified_one_shot.csv"])
def test_every_gold_answer_reads_as_itself(medcalc_data, name):
    with (medcalc_data / name).open(encoding="utf-8", newline="") as file:
        golds = {row["Ground Truth Answer"] for row in csv.DictReader(file)}
    assert golds
    for gold in golds:
        if gold == "N/A":
            form, expected = NUMBER, Reading("abstained")
        elif "/" in gold:
            form, expected = DATE, Reading("answered", datetime.strptime(gold, "%m/%d/%Y").date())
        elif "weeks" in gold:
            weeks, days = (int(word) for word in gold.replace("'", " ").split() if word.isdigit())
            form, expected = WEEKS, Reading("answered", 7 * weeks + days)
        else:
            form, expected = NUMBER, Reading("answered", float(gold))
        assert read_answer(gold, form) == expected, gold
