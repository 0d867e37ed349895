"""`workup import`: another harness's outputs, as a run folder."""

import hashlib
from collections import Counter
from pathlib import Path

from ...calculators import WorkupError
from ..analysis.results import Run, StrPath
from ..names import find_benchmark
from .folder import Attempt, RunFolder, describe_data
from .manifest import Arm, Manifest


def import_outputs(
    benchmark: str,
    outputs: StrPath,
    *,
    out: StrPath,
    data: StrPath | None = None,
    labels: StrPath | None = None,
    model: str | None = None,
    design: str = "imported",
    judge: object = None,
    base_url: str | None = None,
) -> Run:
    """Store the outputs as one arm, named after the file unless `model` is given. A folder takes several."""
    found, path, folder = find_benchmark(benchmark), Path(outputs), RunFolder(Path(out))
    dataset = found.load(Path(data) if data else None, Path(labels) if labels else None)
    cases = {case.id: case for case in dataset.cases}
    imported = found.read_outputs(path, cases, partial=labels is not None)
    if not imported:
        raise WorkupError(f"{path} has no rows.")
    source = hashlib.sha256(
        "".join(each.trajectory.model_dump_json() for each in imported).encode()
    ).hexdigest()
    arm = Arm(model=model or path.stem, design=design, source=source, imported=len(imported))
    manifest = Manifest(benchmark=benchmark, data=describe_data(dataset), cases=len(cases), arms=(arm,))

    with folder.writing():
        done, seen = folder.finished(), Counter[str]()
        folder.begin(manifest, [cases[each.case_id] for each in imported], found.case_type, resume=bool(done))
        for each in imported:
            # A row that is there twice was run twice.
            attempt = Attempt(model=arm.model, design=design, repeat=seen[each.case_id], **vars(each))
            seen[each.case_id] += 1
            if attempt.key not in done:
                folder.append(attempt)
    if judge:
        from ...agents.models.sampling import Sampling
        from .evaluate import block_on
        from .judging import judge_run
        from .plan import find_model

        block_on(judge_run(folder, *find_model(judge, Sampling(), base_url)[:2], concurrency=16))
    return Run(out)
