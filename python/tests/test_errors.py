import numpy as np
import pytest

import upsweep
from places import place_named

LINE, MATRIX = np.ones(4, "f4"), np.ones((2, 3), "f4")
COMPLEX, FLAGS = np.ones(4, "c8"), np.ones(4, bool)

BAD_SCANS = [
    (TypeError, "x must be an array", {"x": [1, 2]}),
    (TypeError, "dtype is float32, which would drop", {"x": COMPLEX, "dtype": "float32"}),
    (ValueError, "x has no axis", {"x": np.array(1.0)}),
    (ValueError, "axis must be given", {"x": MATRIX}),
    (ValueError, "axis is 2, but x has 2", {"x": MATRIX, "axis": 2}),
    (ValueError, "axis is -2", {"axis": -2}),
    (ValueError, "axis is 1000000000000000000000000", {"axis": 10**24}),
    (TypeError, "axis must be an integer", {"axis": 0.0}),
    (TypeError, "axis must be an integer", {"axis": False}),
    (TypeError, "dtype is 'text'", {"dtype": "text"}),
    (TypeError, r"dtype is \[", {"dtype": [1]}),
    (ValueError, "exclusive and include_initial", {"exclusive": True, "include_initial": True}),
    (ValueError, "flags and keys cannot", {"flags": FLAGS, "keys": LINE}),
    (ValueError, r"keys has shape \(2, 3\), but", {"x": MATRIX, "axis": 0, "keys": MATRIX}),
    (ValueError, r"keys .* needs \(3,\) or \(2, 3\)", {"x": MATRIX, "axis": 1, "keys": LINE}),
    (ValueError, "include_initial does not go with keys", {"keys": LINE, "include_initial": True}),
    (ValueError, r"flags has shape \(3,\)", {"flags": FLAGS[:3]}),
    (ValueError, r"keys has shape \(4, 1\)", {"keys": LINE[:, None]}),
    (TypeError, "flags must hold integers", {"flags": LINE}),
    (TypeError, "keys must hold real numbers", {"keys": COMPLEX}),
    (TypeError, "offsets must hold integers", {"offsets": LINE}),
    (TypeError, "offsets must hold integers", {"offsets": FLAGS}),
    (TypeError, "offsets must be an array, not list", {"offsets": [0, 4]}),
    (ValueError, r"offsets has shape \(0,\)", {"offsets": np.zeros(0, int)}),
    (ValueError, r"offsets has shape \(\)", {"offsets": np.array(0)}),
]

BAD_RECURRENCES = [
    (TypeError, "b must be an array", {"b": 1.0}),
    (TypeError, "a must be an array", {"a": None}),
    (TypeError, "initial is complex", {"initial": 1j}),
    (TypeError, "dtype is float32, which cannot hold", {"a": 1j, "dtype": "float32"}),
    (TypeError, "dtype is int32, which cannot hold", {"dtype": "int32"}),
    (TypeError, "dtype is bool, which cannot hold", {"b": FLAGS, "dtype": "bool"}),
    (ValueError, r"flags has shape \(4,\)", {"flags": FLAGS}),
    (ValueError, r"initial has shape \(2,\)", {"offsets": np.arange(4), "initial": LINE[:2]}),
    (ValueError, r"a has shape \(4,\)", {"a": LINE}),
    (ValueError, "b has no axis", {"b": np.array(1.0)}),
    (ValueError, "axis is 2", {"axis": 2}),
    (ValueError, r"initial has shape \(3,\)", {"initial": LINE[:3]}),
    (ValueError, r"initial has shape \(2, 1\)", {"initial": MATRIX[:, :1]}),
    (TypeError, "initial must be an array", {"initial": "0"}),
    (TypeError, "initial is floating-point", {"b": FLAGS, "initial": 0.5}),
    (TypeError, "initial is floating-point", {"b": FLAGS, "initial": LINE[:1].reshape(())}),
    (ValueError, "initial is 9223372036854775808", {"b": FLAGS, "initial": 2**63}),
    (ValueError, r"initial is 1e\+300, which is out of range for float32", {"initial": 1e300}),
    (ValueError, "a is 1000", {"a": 10**400}),
]


def placed(place, arguments):
    def put(value):
        return place.put(value) if isinstance(value, np.ndarray) else value

    return {name: put(value) for name, value in arguments.items()}


@pytest.mark.parametrize(("error", "message", "arguments"), BAD_SCANS)
def test_bad_scan(place, error, message, arguments):
    with pytest.raises(error, match=f"^{message}"):
        upsweep.cumsum(**placed(place, {"x": LINE, **arguments}))


@pytest.mark.parametrize(("error", "message", "arguments"), BAD_RECURRENCES)
def test_bad_recurrence(place, error, message, arguments):
    with pytest.raises(error, match=f"^{message}"):
        upsweep.linear_recurrence(**placed(place, {"a": 1, "b": MATRIX, **arguments}))


def test_logcumsumexp_needs_a_float_result(place):
    with pytest.raises(TypeError, match="^dtype must be a floating-point"):
        upsweep.logcumsumexp(place.put(LINE), dtype="int32")


@pytest.mark.parametrize("name", ["cummax", "cummin", "logcumsumexp"])
def test_complex_numbers_have_no_order(place, name):
    with pytest.raises(TypeError, match="^x holds complex64, which only cumsum"):
        getattr(upsweep, name)(place.put(COMPLEX))


def test_bad_out(mutable_place):
    put, x = mutable_place.put, mutable_place.put(LINE)
    for error, message, out in [
        (TypeError, "out must be an array of", [0] * 4),
        (TypeError, "out holds float64, but", put(np.zeros(4))),
        (ValueError, r"out has shape \(5,\)", put(np.zeros(5, "f4"))),
        (ValueError, "out (has items that share|is read-only)", x[:1]),
    ]:
        if "share" in message:
            out = mutable_place.module.broadcast_to(out, (4,))
        with pytest.raises(error, match=f"^{message}"):
            upsweep.cumsum(x, out=out)
    assert mutable_place.get(x).tolist() == [1] * 4


def test_numpy_arrays_that_are_refused():
    with pytest.raises(ValueError, match="^out is read-only"):
        upsweep.cumsum(LINE, out=np.frombuffer(bytes(16), "f4"))
    with pytest.raises(ValueError, match="^out must not be misaligned"):
        upsweep.cumsum(LINE, out=np.zeros(4, ">f4"))
    with pytest.raises(TypeError, match="^x is a masked array"):
        upsweep.cumsum(np.ma.masked_array(LINE))
    for dtype in (object, "U1", "M8[s]", np.longdouble):
        with pytest.raises(TypeError, match="^x holds"):
            upsweep.cumsum(np.zeros(2, dtype))


def test_tensors_that_are_refused(torch_place):
    torch, x = torch_place.module, torch_place.put(LINE)
    with pytest.raises(ValueError, match="^flags is on meta"):
        upsweep.cumsum(x, flags=x.bool().to("meta"))
    with pytest.raises(TypeError, match="^x must be a dense tensor"):
        upsweep.cumsum(x.to_sparse())
    with pytest.raises(ValueError, match="^offsets is on meta"):
        upsweep.validate_offsets(x.long().to("meta"), 4)
    with pytest.raises(ValueError, match="^x has no memory .* misaligned"):
        upsweep.cumsum(torch.frombuffer(bytearray(17), dtype=torch.float32, offset=1))
    with pytest.raises(ValueError, match="^keys .* negative stride"):
        upsweep.cumsum(x.cpu(), keys=LINE[::-1])
    for first in (0, 1):
        freed = x.clone()[first:]
        freed.untyped_storage().resize_(0)
        with pytest.raises(ValueError, match="^x has no memory"):
            upsweep.cumsum(freed)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("torch-gpu", "torch-cpu"),
        ("torch-cpu", "torch-gpu"),
        ("torch-gpu", "numpy"),
        ("cupy-gpu", "numpy"),
        ("numpy", "cupy-gpu"),
        ("jax-gpu", "jax-cpu"),
    ],
)
def test_arrays_on_two_devices(first, second):
    here, there = place_named(first).put(LINE), place_named(second).put(LINE)
    with pytest.raises(ValueError, match="^keys "):
        upsweep.cumsum(here, keys=there)
    with pytest.raises(ValueError, match="^a "):
        upsweep.linear_recurrence(there, here)
    with pytest.raises((TypeError, ValueError), match="^out "):
        upsweep.cumsum(here, out=there)
