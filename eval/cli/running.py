"""The commands that call models."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="The server's address, if not its provider's usual one.")
]
Data = Annotated[
    Path | None, Option(help="The benchmark's file. Without it, a pinned release is downloaded.")
]
Labels = Annotated[Path | None, Option(help="Corrected labels for --data.")]


def demo(
    model: Annotated[str | None, Option(help="PROVIDER/NAME, in place of the small local model.")] = None,
    out: Annotated[Path | None, Option(help="The run folder. By default, a temporary one.")] = None,
    base_url: BaseUrl = None,
) -> None:
    """Run a small local model, raw and with tools, on invented notes."""
    print("Running 3 designs on 12 invented notes. The first run downloads the model.", file=sys.stderr)
    from ... import eval as api

    finished = api.demo(model, out, base_url)
    print(api.compare(finished))
    print(f"\nTo follow one case step by step: workup show {shlex.quote(str(finished.path))} 4")


def run(
    benchmark: Annotated[str, Argument(help="medcalc, or file.py:object.")],
    model: Annotated[
        list[str], Option(help="PROVIDER/NAME: hf/, vllm/, ollama/, llamacpp/, openrouter/. Repeats.")
    ],
    design: Annotated[
        list[str],
        Option(
            help="direct, cot, one-shot, open-book, code, react, pipeline, or file.py:object; options follow as ,KEY=VALUE. Repeats."
        ),
    ],
    out: Annotated[Path, Option(help="The run folder. The same command with the same folder resumes.")],
    data: Data = None,
    labels: Labels = None,
    base_url: BaseUrl = None,
    limit: Annotated[int | None, Option(help="Run a seeded sample of this many cases.")] = None,
    seed: Annotated[int, Option(help="Draws the sample.")] = 0,
    repeats: Annotated[int, Option(help="Attempts at each case.")] = 1,
    concurrency: Annotated[int, Option(help="Attempts in flight.")] = 16,
    temperature: Annotated[float | None, Option(help="By default, 0.")] = None,
    max_tokens: Annotated[
        int | None, Option(help="For one reply, reasoning included. By default, 8192.")
    ] = None,
    reasoning_effort: Annotated[str | None, Option(help="For models that take one, such as low.")] = None,
    constrained: Annotated[bool, Option(help="Hold replies to a JSON schema while decoding.")] = True,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would run, and call no model.")] = False,
) -> None:
    """Run each model with each design on the same cases, and compare them."""
    from ... import eval as api

    settings: dict[str, Any] = {
        "models": model,
        "designs": design,
        "data": data,
        "labels": labels,
        "base_url": base_url,
        "limit": limit,
        "seed": seed,
        "repeats": repeats,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "reasoning_effort": reasoning_effort,
        "constrained": constrained,
    }
    settings = {name: value for name, value in settings.items() if value is not None}
    if dry_run:
        print(api.preview(benchmark, **settings))
        return
    try:
        finished = api.evaluate(benchmark, out=out, concurrency=concurrency, **settings)
    except KeyboardInterrupt:
        print(f"Stopped. What finished is saved in {out}. Run the same command to resume.", file=sys.stderr)
        raise typer.Exit(130) from None
    print(api.compare(finished))
