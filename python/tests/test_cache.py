"""The kernels on disk, and what happens without a compiler. Each program is a new process."""

import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from places import place_named
from upsweep._compiling import cache

ON_CPU = """if True:
    import sys, numpy, upsweep
    n = int(sys.argv[1])
    sums = upsweep.associative_scan(lambda a, b: a + b + n, numpy.ones(n, int), sequential=True)
    assert sums[-1] == n * n"""
ON_GPU = """if True:
    import sys, cupy, upsweep
    n = int(sys.argv[1])
    assert upsweep.cumsum(cupy.ones(n, int), exclusive=True)[-1] == n - 1"""


def start(source, argument=5, **variables):
    environment = {**os.environ, **variables}
    environment = {name: str(value) for name, value in environment.items() if value is not None}
    command = [sys.executable, "-c", source, str(argument)]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def errors_of(process):
    return process.communicate(timeout=200)[1] if process.returncode is None else ""


def run(*arguments, **variables):
    process = start(*arguments, **variables)
    errors = errors_of(process)
    assert process.returncode == 0, errors


@pytest.fixture(params=["numpy", "cupy-gpu"])
def program(request):
    return ON_GPU if place_named(request.param).on_gpu else ON_CPU


def test_an_entry_is_shared_reused_and_rebuilt(program, tmp_path):
    folder = tmp_path / "new folder \N{GREEK SMALL LETTER ALPHA}"
    for process in [start(program, UPSWEEP_CACHE_DIR=folder) for _ in range(3)]:
        errors = errors_of(process)
        assert process.returncode == 0, errors
    (entry,) = folder.iterdir()
    whole, written = entry.read_bytes(), entry.stat().st_mtime_ns

    run(program, 100_000, UPSWEEP_CACHE_DIR=folder)
    assert [each.stat().st_mtime_ns for each in folder.iterdir()] == [written]

    middle = len(whole) // 2
    for damaged in (
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        entry.write_bytes(damaged)
        run(program, UPSWEEP_CACHE_DIR=folder)
        assert entry.read_bytes() != damaged and list(folder.iterdir()) == [entry]


def test_threads_share_one_compilation(monkeypatch, tmp_path):
    monkeypatch.setenv("UPSWEEP_CACHE_DIR", str(tmp_path))
    compilations = []

    def compile_slowly():
        compilations.append(b"kernel")
        time.sleep(0.2)
        return compilations[-1]

    with ThreadPoolExecutor(4) as pool:
        kernels = [*pool.map(lambda _: cache.cached(("key",), compile_slowly), range(4))]
    assert kernels == compilations * 4


def test_the_default_folder_is_private(tmp_path):
    run(ON_CPU, UPSWEEP_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=tmp_path)
    folder = tmp_path / ".cache/upsweep"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700 and len(list(folder.iterdir())) == 1


def test_a_home_that_cannot_be_written(tmp_path):
    """It is a file, since permissions would not stop root."""
    (tmp_path / "home").touch()
    run(ON_CPU, UPSWEEP_CACHE_DIR=None, XDG_CACHE_HOME=None, HOME=tmp_path / "home")


def test_the_key_covers_the_compiler(tmp_path):
    for compiler in ("g++", "g++ -DANOTHER"):
        run(ON_CPU, UPSWEEP_CACHE_DIR=tmp_path, CXX=compiler)
    assert len(list(tmp_path.iterdir())) == 2


def test_without_a_compiler(tmp_path):
    bare = {"PATH": tmp_path, "CXX": None}
    assert "needs a C++ compiler, so install g++" in errors_of(start(ON_CPU, **bare))
    built_ins = """if True:
        import numpy, upsweep
        x = numpy.ones((2, 3), "c8")
        assert upsweep.cumsum(x, 1, offsets=numpy.array([1]))[1, 2] == 2
        assert upsweep.linear_recurrence(2, x.real)[1, 2] == 7"""
    run(built_ins, **bare)


def test_a_compiler_that_fails_is_quoted(tmp_path):
    errors = errors_of(start(ON_CPU, UPSWEEP_CACHE_DIR=tmp_path, CXX="g++ -fno-such-option"))
    assert "could not build the scan" in errors and "-fno-such-option" in errors
    assert not list(tmp_path.iterdir())


def test_without_nvrtc():
    source = """if True:
        from cuda import pathfinder
        from upsweep._compiling import nvrtc
        def find_nothing(name):
            raise pathfinder.DynamicLibNotFoundError(name)
        pathfinder.load_nvidia_dynamic_lib = find_nothing
        nvrtc.find()"""
    assert 'needs NVRTC, so run: pip install "upsweep[cu1' in errors_of(start(source))


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_first_call_during_a_capture(library, tmp_path):
    place_named(f"{library}-gpu")
    captures = {
        "torch": """
        x, graph = xp.zeros(n, device="cuda"), xp.cuda.CUDAGraph()
        offsets = xp.tensor([2], device="cuda")
        with xp.cuda.graph(graph):
            sums = upsweep.cumsum(x, offsets=offsets)
        replay = graph.replay""",
        "cupy": """
        x, offsets = xp.zeros(n), xp.array([2])
        with xp.cuda.Stream() as stream:
            stream.begin_capture()
            sums = upsweep.cumsum(x, offsets=offsets)
            replay = stream.end_capture().launch""",
    }
    source = f"""if True:
        import upsweep, {library} as xp
        n = 1 << 20{captures[library]}
        for value in (1, 3):
            x[...] = value
            replay()
            assert sums[-1] == value * (n - 2)"""
    run(source, UPSWEEP_CACHE_DIR=tmp_path)
