"""What a call of the sweep should give, from PyTorch's elementwise operations in 64 bits.

PyTorch's own scans lack most of the options, and take seconds on some of the shapes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from sweep_calls import OPERATORS, Call, compose

Parts = Sequence[Any]
Combine = Callable[[Parts, Parts], Parts]

_BUILT_IN = {
    "cumsum": torch.add,
    "cumprod": torch.mul,
    "cummax": torch.maximum,
    "cummin": torch.minimum,
    "logcumsumexp": torch.logaddexp,
}
# For the functions that round. The sweep's items make the others exact.
_TOLERANCES = {"float16": 2e-3, "bfloat16": 2e-2, "float32": 2e-4, "complex64": 2e-4}


def _scan(combine: Combine, parts: Parts) -> Parts:
    """Along the last axis. The odd results are the scan of pairs, and each even one follows."""
    length = parts[0].shape[-1]
    if length == 1:
        return parts
    pairs = combine([x[..., :-1:2] for x in parts], [x[..., 1::2] for x in parts])
    odd = _scan(combine, pairs)
    even = combine([x[..., : (length - 1) // 2] for x in odd], [x[..., 2::2] for x in parts])
    results = [x.clone() for x in parts]
    for result, at_odd, at_even in zip(results, odd, even, strict=True):
        result[..., 1::2], result[..., 2::2] = at_odd, at_even
    return results


def _within_segments(combine: Combine) -> Combine:
    """The last part says whether a segment starts."""

    def combined(earlier: Parts, later: Parts) -> Parts:
        pairs = zip(later[:-1], combine(earlier[:-1], later[:-1]), strict=True)
        kept = [torch.where(later[-1], alone, joined) for alone, joined in pairs]
        return [*kept, earlier[-1] | later[-1]]

    return combined


def _heads(call: Call) -> Any:
    """Where lines and segments start, in the order of the scan, which runs along the last axis."""
    shape, axis, given = call.case.shape, call.case.axis, call.keywords
    heads = torch.zeros(shape[axis], dtype=torch.bool, device=call.inputs[-1].device)
    if "offsets" in given:
        heads[given["offsets"][given["offsets"] < shape[axis]].long()] = True
    elif "keys" in given:
        heads[1:] = given["keys"][1:] != given["keys"][:-1]
    elif "flags" in given:
        flags = given["flags"]
        heads = flags.view(*flags.shape[:-1], *[1] * (len(shape) - axis - 1), -1).clone()
    if "reverse" in given:
        heads = heads.flip(-1).roll(1, -1)
    heads[..., 0] = True
    return heads


def _identity(function: str, dtype: Any) -> Any:
    if function in ("cumsum", "cumprod"):
        return int(function == "cumprod")
    if dtype is torch.bool:
        return int(function == "cummin")
    if dtype.is_floating_point:
        return torch.inf if function == "cummin" else -torch.inf
    return torch.iinfo(dtype).max if function == "cummin" else torch.iinfo(dtype).min


def _widened(x: Any) -> Any:
    wide = torch.float64 if x.is_floating_point() else torch.int64
    return x.to(torch.complex128 if x.is_complex() else wide, copy=True)


def expected_results(call: Call) -> list[Any]:
    case, given, last = call.case, call.keywords, call.inputs[-1]
    dtype, heads = getattr(torch, case.result), _heads(call)
    inputs = [torch.as_tensor(x, device=last.device).expand(case.shape) for x in call.inputs]
    types = [x.dtype for x in inputs] if case.function in OPERATORS else [dtype]
    parts: Parts = [_widened(x).movedim(case.axis, -1) for x in inputs]
    if "reverse" in given:
        parts = [x.flip(-1) for x in parts]
    if "initial" in given:
        parts[1][..., 0] += parts[0][..., 0] * given["initial"]

    def built_in(earlier: Parts, later: Parts) -> Parts:
        return [_BUILT_IN[case.function](earlier[0], later[0])]

    combine = built_in if case.function in _BUILT_IN else OPERATORS.get(case.function, compose)
    if case.marks:
        parts = _scan(_within_segments(combine), [*parts, heads])[:-1]
    else:
        parts = _scan(combine, parts)
    if "exclusive" in given:
        parts = [parts[0].roll(1, -1).masked_fill(heads, _identity(case.function, dtype))]
    if "include_initial" in given:
        first = torch.full_like(parts[0][..., :1], _identity(case.function, dtype))
        parts = [torch.cat([first, parts[0]], -1)]
    if "reverse" in given:
        parts = [x.flip(-1) for x in parts]
    pairs = zip(parts[-len(types) :], types, strict=True)
    return [x.movedim(-1, case.axis).to(own) for x, own in pairs]


def difference(call: Call, found: Parts, expected: Parts) -> str:
    """It is empty if they agree."""
    rounds = call.case.function in ("logcumsumexp", "linear_recurrence")
    tolerance = _TOLERANCES.get(call.case.result, 1e-9)
    # A count of bools may pass the whole numbers that float32 holds.
    if (call.case.dtype, call.case.result) == ("bool", "float32"):
        rounds, tolerance = True, 1e-6
    for ours, right in zip(found, expected, strict=True):
        if (ours.shape, ours.dtype) != (right.shape, right.dtype):
            return f"the result is {ours.dtype} {ours.shape}, not {right.dtype} {right.shape}"
        agrees = torch.isclose(ours, right, tolerance, tolerance) if rounds else ours == right
        if not agrees.all():
            first = tuple(map(int, torch.unravel_index(agrees.byte().argmin().cpu(), ours.shape)))
            wrong = agrees.numel() - int(agrees.count_nonzero())
            return f"{wrong} items differ. At {first} it has {ours[first]}, not {right[first]}"
    return ""
