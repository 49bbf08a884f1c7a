"""The source that a GPU's kernels are built from, checked where there is no GPU.

The CPU's compiler builds and runs a sample of it, and each NVRTC compiles one.
"""

from pathlib import Path

import numpy as np
import pytest

import reference
import test_associative
import test_cumulative
import test_recurrence
import test_segments
import test_tracing
import upsweep
from places import BFLOAT16, NumPy
from reference import assert_same
from upsweep._calls import HOST, AssociativeGradient, Gradient
from upsweep._compiling import host, launches, nvrtc, writer
from upsweep._libraries import precompiled
from upsweep._libraries.numpy import LIBRARY as NUMPY
from upsweep._tracing.graph import Recorder
from upsweep._types import TYPES

NVRTC_FOLDER = Path(__file__).parents[2] / "build/nvrtc"


@pytest.fixture
def built_ins_are_generated(monkeypatch):
    def scan(library, call, x, marks, out):
        library.launch(call, HOST, 0, (x, marks), [out])

    def recur(library, call, operands, results):
        library.launch(call, HOST, 0, operands, results)

    monkeypatch.setattr(precompiled, "scan", scan)
    monkeypatch.setattr(precompiled, "recur", recur)
    # A repeated call would go straight to a precompiled loop.
    monkeypatch.setattr(NUMPY, "repeats", None)


@pytest.mark.parametrize(
    "check",
    [
        test_cumulative.check_random_view,
        test_cumulative.check_random_out,
        test_segments.check_segments_along_an_axis,
        test_recurrence.check_random_views,
    ],
)
def test_built_in_functions(built_ins_are_generated, check):
    NumPy().check(check, 12, on_gpu=0)


@pytest.fixture
def sources(built_ins_are_generated, monkeypatch):
    """Calls add their source to it, and compute nothing."""
    found = []
    monkeypatch.setattr(host, "kernel", lambda source: found.append(source) or (lambda _: True))
    launches.launch_for.cache_clear()
    yield found
    launches.launch_for.cache_clear()


def test_sizes_numbers_and_names_are_not_in_the_source(sources):
    for name, length, number in [("first", 1234, 0.625), ("second", 78, 4321.0)]:
        x = np.ones((length + 5, length, 2 * length // 7), "f4")[:, ::2]
        offsets = np.arange(0, length // 2, 3)
        upsweep.associative_scan(
            lambda a, b, name=name, number=number: {name: a[name] * number + b[name] ** number},
            {name: x[:3]},
            1,
            initial={name: number},
            offsets=offsets,
        )
        upsweep.linear_recurrence(number, x[0], initial=-number)
    assert sources[:2] == sources[2:] and len(sources) == 4
    assert "first" not in sources[0]


def test_slices_with_evenly_spaced_rows_need_no_iterator(sources):
    x = np.ones((3, 4, 5, 12), "f4")[..., 6:]
    for axis in (2, 3):
        upsweep.linear_recurrence(x, x, axis)
    assert len(sources) == 2 and not any("with_strides" in each for each in sources)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("shape", [(48, 40, 64), (37, 53, 43)], ids=str)
def test_results_in_another_order_than_the_input(built_ins_are_generated, monkeypatch, shape, axis):
    """The input is dense along the first axis, and the results along the last."""
    generator, arrange, are_split = np.random.default_rng(0), writer.arranged_for_both, []

    def noting(call, lines, *arrays):
        chosen = arrange(call, lines, *arrays)
        are_split.append(chosen is not lines)
        return chosen

    monkeypatch.setattr(writer, "arranged_for_both", noting)
    launches.launch_for.cache_clear()
    x, a = np.asfortranarray(generator.integers(-9, 9, shape)), generator.integers(-9, 9, shape)
    sums = upsweep.cumsum(x, axis, include_initial=True)
    assert_same(sums, reference.scan("cumsum", x, axis, include_initial=True))

    initial = generator.integers(-9, 9, shape[:axis] + shape[axis + 1 :])
    expected = reference.recurrence(a, x, axis, x.dtype, initial)
    h, final = upsweep.linear_recurrence(a, x, axis, initial=initial, out=a, return_final=True)
    assert_same(h, expected)
    assert_same(final, expected.take(-1, axis))
    assert are_split == [True, shape[0] % 8 == 0]


def test_iterators_are_wide_only_where_they_must_be(sources):
    """Nothing is read, so the arrays need no memory."""
    for shape, strides in [((3, 5), (1 << 29, 2)), ((5, 5), (1 << 29, 2)), ((1 << 31,), (0,))]:
        x = np.lib.stride_tricks.as_strided(np.ones(1, "u1"), shape, strides)
        upsweep.cummax(x, 0, offsets=np.array([1]))
    assert ["strides<std::int64_t" in each for each in sources] == [False, True, True]
    assert ["std::int64_t fixed" in each for each in sources] == [False, False, True]


def test_wide_iterators(built_ins_are_generated, monkeypatch):
    monkeypatch.setattr(writer, "_NARROW_INDICES", 0)
    x = np.random.default_rng(0).integers(-9, 9, (7, 40, 11, 6))[::-2, 1:, ::3, 1:]
    sums = upsweep.cumsum(x, 1, offsets=np.array([3, 0, 17, 0], "i2")[::2])
    assert_same(sums, reference.segmented_scan("cumsum", x, [3, 17], 1))


def gradients_of_every_kind():
    """NumPy has none, but its arrays will do to write the kernels."""
    x, states, wide = np.ones((3, 4), "c16"), np.ones(3, "c16"), TYPES["complex128"]
    forward = 1, False, False, "flags", wide, ""
    call = Gradient(*forward, wide, True, wide, wide, wide, True)
    NUMPY.run(call, (x, x[:, :1], x, states, states, np.ones(4, bool)))

    recorder = Recorder([TYPES["float32"]] * 3)
    nodes = NUMPY.trace(lambda a, b, c, d, e, f: (a * d, b * e, c * f), recorder, x, ())
    graph, arrays = recorder.finish("abc", nodes), [np.ones((3, 4), "f4")] * 9
    call = AssociativeGradient(
        graph, 0, False, True, False, "offsets", True, graph.states + (None,) * 3
    )
    NUMPY.run(call, (*arrays, None, np.array([1])))


def calls_of_every_kind():
    x, flags = np.ones((3, 4, 5), BFLOAT16), np.ones((3, 4), bool)
    upsweep.cumsum(x, 1, dtype="f2", include_initial=True)
    upsweep.cumprod(np.ones(5, "c8"), keys=np.ones(5, bool), exclusive=True)
    upsweep.logcumsumexp(flags, 1, offsets=np.array([1], "u1"), reverse=True, sequential=True)
    upsweep.cummin(flags, 0, exclusive=True)
    upsweep.linear_recurrence(np.ones(5, "f4"), x, 1, initial=np.ones(5, "f2"))
    scan, maps = upsweep.associative_scan, (np.ones((3, 4), "i4"),) * 2
    starts = np.ones(3, "i4"), 0
    scan(test_associative.compose, maps, 1, flags=flags, initial=starts, exclusive=True)
    scan(test_associative.compose, maps, 0, offsets=np.array([1, 2]), initial=(1, 0))

    gradients_of_every_kind()

    def call_all(expressions, x, y):
        names = {"xp": np, "x": x, "y": y}
        # Their results are not used, so only the compiler's front end works on them.
        return [eval(each, names) for each in expressions] and x

    kinds = test_tracing.ON_REALS, test_tracing.ON_INTEGERS, test_tracing.ON_COMPLEX
    elems = [np.ones((2, 2), each) for each in ("f4", "i4", "c16")]
    scan(lambda x, y: list(map(call_all, kinds, x, y)), elems, 0, sequential=True)


@pytest.mark.parametrize("major", [12, 13])
def test_nvrtc_compiles_them(sources, major, monkeypatch):
    path = next(NVRTC_FOLDER.rglob(f"libnvrtc.so.{major}"), None)
    if path is None:
        pytest.skip("needs scripts/install nvrtc")
    compiler = nvrtc.Nvrtc(str(path))
    calls_of_every_kind()
    # Optimising takes most of the time and seldom fails, so each NVRTC does it for a few kernels.
    optimised = {12: (0, 1, 4), 13: (1, 5)}[major]
    own, quick = nvrtc._OPTIONS, (*nvrtc._OPTIONS, {12: "-G", 13: "--Ofast-compile=max"}[major])
    architectures = [75, 80, 90, 75, 90, 86, 90, 80, 90, 90]
    for index, (source, architecture) in enumerate(zip(sources, architectures, strict=True)):
        monkeypatch.setattr(nvrtc, "_OPTIONS", own if index in optimised else quick)
        # A GPU that NVRTC does not know gets PTX. CUDA 12 has no quick way to go further.
        is_known = index in optimised or (major == 13 and index < 9)
        compiled = compiler.compile(source, architecture + (0 if is_known else 2))
        description, _, code = compiled.partition(b"\n")
        assert any(map(int, description.split(b",")))
        assert code.startswith(b"\x7fELF") == is_known
        assert b"upsweep_scan" in code
    with pytest.raises(RuntimeError, match="compute capability 6.1 is too old"):
        compiler.compile(sources[0], 61)
