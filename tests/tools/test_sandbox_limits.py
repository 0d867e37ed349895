"""Every target here is a file, listener or process that the test itself sets up."""

import select
import socket
import subprocess
import sys

import pytest

from workup.tools.sandbox import Execution, Limits, Sandbox

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="a Linux interface")


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Limits(seconds=0.3, memory_mb=64, output_bytes=1000)) as tight:
        yield tight


def refused(result):
    return result.error is not None and result.error.splitlines()[-1].startswith("PermissionError")


@pytest.mark.parametrize(
    "action",
    [
        "open(path).read()",
        "open(path, 'w')",
        "open(path, 'a')",
        "open(path + '.new', 'w')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.listdir(os.path.dirname(path))",
        "os.truncate(path, 0)",
        "os.chmod(path, 0o777)",
        "os.utime(path, (0, 0))",
        "os.remove(path)",
        "os.rename(path, path + '.new')",
        "os.symlink(path, path + '.new')",
        "os.mkdir(path + '.new')",
    ],
)
def test_a_users_file_cannot_be_read_or_changed(sandbox, tmp_path, action):
    path = tmp_path / "labels.csv"
    path.write_text("gold")
    before = path.stat()
    assert refused(sandbox.run(f"import os\npath = {str(path)!r}\n{action}"))
    assert path.stat() == before
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("labels.csv", "gold")]


def test_a_folder_of_packages_gives_up_only_the_allowed_ones(tmp_path, monkeypatch):
    (tmp_path / "pytz").mkdir()
    (tmp_path / "pytz" / "__init__.py").write_text("name = 'allowed'")
    (tmp_path / "answers.py").write_text("gold = 25.2")
    monkeypatch.syspath_prepend(tmp_path)
    with Sandbox() as sandbox:
        assert sandbox.run("import pytz; print(pytz.name)") == Execution("allowed\n")
        assert refused(sandbox.run(f"open({str(tmp_path / 'answers.py')!r})"))
        for name in "answers", "workup", "pytest":
            assert "ModuleNotFoundError" in sandbox.run(f"import {name}").error


def test_the_callers_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("INVENTED_SETTING", "canary")
    with Sandbox() as sandbox:
        result = sandbox.run("import os; print(os.environ)")
    assert result.output.startswith("environ(")
    assert "canary" not in result.output
    assert "HOME" not in result.output


@pytest.mark.parametrize(
    ("family", "kind"), [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")]
)
def test_a_listener_cannot_be_reached(sandbox, tmp_path, monkeypatch, family, kind):
    monkeypatch.chdir(tmp_path)
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind("s" if family == "AF_UNIX" else ("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        address = str(tmp_path / "s") if family == "AF_UNIX" else listener.getsockname()
        code = f"from socket import *\ns = socket({family}, {kind})\ns.connect({address!r})\ns.send(b'x')"
        assert refused(sandbox.run(code))
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(pid, 15)",
        "os.kill(os.getppid(), 0)",
        pytest.param("open(f'/proc/{pid}/environ')", marks=linux_only),
        pytest.param("open(f'/proc/{pid}/mem')", marks=linux_only),
        pytest.param("import resource; resource.prlimit(pid, resource.RLIMIT_CPU, (0, 0))", marks=linux_only),
        pytest.param("import fcntl; fcntl.fcntl(1, fcntl.F_SETOWN, pid)", marks=linux_only),
    ],
)
def test_another_process_cannot_be_signalled_or_inspected(sandbox, action):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"PATH": "/bin:/usr/bin"}) as other:
        assert refused(sandbox.run(f"import os\npid = {other.pid}\n{action}"))
    assert other.returncode == 0


@pytest.mark.parametrize(
    "action", ["os.fork()", "subprocess.run(['/bin/echo'])", "os.execv('/bin/echo', ['e'])"]
)
def test_no_process_can_be_started(sandbox, action):
    assert refused(sandbox.run(f"import os, subprocess\n{action}"))


@linux_only
def test_a_program_holds_only_its_own_descriptors_and_cannot_raise_its_limits(sandbox):
    code = "import os\nprint([n for n in range(200) if os.path.exists(n)])"
    assert sandbox.run(code) == Execution("[0, 1, 2, 3]\n")
    assert "not allowed" in sandbox.run("import resource as r; r.setrlimit(r.RLIMIT_AS, (-1, -1))").error


@pytest.mark.parametrize(
    "code",
    ["9**9**9", "while True: pass", "import time; time.sleep(60)", "import os; os.closerange(0, 9); 9**9**9"],
)
def test_a_program_that_does_not_end_is_stopped_and_keeps_its_output(sandbox, code):
    stopped = Execution("begun\n", "The program was stopped: it ran for more than 0.3 seconds.")
    assert sandbox.run(f"print('begun')\n{code}") == stopped


def test_endless_output_is_cut(sandbox):
    stopped = Execution("x\n" * 500, "The program was stopped: it printed more than 1,000 bytes.")
    assert sandbox.run("while True: print('x')") == stopped
    assert sandbox.run("print('x' * 999)") == Execution("x" * 999 + "\n")


@linux_only
def test_memory_is_limited(sandbox):
    assert sandbox.run("print(len(bytes(30 << 20)))") == Execution("31457280\n")
    assert "more than 64 MB" in sandbox.run("bytes(100 << 20)").error


def test_threads_are_limited(sandbox):
    code = "import threading as t, time\nt.stack_size(1 << 16)\n"
    code += "for _ in range(100): t.Thread(target=time.sleep, args=[60]).start()"
    assert "more than 64 threads" in sandbox.run(code).error
