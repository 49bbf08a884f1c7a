"""Kernels for a GPU, run on the host stand-in of the C++ tests."""

import shlex
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import problems
import reference
import test_cumulative
import test_derivatives
import upsweep
from places import BFLOAT16, place_named
from upsweep._calls import HOST
from upsweep._compiling import host, launches
from upsweep._libraries import precompiled

TESTS = Path(__file__).parents[2] / "tests"


@pytest.fixture(scope="module")
def compiler(tmp_path_factory, header_for):
    """A command whose entry.inl and upsweep/simt hide the package's."""
    folder, simt = tmp_path_factory.mktemp("stand_in"), TESTS / "host_simt"
    sources = [simt / f"{name}.cpp" for name in ("copies", "fiber", "machine")]
    own = Path(__file__).with_name("stand_in")
    sources.append(own / "no_sanitizer.cpp")
    includes = [f"-I{each}" for each in (own, simt, TESTS)]
    command = ["c++", "-std=c++17", "-fPIC", "-fno-strict-aliasing", *includes]
    subprocess.run([*command, "-O2", "-c", *sources], cwd=folder, check=True)
    header = header_for(command, "support/gpu_backend.hpp")
    return shlex.join(map(str, [*command, "-include", header, *folder.glob("*.o")]))


@pytest.fixture
def on_stand_in(compiler, monkeypatch, tmp_path):
    place = place_named("torch-cpu")

    def scan(library, call, x, marks, out):
        library.launch(call, HOST, 0, (x, marks), [out])

    def recur(library, call, operands, results):
        library.launch(call, HOST, 0, operands, results)

    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("UPSWEEP_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(host, "kernel", cache(host.kernel.__wrapped__))
    monkeypatch.setattr(precompiled, "scan", scan)
    monkeypatch.setattr(precompiled, "recur", recur)
    monkeypatch.setattr("upsweep._libraries.torch.needs_unfused", lambda gradient: False)
    launches.launch_for.cache_clear()

    def on_sites(check, *arguments, **options):
        """With the smallest tiles, and with full ones."""
        for site in ("1", "3"):
            monkeypatch.setenv("UPSWEEP_TEST_SITE", site)
            check(place, *arguments, **options)

    yield on_sites
    launches.launch_for.cache_clear()


ROWS, COLUMNS, LINE, SHORT = ((3, 5001), 1), ((2, 400, 72), 1), ((9011,), 0), ((40, 6, 5), 1)
CASES = [
    ("linear_recurrence", COLUMNS, {"marking": "offsets", "a": "step", "reverse": True}),
    ("linear_recurrence", ROWS, {"marking": "flags", "a": "channel", "reverse": False}),
    ("linear_recurrence", LINE, {"marking": "keys", "a": "whole", "reverse": True}),
    ("linear_recurrence", SHORT, {"marking": "", "a": "channel", "sequential": True}),
    ("cumprod", LINE, {"marking": "offsets", "form": "exclusive"}),
    ("associative_scan", COLUMNS, {"marking": "", "operator": "attention", "initial": False}),
]


@pytest.mark.parametrize(("kind", "shape", "fixed"), CASES)
def test_results_and_gradients(on_stand_in, kind, shape, fixed):
    fixed = {"initial": True, "final": True, "sequential": False, "exclusive": False, **fixed}
    on_stand_in(problems.check, problems.problem(kind, 0, *shape, **fixed), has_tangents=False)


def test_halves_whose_states_lie_out_of_line(on_stand_in):
    on_stand_in(test_derivatives.check_narrow_types, BFLOAT16, BFLOAT16, (3, 4096))


def test_nothing_crosses_a_cut(on_stand_in):
    on_stand_in(test_derivatives.check_isolation, "flags", True)


def test_the_gradient_of_one_gate_stays_in_range(on_stand_in):
    on_stand_in(test_derivatives.check_range_with_one_gate, "f4", 120)


def check_padded_slabs(place, dtype, sequential):
    """Both arrays are slices along their last axis, which is beside the scanned one."""
    generator, dtype = np.random.default_rng(0), np.dtype(dtype)
    for outer, length, inner in [
        (50, 3, 5),
        (7, 20, 16),
        (3, 700, 33),
        (2, 300, 128),
        (2, 4, 2001),
    ]:
        for before, after in [(inner, 0), (1, 2)]:
            shape = outer, length, before + inner + after
            x, expected = (reference.random_items(generator, "cumsum", dtype, shape) for _ in "xy")
            base, read, written = (
                place.put(expected),
                np.s_[..., before : before + inner],
                np.s_[..., :inner],
            )
            upsweep.cumsum(place.put(x)[read], 1, out=base[written], sequential=sequential)
            expected[written] = reference.scan("cumsum", x[read], 1, dtype=dtype)
            reference.assert_same(place.get(base), expected)


@pytest.mark.parametrize(("dtype", "sequential"), [("u1", False), ("f4", True)])
def test_slabs_with_padded_rows(on_stand_in, dtype, sequential):
    on_stand_in(check_padded_slabs, dtype, sequential)


def check_short_rows_with_initial(place, dtype, reverse):
    generator = np.random.default_rng(1)
    for shape in [(9000, 2), (7, 800, 3), (2000, 16), (2, 1)]:
        x = reference.random_items(generator, "cumsum", np.dtype(dtype), shape)
        options = {"include_initial": True, "reverse": reverse}
        found = place.get(upsweep.cumsum(place.put(x), -1, **options))
        expected = reference.scan("cumsum", x, len(shape) - 1, dtype=found.dtype, **options)
        reference.assert_same(found, expected)


@pytest.mark.parametrize(("dtype", "reverse"), [("?", True), ("f4", False)])
def test_short_rows_with_initial(on_stand_in, dtype, reverse):
    on_stand_in(check_short_rows_with_initial, dtype, reverse)


@pytest.mark.parametrize(
    ("views", "options"),
    [
        (test_cumulative.LARGE_SLABS[:3], {"reverse": True}),
        (test_cumulative.REPEATS_ALONG_THE_LINE[:3], {}),
        (test_cumulative.REPEATS_ALONG_THE_LINE[3:], {"sequential": True}),
    ],
)
def test_views_of_many_tiles(on_stand_in, views, options):
    on_stand_in(test_cumulative.check_large_views, "f4", views, **options)
