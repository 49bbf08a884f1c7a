"""The GPU's kernels for recurrences and gradients, run on the host stand-in of the C++ tests."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

import problems
from places import place_named
from upsweep._calls import HOST
from upsweep._compiling import host, launches
from upsweep._libraries import precompiled

TESTS = Path(__file__).parents[2] / "tests"


@pytest.fixture(scope="module")
def compiler(tmp_path_factory):
    """A command whose entry.inl and upsweep/simt hide the package's."""
    folder, simt = tmp_path_factory.mktemp("stand_in"), TESTS / "host_simt"
    sources = [simt / f"{name}.cpp" for name in ("copies", "fiber", "machine")]
    own = Path(__file__).with_name("stand_in")
    sources.append(own / "no_sanitizer.cpp")
    includes = [f"-I{each}" for each in (own, simt, TESTS)]
    command = ["c++", "-std=c++17", "-fPIC", "-fno-strict-aliasing", *includes]
    subprocess.run([*command, "-O2", "-c", *sources], cwd=folder, check=True)
    return shlex.join([*command, *map(str, folder.glob("*.o"))])


@pytest.fixture
def on_stand_in(compiler, monkeypatch, tmp_path):
    place = place_named("torch-cpu")

    def recur(library, call, operands, results):
        library.launch(call, HOST, 0, operands, results)

    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("UPSWEEP_CACHE_DIR", str(tmp_path))
    # -O2 takes three times as long to compile.
    monkeypatch.setattr(host, "_OPTIONS", (*host._OPTIONS, "-O0"))
    monkeypatch.setattr(host, "kernel", host.kernel.__wrapped__)
    monkeypatch.setattr(precompiled, "recur", recur)
    monkeypatch.setattr("upsweep._libraries.torch.needs_unfused", lambda gradient: False)
    launches.launch_for.cache_clear()

    def check(problem):
        for site in ("1", "2"):
            monkeypatch.setenv("UPSWEEP_TEST_SITE", site)
            problems.check(place, problem, has_tangents=False)

    yield check
    launches.launch_for.cache_clear()


SHAPES = [((2, 700, 37), 1), ((5, 9001), 1), ((30011,), 0), ((300, 13), 1), ((40, 6, 8), 1)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 10))))
def test_recurrences(on_stand_in, seed):
    on_stand_in(problems.problem("linear_recurrence", seed, *SHAPES[seed % 5]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["cumprod", "associative_scan"])
def test_others(on_stand_in, kind, seed):
    on_stand_in(problems.problem(kind, seed, *SHAPES[seed % 5]))
