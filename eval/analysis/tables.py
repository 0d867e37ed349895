"""A comparison, laid out as tables."""

from collections.abc import Iterator, Mapping

from .comparison import OUTCOMES, ArmSummary, Comparison
from .statistics import Estimate
from .text import Table, printable

_STEP_SCORES = {
    "retrieved": "calculator retrieved",
    "chosen": "calculator chosen",
    "field_precision": "field precision",
    "field_recall": "field recall",
    "valid_quotes": "valid quotations",
    "used_tool": "used a tool",
    "valid_calls": "valid tool calls",
    "failed_calls": "failed tool calls",
    "repeated_calls": "repeated tool calls",
    "recovered": "recovered from an error",
    "follows_tool": "answer follows the tool",
}
_EFFORT = ("model_calls", "tool_calls", "seconds")
_MOST_GROUPS = 12
"""A longer breakdown, such as by calculator, is left to the JSON."""


def percent(estimate: Estimate | None, interval: bool = False) -> str:
    if estimate is None:
        return "-"
    within = f" ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})" * interval
    return f"{100 * estimate.value:.1f}{within}"


def short_names(comparison: Comparison) -> Mapping[str, str]:
    """The model is said once, in the heading, where all arms share it."""
    shared = len({arm.model for arm in comparison.arms}) == 1
    return {arm.name: arm.name.removeprefix(f"{arm.model} " * shared) for arm in comparison.arms}


def tables(comparison: Comparison) -> Iterator[Table]:
    arms, metric, names = comparison.arms, comparison.metric, short_names(comparison)
    rates = [f"{metric}_upper_bound", *OUTCOMES, "converted"]
    shown = [
        r for r in rates if r in OUTCOMES[:3] or any(r in a.metrics and a.metrics[r].value for a in arms)
    ]
    yield Table(
        f"Percent of attempts, with 95% intervals that resample by {comparison.resampled}",
        ["arm", "n", metric, *(rate.replace("_", " ") for rate in shown), "tokens in", "tokens out"],
        [
            [
                names[arm.name],
                str(arm.n) if arm.n == arm.planned else f"{arm.n} of {arm.planned}",
                percent(arm.metrics.get(metric), interval=True),
                *(percent(arm.metrics.get(rate)) for rate in shown),
                *(_amount(arm, amount) for amount in ("input_tokens", "output_tokens")),
            ]
            for arm in arms
        ],
    )
    steps = [name for name in _STEP_SCORES if any(name in arm.metrics for arm in arms)]
    if steps:
        rows = [[_STEP_SCORES[name], *(percent(arm.metrics.get(name)) for arm in arms)] for name in steps]
        rows += [[name.replace("_", " "), *(_amount(arm, name, 1) for arm in arms)] for name in _EFFORT]
        yield Table("Trajectories: percent where each applies, then means", ["", *names.values()], rows)
    for kind in dict.fromkeys(kind for arm in arms for kind in arm.groups):
        groups = sorted({group for arm in arms for group in arm.groups.get(kind, {})})
        if 1 < len(groups) <= _MOST_GROUPS and kind != comparison.resampled:
            found = {group: [arm.groups.get(kind, {}).get(group) for arm in arms] for group in groups}
            yield Table(
                f"{metric.capitalize()} by {kind}",
                [kind, "cases", *names.values()],
                [
                    [group, str(max(g.n for g in row if g)), *(percent(g, interval=True) for g in row)]
                    for group, row in found.items()
                ],
            )
    if comparison.pairs:
        yield Table(
            f"Paired differences in {metric}, in points",
            ["from", "to", "cases", "difference", "p (Holm)"],
            [
                [
                    names[pair.a],
                    names[pair.b],
                    str(pair.n),
                    f"{100 * pair.difference:+.1f} ({100 * pair.low:+.1f} to {100 * pair.high:+.1f})",
                    "<0.001" if pair.p_holm < 0.001 else f"{pair.p_holm:.3f}",
                ]
                for pair in comparison.pairs
            ],
            labels=2,
        )


def _amount(arm: ArmSummary, metric: str, digits: int = 0) -> str:
    return f"{arm.metrics[metric].value:.{digits}f}" if metric in arm.metrics else "-"


def heading(comparison: Comparison) -> str:
    models = {arm.model for arm in comparison.arms}
    return f"{comparison.benchmark} ({comparison.data})" + f": {min(models)}" * (len(models) == 1)


def comparison_text(comparison: Comparison) -> str:
    warnings = "\n".join(f"Warning: {warning}" for warning in comparison.warnings)
    return printable(
        "\n\n".join(filter(None, [heading(comparison), *map(str, tables(comparison)), warnings]))
    )
