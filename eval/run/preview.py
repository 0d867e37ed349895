"""`--dry-run`: what a run would do, with no model call and nothing written."""

from typing import Any

from ..analysis.text import printable
from .plan import make_plan


def preview(benchmark: str, **settings: Any) -> str:
    """Check the settings of `evaluate`, and describe the run that they make."""
    manifest = make_plan(benchmark, **settings).manifest
    attempts = manifest.cases * manifest.repeats * len(manifest.arms)
    lines = [
        f"{manifest.benchmark} ({manifest.data.version}): {manifest.cases} of {manifest.data.rows} cases",
        f"{attempts} attempts, with {manifest.sampling}",
        *(f"  {arm.model} {arm.design}" for arm in manifest.arms),
    ]
    return printable("\n".join(lines))
