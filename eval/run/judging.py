"""`--judge`: a model transcribes the working that diagnosis could not read. Replay still decides."""

from langchain_core.language_models import BaseChatModel

from ...agents.models.errors import PromptTooLongError
from ..analysis.results import Run
from .folder import Attempt, Judged, RunFolder
from .runner import work_through


async def judge_run(folder: RunFolder, model: BaseChatModel, concurrency: int) -> None:
    with folder.writing():
        run, done = Run(folder.path), folder.judged()
        pending = [a for a in run.attempts() if a.key not in done and run.score(a).cause == "undetermined"]

        async def transcribe(attempt: Attempt) -> None:
            try:
                transcript = await run.benchmark.transcribe(
                    model, run.cases[attempt.case_id], attempt.trajectory
                )
            except PromptTooLongError:
                return
            folder.append(
                Judged(**attempt.model_dump(exclude={"trajectory", "recorded"}), transcript=transcript)
            )

        await work_through(pending, transcribe, model, concurrency)
