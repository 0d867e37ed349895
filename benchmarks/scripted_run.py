"""Runs every design on a whole MedCalc-Bench file against a scripted server, then times rescoring.

    python benchmarks/scripted_run.py DATA.csv [DESIGN...]

The script is no model, so its accuracy means nothing. For `pipeline` it reads out the gold entities, with
one value in ten wrong, which gives diagnosis a realistic mix of sound and faulty work.
"""

import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import Server, diligent

from workup.eval.benchmarks.medcalc import data
from workup.graphs import DESIGNS


def reader(cases):
    by_start = {f"Patient note:\n{case.note.text}\n\nQuestion: {case.question}": case for case in cases}

    def script(body):
        case = by_start.get(body["messages"][1]["content"].partition("\n\nDo not calculate")[0])
        if case is None:
            return diligent(body)
        chance, reply = random.Random(case.id), {"findings": []}
        for name, given in (case.reference.given or {}).items():
            value, unit = given if isinstance(given, tuple) else (given, "")
            if isinstance(value, float) and chance.random() < 0.1:
                value *= 2
            quote = f"{value:g} {unit}" if isinstance(value, float) else case.note.text[:40]
            reply[name] = {"value": value, "unit": unit, "quote": quote}
        return reply

    return script


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, "-m", "workup", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def main(file, *designs):
    with Server() as server, tempfile.TemporaryDirectory() as folder:
        server.script = reader(data.load(Path(file)).cases)
        print("design      attempts   run, with diagnosis and report   export: rescore and diagnose")
        for design in designs or DESIGNS:
            out = f"{folder}/{design}"
            model = ["--model", "vllm/scripted", "--base-url", server.url, "--concurrency", "64"]
            running, _ = cpu_seconds(
                "run", "medcalc", "--data", file, *model, "--design", design, "--out", out
            )
            rescoring, rows = cpu_seconds("export", out)
            print(f"{design:<12}{len(rows.splitlines()):>8}{running:>27.1f} s CPU{rescoring:>25.2f} s CPU")
            server.requests.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])
