import pytest
from scripted import calling, failure, in_order, prompt_of, row, write_rows

from workup.eval import Run, UnfinishedError, WorkupError, compare, export, preview, read_study, study

RIGHT = {"weight": {"value": 81, "unit": "kg", "quote": "81 kg"}, "height": {"value": 180, "quote": "180 cm"}}
INVENTED = RIGHT | {"weight": {"value": 60, "unit": "kg", "quote": "60 kg"}}


@pytest.fixture
def write(server, tmp_path):
    def file(more="", designs='["direct"]'):
        write_rows(tmp_path / "rows.csv", [row(n) for n in range(1, 7)])
        model = f'{{ name = "vllm/m", base_url = "{server.url}", price = {{ input = 1000, output = 2000 }} }}'
        lines = [
            'benchmark = "medcalc"',
            'data = "rows.csv"',
            f"models = [{model}]",
            f"designs = {designs}",
            more,
        ]
        (tmp_path / "study.toml").write_text("\n".join(lines))
        return tmp_path / "study.toml"

    return file


def test_options_make_arms_that_share_identical_requests(server, write, tmp_path):
    server.script = lambda body: RIGHT if "earlier try" in prompt_of(body) else INVENTED
    file = write(designs='[{ name = "pipeline", repair = [false, true], retrieval = true }]')
    finished = study(file, tmp_path / "out")
    assert len(server.requests) == 6 + 6
    comparison = compare(finished)
    assert [(arm.design, arm.metrics["accuracy"].value) for arm in comparison.arms] == [
        ("pipeline,repair=false", 0),
        ("pipeline", 1),
    ]
    assert [arm.metrics["output_tokens"].value for arm in comparison.arms] == [7, 14]
    (effect,) = comparison.effects
    assert (effect.option, effect.a, effect.b, effect.difference) == ("repair", "false", "true", 1)
    assert (comparison.pairs[0].fixed, comparison.pairs[0].introduced) == ({"B": 6}, {})


def test_an_attempt_that_was_stopped_halfway_does_not_pay_again(server, run):
    signed = calling("evaluate", expression="1 + 1")
    signed["choices"][0]["message"]["reasoning_details"] = [{"data": "xyz"}]
    server.script = in_order(signed, lambda _: failure(401, "expired"), "Answer: 25")
    with pytest.raises(UnfinishedError):
        run("react")
    assert export(run("react"))[0]["correct"]
    assert len(server.requests) == 3
    assert server.requests[2] == server.requests[1]
    assert server.requests[2]["messages"][2]["reasoning_details"] == [{"data": "xyz"}]


@pytest.mark.parametrize("budget", ["tokens = 250", "cost = 0.26"])
def test_a_budget_stops_the_run_and_a_larger_one_resumes_it(server, write, tmp_path, budget):
    for _ in range(2):
        with pytest.raises(UnfinishedError, match="budget"):
            study(write(f"concurrency = 1\nbudget = {{ {budget} }}"), tmp_path / "out")
        assert len(Run(tmp_path / "out").scored) == len(server.requests) == 3  # About 100 tokens each.
    assert len(study(write(), tmp_path / "out").scored) == len(server.requests) == 6


def test_a_dry_run_shows_arms_a_prompt_and_a_cost_close_to_the_real_one(server, write, tmp_path):
    text = preview(**read_study(write("repeats = 2")))
    assert not server.requests
    assert "weighs 81 kg" in text
    expected = float(next(line for line in text.splitlines() if line.startswith("all")).split()[-1])
    (arm,) = compare(study(write("repeats = 2"), tmp_path / "out")).arms
    assert expected == pytest.approx(arm.metrics["cost"].value * 12, rel=0.1)


@pytest.mark.parametrize(
    ("more", "designs", "message"),
    [
        ("repeat = 3", '["cot"]', "repeat is not a known key .*repeats"),
        ("budget = { token = 5 }", '["cot"]', "budget.token is not a known key .use tokens, cost"),
        ("", '["cto"]', "no design named 'cto'. Use direct, cot"),
        ("", '[{ name = "pipeline", verfy = [true] }]', "verfy is not a known key .*verify"),
        ("", '[{ name = "react", tools = "serach" }]', "tools.0: .*'search', 'calculators'"),
        ("", '[{ name = "cot", votes = [] }]', "empty list"),
        ("limit = ", '["cot"]', "not TOML"),
    ],
)
def test_a_typo_gets_its_key_and_the_valid_choices(write, more, designs, message):
    with pytest.raises(WorkupError, match=message):
        read_study(write(more, designs))
