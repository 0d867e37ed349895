"""What a large report costs: CPU time to write it, its size, and how soon it can be used in Chromium.

The notes are MedCalc-Bench's. The trajectories are invented, in the shape and size of a tool arm's.

Usage: python benchmarks/report_size.py DATA.csv [ATTEMPTS]
"""

import json
import shutil
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from workup.agents.trajectory import (
    Claim,
    Evidence,
    Exchange,
    Message,
    ModelCall,
    ToolCall,
    Trajectory,
    Usage,
)
from workup.eval import Run, report
from workup.eval.benchmarks.medcalc import MedCalc
from workup.eval.run.folder import Attempt, RunFolder, describe_data
from workup.eval.run.manifest import Arm, Manifest

# Milliseconds from the last mark until the selector has that many matches, checked at each frame.
UNTIL = """async ([selector, n]) => {
  do await new Promise(requestAnimationFrame);
  while (document.querySelectorAll(selector).length < n);
  return performance.now() - (window.mark ?? 0);
}"""


def invented(case, arm: int, number: int) -> Trajectory:
    """A third are cut off. The rest call the calculator on the gold inputs."""
    inputs, result = MedCalc().oracle(case).inputs, case.reference.result
    prompt = Message(role="user", parts=("Read the note. " * 40 + "\n\n", case.note, f"\n\n{case.question}"))
    working = f"Attempt {number} of arm {arm} thinks the note over. " * 25
    usage = Usage(input_tokens=900 + 100 * arm, output_tokens=250)
    events = [ModelCall(node="extract", messages=(prompt,), reply=working, usage=usage)]
    at = Evidence(source=case.note.name, start=0, end=20)
    events += [
        Claim(field=name, value=value, quote=case.note.text[:20], evidence=at)
        for name, value in inputs.items()
    ]
    if result is None or number % 3 == 0:
        return Trajectory(exchanges=[Exchange(turn=case.turn, events=events, reply="", ending="cut_off")])
    arguments = {"calculator": case.calculator.name, "inputs": inputs}
    output = {"answer": str(result), "work": result.explain()}
    events.append(ToolCall(node="compute", name="calculate", arguments=arguments, result=output))
    reply = json.dumps({"answer": str(result)})
    return Trajectory(exchanges=[Exchange(turn=case.turn, events=events, reply=reply)])


def write_run(path: Path, data: Path, attempts: int) -> Run:
    dataset, folder = MedCalc().load(data, None), RunFolder(path)
    work = list(islice(((arm, case) for arm in count() for case in dataset.cases), attempts))
    arms = [Arm(model="invented", design=f"arm-{arm}") for arm in range(work[-1][0] + 1)]
    manifest = Manifest(benchmark="medcalc", data=describe_data(dataset), cases=len(dataset.cases), arms=arms)
    with folder.writing():
        folder.begin(manifest, dataset.cases, MedCalc.case_type, resume=False)
        for number, (arm, case) in enumerate(work):
            key = {"model": "invented", "design": arms[arm].design, "case_id": case.id, "repeat": 0}
            folder.append(Attempt(**key, trajectory=invented(case, arm, number + arm)))
    return Run(path)


def time_in_browser(path: Path) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        devtools = page.context.new_cdp_session(page)
        page.wait_for_timeout(3000)  # The browser's own start is no part of opening a file.

        def show(what: str, selector: str, n: int = 1) -> None:
            print(f"{what:42}{page.evaluate(UNTIL, [selector, n]) / 1000:6.2f} s")

        page.goto(path.as_uri(), wait_until="commit")
        show("from opening to the overview", ".heat")
        show("from opening to its last chart", ".chart .plot-container", page.locator(".chart").count())
        devtools.send("Performance.enable")
        used = {each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]}
        print(f"{'CPU time of the page until then':42}{used['ProcessTime']:6.2f} s")
        for what, fragment, selector in [
            ("filtering the list", "#cases?cause=D", ".list"),
            ("opening the first case", "#case?id=1", ".step"),
        ]:
            page.evaluate("to => { window.mark = performance.now(); location.assign(to) }", fragment)
            show(what, selector)
        browser.close()


def main(data: Path, attempts: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = write_run(Path(folder) / "run", data, attempts)
        print(f"{len(run.scored)} attempts, {len(run.suspects)} suspect labels")
        start = time.process_time()
        path = report(run, out=Path(folder) / "report.html")
        print(f"{'CPU time to write, once scored':42}{time.process_time() - start:6.2f} s")
        print(f"{'size':42}{path.stat().st_size / 1e6:6.1f} MB")
        time_in_browser(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10_000)
