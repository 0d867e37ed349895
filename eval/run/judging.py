"""`--judge`: a model transcribes the working that diagnosis could not read. Replay still decides."""

from langchain_core.language_models import BaseChatModel

from ...agents.models.errors import PromptTooLongError
from ..analysis.results import Run
from .folder import Attempt, Judged, RunFolder
from .runner import work_through


async def judge_run(folder: RunFolder, name: str, model: BaseChatModel, concurrency: int) -> None:
    with folder.writing():
        run = Run(folder.path)
        done = {key for key, each in folder.judged().items() if each.judge == name}
        pending = [a for a in run.attempts() if a.key not in done and run.score(a).cause == "undetermined"]

        async def transcribe(attempt: Attempt) -> None:
            try:
                transcript = await run.benchmark.transcribe(
                    model, run.cases[attempt.case_id], attempt.trajectory
                )
            except PromptTooLongError:
                return
            if transcript is not None:
                unit = attempt.model_dump(exclude={"trajectory", "recorded"})
                folder.append(Judged(**unit, judge=name, transcript=transcript))

        await work_through(pending, transcribe, model, concurrency)
