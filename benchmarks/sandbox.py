"""CPU time for one sandboxed run: the caller, the fork server and the child together.

Usage: python benchmarks/sandbox.py [RUNS]
"""

import asyncio
import sys
import time

import psutil

from workup.tools.sandbox import Execution, run_python

PROGRAMS = {
    "math": "import math\nprint(round(math.sqrt(180 * 80 / 3600), 2))",
    "dateutil": "from dateutil.parser import parse\nprint(parse('3/2/2024').day * 1.0)",
    "numpy": "import numpy as np\nprint(np.sqrt(180 * 80 / 3600))",
    "sympy": "import sympy\nprint(float(sympy.sqrt(sympy.Rational(180 * 80, 3600))))",
}


def cpu_seconds() -> float:
    """A server's figures include the children that it has reaped."""
    return time.process_time() + sum(sum(server.cpu_times()[:4]) for server in psutil.Process().children())


async def measure(code: str, runs: int) -> float:
    """Mean milliseconds of CPU."""
    before = cpu_seconds()
    results = await asyncio.gather(*(run_python(code) for _ in range(runs)))
    if set(results) != {Execution("2.0\n")}:
        sys.exit(f"Wrong results: {set(results)}")
    return (cpu_seconds() - before) / runs * 1000


async def main(runs: int) -> None:
    print(f"{'imports':10}{'first run':>12}{'each later':>14}")
    for name, code in PROGRAMS.items():
        print(f"{name:10}{await measure(code, 1):9.0f} ms{await measure(code, runs):11.1f} ms")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 200))
