"""Managed memory, which NumPy can view while a GPU is still working on it."""

import ctypes

import numpy as np
import pytest

import upsweep
from places import BFLOAT16, FLOATS, place_named
from test_streams import SECOND, CuPyStreams

N = 1000
DLPACK_MANAGED = 13


class ClaimsToBeManaged:
    """Exports a host array under the DLPack device type of managed memory."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return DLPACK_MANAGED, 0

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(max_version=(1, 0))
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address_of = signature(("PyCapsule_GetPointer", ctypes.pythonapi))
        # The device follows the version, the context, the deleter, the flags and the data.
        device = address_of(capsule, b"dltensor_versioned") + 5 * 8
        ctypes.c_int32.from_address(device).value = DLPACK_MANAGED
        return capsule


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_numpy_view_is_scanned_by_the_cpu_whatever_its_label(dtype):
    def labelled(items):
        bits = items.view("u2") if items.dtype == BFLOAT16 else items
        view = np.from_dlpack(ClaimsToBeManaged(bits)).view(items.dtype)
        assert view.__dlpack_device__()[0] == DLPACK_MANAGED
        return view

    x, out = labelled(np.ones(8, dtype))[::2], labelled(np.zeros(4, dtype))
    assert upsweep.cumsum(x, out=out) is out
    assert out.tolist() == [1, 2, 3, 4]
    with pytest.raises(ValueError, match=r"offsets\[1\] is 1"):
        upsweep.cumsum(x, offsets=ClaimsToBeManaged(np.array([3, 1])))


@pytest.fixture
def cupy():
    return place_named("cupy-gpu").module


def managed_zeros(cupy):
    array = cupy.ndarray(N, "i8", cupy.cuda.malloc_managed(8 * N))
    array.fill(0)
    cupy.cuda.Device().synchronize()
    return array


# Each is given an array that will soon hold ones, and gives 1, 2, ..., N.
CALLS = {
    "x": lambda ones: upsweep.cumsum(ones),
    "in place": lambda ones: upsweep.cumsum(ones, out=ones),
    "out": lambda ones: upsweep.cumsum(np.ones(N, "i8"), out=ones),
    "b": lambda ones: upsweep.linear_recurrence(1, ones),
    "flags": lambda ones: upsweep.cumsum(np.arange(1, N + 1), flags=ones),
    "offsets": lambda ones: upsweep.cumsum(np.array([1, 2] + [1] * (N - 2)), offsets=ones),
    "a": lambda ones: upsweep.linear_recurrence(ones, np.ones(N, "i8")),
    "initial": lambda ones: upsweep.linear_recurrence(
        1, np.arange(N)[:, None], initial=ones
    ).ravel(),
}
BESIDE = ["flags", "offsets", "a", "initial"]


@pytest.mark.parametrize("is_side", [False, True])
@pytest.mark.parametrize(
    ("name", "owner"), [*((name, "numpy") for name in CALLS), *((name, "cupy") for name in BESIDE)]
)
def test_a_numpy_call_follows_the_gpu_and_is_done_on_return(cupy, name, owner, is_side):
    streams, array = CuPyStreams(cupy), managed_zeros(cupy)
    given = np.from_dlpack(array) if owner == "numpy" else array
    with streams.side() if is_side else cupy.cuda.Stream.null:
        streams.stall(SECOND // 10)
        array.fill(1)
        result = CALLS[name](given)
        on_return = result.tolist()
    cupy.cuda.Device().synchronize()
    assert on_return == result.tolist() == list(range(1, N + 1))


def test_a_cupy_call_on_managed_memory_follows_its_stream(cupy):
    streams, x, out = CuPyStreams(cupy), managed_zeros(cupy), managed_zeros(cupy)
    with streams.side():
        streams.stall(SECOND // 10)
        x.fill(1)
        assert upsweep.cumsum(x, out=out).tolist() == list(range(1, N + 1))


def test_a_numpy_view_does_not_go_with_an_x_on_a_gpu(cupy):
    x, view = cupy.ones(N, "i8"), np.from_dlpack(managed_zeros(cupy))
    with pytest.raises(TypeError, match="^out must be an array of CuPy"):
        upsweep.cumsum(x, out=view)
    with pytest.raises(ValueError, match="^flags cannot be shared with x"):
        upsweep.cumsum(x, flags=view)


def test_pytorch_is_not_given_managed_memory_without_an_order(torch_place):
    with pytest.raises(ValueError, match="^flags cannot be shared with x"):
        upsweep.cumsum(torch_place.put([1, 1]), flags=ClaimsToBeManaged(np.zeros(2, bool)))
