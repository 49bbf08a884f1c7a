"""A case of the sweep as tensors, with Upsweep's call on them and PyTorch's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

import torch

import upsweep
from sweep_cases import OWN_OPERATORS, Case

Shape = tuple[int, ...]


def compose(earlier: Any, later: Any) -> Any:
    return earlier[0] * later[0], later[0] * earlier[1] + later[1]


def _higher(earlier: Any, later: Any) -> Any:
    wins = later[0] > earlier[0]
    return torch.where(wins, later[0], earlier[0]), torch.where(wins, later[1], earlier[1])


def _last_known(earlier: Any, later: Any) -> Any:
    return (torch.where(later[0] == 0, earlier[0], later[0]),)


OPERATORS = dict(zip(OWN_OPERATORS, (compose, _higher, _last_known), strict=True))


def _random_items(kind: str, dtype: Any, device: str, shape: Shape) -> Any:
    """Sums of "whole" items and products of "units" are exact, however they are grouped."""
    if kind == "gates":
        return (1 - torch.rand(shape, device=device) / 8).to(dtype)
    if kind == "normal" and (dtype.is_floating_point or dtype.is_complex):
        return torch.randn(shape, dtype=dtype, device=device)
    draw = partial(torch.randint, size=shape, dtype=torch.int8, device=device)
    if dtype is torch.bool:
        return draw(0, 100 if kind == "units" else 2) > 0
    if kind == "units":
        return (1 - 2 * draw(0, 2)).to(dtype)
    most = 7 if kind == "whole" else 126
    return draw(-most if dtype.is_signed else 0, most + 1).to(dtype)


def _viewed(view: str, shape: Shape, make: Callable[[Shape], Any]) -> Any:
    """A tensor of this shape, as a view of the dense one that `make` gives."""
    match view:
        case "dense":
            return make(shape)
        case "misaligned":
            return make((prod(shape) + 1,))[1:].view(shape)
        case "transposed":
            return make((*shape[:-2], shape[-1], shape[-2])).transpose(-1, -2)
        case "first axes swapped":
            return make((shape[1], shape[0], *shape[2:])).transpose(0, 1)
        case "channels last":
            return make((shape[0], *shape[2:], shape[1])).movedim(-1, 1)
        case "last axis from 1":
            return make((*shape[:-1], shape[-1] + 1))[..., 1:]
        case "second axis from 1":
            return make((shape[0], shape[1] + 1, *shape[2:]))[:, 1:]
        case "half of last axis":
            return make((*shape[:-1], 2 * shape[-1])).chunk(2, -1)[1]
        case "cropped":
            return make((*shape[:-2], shape[-2] + 2, shape[-1] + 2))[..., 1:-1, 1:-1]
        case "last axis stepped":
            return make((*shape[:-1], 2 * shape[-1]))[..., ::2]
        case "first axis stepped":
            return make((2 * shape[0], *shape[1:]))[::2]
        case "first axis expanded":
            return make((1, *shape[1:])).expand(shape)
        case "last axis expanded":
            return make((*shape[:-1], 1)).expand(shape)
    raise ValueError(f"there is no view called {view}")


def _random_marks(case: Case, device: str) -> dict[str, Any]:
    length = case.shape[case.axis]
    if not case.marks:
        return {}
    if case.marks == "offsets of one item":
        return {"offsets": torch.arange(length + 1, dtype=torch.int32, device=device)}
    if "offsets" in case.marks:
        is_sparse = case.marks == "mostly empty offsets"
        count = max(length // (64 if is_sparse else case.mean_segment), 1)
        cuts = torch.randint(length, (count,), dtype=torch.int32, device=device).sort().values
        zeros = cuts.new_zeros(9 * count if is_sparse else 1)
        return {"offsets": torch.cat([zeros, cuts, cuts.new_full((1,), length)])}
    shape = case.shape[: case.axis + 1] if case.marks == "flags for each sequence" else (length,)
    flags = torch.rand(shape, device=device) < 1 / case.mean_segment
    return (
        {"keys": flags.cumsum(0, dtype=torch.int32)} if case.marks == "keys" else {"flags": flags}
    )


def _distinct_bytes(tensor: Any) -> int:
    sizes = (size for size, stride in zip(tensor.shape, tensor.stride(), strict=True) if stride)
    return int(prod(sizes) * tensor.element_size())


@dataclass
class Call:
    case: Case
    # A recurrence has `a` and `b`.
    inputs: list[Any]
    keywords: dict[str, Any]

    def run(self) -> list[Any]:
        function, axis = self.case.function, self.case.axis
        if function in OPERATORS:
            elems = tuple(self.inputs)
            return [*upsweep.associative_scan(OPERATORS[function], elems, axis, **self.keywords)]
        return [getattr(upsweep, function)(*self.inputs, axis, **self.keywords)]

    @property
    def has_peer(self) -> bool:
        return hasattr(torch, self.case.function) and not self.case.marks

    def peer(self, steps: int) -> Callable[[], Any]:
        """PyTorch's function on the first steps of each line.

        It is spared the flips and shifts that it would need for Upsweep's options.
        """
        function, axis = self.case.function, self.case.axis
        keywords = {}
        if function in ("cumsum", "cumprod"):
            keywords["dtype"] = getattr(torch, self.case.result)
        if self.case.out and function not in ("cummax", "cummin"):
            keywords["out"] = self.keywords["out"].narrow(axis, 0, steps)
        x = self.inputs[0].narrow(axis, 0, steps)
        return partial(getattr(torch, function), x, axis, **keywords)

    def moved_bytes(self, results: list[Any]) -> int:
        """A broadcast item counts once, and the gaps in a view do not count."""
        beside = [value for name, value in self.keywords.items() if name != "out"]
        tensors = filter(torch.is_tensor, (*self.inputs, *beside, *results))
        return sum(map(_distinct_bytes, tensors))


def call_for(case: Case, device: str) -> Call:
    shape, axis, dtype = case.shape, case.axis, getattr(torch, case.dtype)

    def items(kind: str, own: Shape = shape, view: str = case.view) -> Any:
        return _viewed(view, own, partial(_random_items, kind, dtype, device))

    along_axis = (shape[axis], *[1] * (len(shape) - axis - 1))
    keywords: dict[str, Any] = dict.fromkeys(case.options, True) | _random_marks(case, device)
    match case.function, case.gates:
        case "cumsum" | "forward fill", _:
            inputs = [items("whole")]
        case "cumprod", _:
            inputs = [items("units")]
        case "pairs", _:
            inputs = [items("units"), items("whole")]
        case "running argmax", _:
            steps = torch.arange(shape[axis], dtype=torch.int32, device=device)
            inputs = [items("normal"), steps.view(along_axis)]
        case _, "whole a":
            inputs = [items("gates"), items("normal")]
        case _, "a number":
            inputs = [0.9375, items("normal")]
        case _, "a for each line":
            inputs = [items("gates", (1, *shape[axis + 1 :]), "dense"), items("normal")]
        case _, "a for each step":
            inputs = [items("gates", along_axis, "dense"), items("normal")]
        case _:
            inputs = [items("normal")]
    if "initial" in keywords:
        keywords["initial"] = items("normal", shape[:axis] + shape[axis + 1 :], "dense")
    if case.cast:
        keywords["dtype"] = getattr(torch, case.cast)
    if case.out == "in place":
        keywords["out"] = inputs[-1]
    elif case.out:
        length = shape[axis] + ("include_initial" in keywords)
        empty = partial(torch.empty, dtype=getattr(torch, case.result), device=device)
        keywords["out"] = _viewed(case.out, (*shape[:axis], length, *shape[axis + 1 :]), empty)
    return Call(case, inputs, keywords)
