import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = ["agents", "calculators", "eval", "graphs", "tools"]


def test_the_wheel_holds_every_source_file_and_no_tests(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "runs")
    )
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(command, check=True, capture_output=True)
    packed = {
        name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info" not in name
    }
    files = [
        path.relative_to(source).as_posix() for layer in LAYERS for path in (source / layer).rglob("*.*")
    ]
    assert packed == {f"workup/{name}" for name in [*files, "__init__.py", "__main__.py", "py.typed"]}


def test_imports_run_one_way():
    done = subprocess.run(
        [Path(sys.executable).parent / "lint-imports", "--no-cache"], cwd=ROOT, capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()


def test_the_command_line_starts_without_the_heavy_libraries(tmp_path):
    code = "import sys, workup.eval.cli, workup.calculators as c; c.catalogue(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "typer" in loaded
    assert not {"langgraph", "sympy", "pint", "chromadb", "torch", "numpy"} & set(loaded)
