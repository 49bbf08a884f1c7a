"""A call as a node of PyTorch's autograd graph."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from .._calls import Associative, AssociativeGradient, Call, Gradient, Recurrence, Scalar, Scan
from .._derivatives import associative, cumulative, recurrences
from .._derivatives.lines import Wanted

if TYPE_CHECKING:
    from .._libraries.torch import Torch

Compute = Callable[[Call, Sequence[Any]], list[Tensor]]


def is_in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def needs_node(tensors: Sequence[Tensor]) -> bool:
    if torch.is_grad_enabled() and any(each.requires_grad for each in tensors):
        return True
    return is_in_forward_mode() and any(
        forward_ad.unpack_dual(each).tangent is not None for each in tensors
    )


def _kept(call: Call, operands: Sequence[Any], results: Sequence[Tensor]) -> list[Any]:
    """The operands and then the results, with None for those that no gradient needs."""
    kept = [*operands, *results]
    if isinstance(call, Scan) and call.operation == "sum":
        kept[0] = kept[2] = None
    elif isinstance(call, Recurrence):
        has_h = getattr(operands[1], "requires_grad", False)
        kept = [None, *operands[1:], results[0] if has_h else None]
    elif isinstance(call, Gradient | AssociativeGradient):
        kept = list(operands)
    return kept


def _gradients_of_gradients(
    library: "Torch", call: Gradient, operands: list[Any], arriving: Any, wanted: Sequence[Any]
) -> list[Tensor | None]:
    places = [index for index, each in enumerate(wanted) if each]

    def unfused(*chosen: Tensor) -> list[Tensor]:
        given = dict(zip(places, chosen, strict=True))
        return recurrences.unfused(library, call, [given.get(*x) for x in enumerate(operands)])

    results, pull = torch.func.vjp(unfused, *(operands[each] for each in places))
    pairs = zip(results, arriving, strict=True)
    found = iter(pull([torch.zeros_like(x) if given is None else given for x, given in pairs]))
    return [each and next(found) for each in wanted]


def _refuse_second_order() -> NoReturn:
    raise NotImplementedError("in PyTorch, the gradient of associative_scan has no derivatives")


def _gradients(
    library: Any, ctx: Any, kept: list[Any], arriving: Sequence[Any]
) -> Sequence[Tensor | None]:
    call = ctx.call
    wanted = [each and Wanted(library.type_named(each[0]), tuple(each[1])) for each in ctx.wanted]
    if isinstance(call, Scan):
        x, marks, y = kept
        return [cumulative.gradient(library, call, (x, y, marks), arriving[0], wanted[0])]
    if isinstance(call, Recurrence):
        (_, a, initial, marks, h), (dh, dfinal, *_) = kept, (*arriving, None)
        if dh is None:
            dh = library.full(tuple(ctx.shape), Scalar(call.result, 0), dfinal)
        backward = recurrences.backward_of(library, call)
        return recurrences.gradients(
            library, backward, (h, a, initial, marks), (dh, dfinal), wanted
        )
    if isinstance(call, Gradient):
        return _gradients_of_gradients(library, call, kept, arriving, wanted)
    if isinstance(call, AssociativeGradient):
        _refuse_second_order()
    operands, results = kept[: len(wanted) + 1], kept[len(wanted) + 1 :]
    found = associative.gradients(library, call, operands, results, arriving, wanted)
    # A tensor in `fn` may be on the CPU beside a GPU's.
    return [x if x is None else x.to(y.device) for x, y in zip(found, operands, strict=False)]


def _tangents(ctx: Any, primals: list[Any], changes: Sequence[Any]) -> Sequence[Tensor | None]:
    library, call = ctx.library, ctx.call
    operands, results = primals[: len(changes)], primals[len(changes) :]
    if isinstance(call, Scan):
        if call.result.is_integral:
            return [None]
        x, marks = operands
        return [cumulative.tangent(library, call, (x, results[0], marks), changes[0])]
    if isinstance(call, Recurrence):
        backward, types = recurrences.backward_of(library, call), [x for x, _ in call.results()]
        return recurrences.tangents(
            library, backward, types, (results[0], *operands[1:]), changes[:3]
        )
    if isinstance(call, Associative):
        return associative.tangents(library, call, operands, changes)
    # In forward mode a `Gradient` is unfused from the start.
    _refuse_second_order()


class _Noting:
    """The library, with a list of the calls that it has run, their operands and their results."""

    def __init__(self, library: "Torch") -> None:
        self._library = library
        self.runs: list[tuple[Call, Sequence[Any], list[Tensor]]] = []

    def run(self, call: Call, operands: Sequence[Any]) -> list[Tensor]:
        self.runs.append((call, operands, self._library.run(call, operands)))
        return self.runs[-1][2]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._library, name)


def _tensors(values: Sequence[Any]) -> list[Tensor | None]:
    return [each if isinstance(each, Tensor) else None for each in values]


def _with_numbers(ctx: Any) -> list[Any]:
    return [ctx.numbers.get(*each) for each in enumerate(ctx.saved_tensors)]


# Its base does not hand itself over to torch.func, whose levels the dispatcher goes through.
class Upsweep(torch.autograd.function._SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any, library: "Torch", compute: Compute, call: Call, *operands: Any
    ) -> tuple[Tensor, ...]:
        results = compute(call, operands)
        ctx.library, ctx.call, ctx.shape = library, call, results[0].shape
        needs = zip(operands[:-1], ctx.needs_input_grad[3:], strict=False)
        ctx.wanted = tuple([(x.dtype, x.shape) if is_needed else None for x, is_needed in needs])
        ctx.numbers = {at: each for at, each in enumerate(operands) if isinstance(each, Scalar)}
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*_tensors(_kept(call, operands, results)))
        if is_in_forward_mode():
            ctx.save_for_forward(*_tensors([*operands, *results]))
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *arriving: Tensor | None) -> tuple[Tensor | None, ...]:
        if all(each is None for each in arriving):
            return (None,) * len(ctx.needs_input_grad)
        repeats, kept = ctx.library.repeats, _with_numbers(ctx)
        arguments, values = (ctx.call, ctx.wanted), (*kept, *arriving)
        if (found := repeats.repeat(arguments, values)) is None:
            found = _gradients(noting := _Noting(ctx.library), ctx, kept, arriving)
            if len(noting.runs) == 1:
                repeats.remember(arguments, values, *noting.runs[0], found)
        return None, None, None, *found, None

    @staticmethod
    def jvp(ctx: Any, *changes: Tensor | None) -> tuple[Tensor | None, ...]:
        # PyTorch turns forward mode off here, which would drop the tangents of outer levels.
        with forward_ad._set_fwd_grad_enabled(True):
            primals = [
                forward_ad.unpack_dual(each).primal if isinstance(each, Tensor) else each
                for each in _with_numbers(ctx)
            ]
            return tuple(_tangents(ctx, primals, changes[3:]))
