"""The custom operators behind upsweep.torch. Each gradient is the same operator run backwards."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import has_static_value

from ._calls import Array, Number, Recurrence, Scan
from ._checks import checked_recurrence, checked_scan
from ._libraries.torch import LIBRARY, refuse_tangent

_REGISTRY = torch.library.Library("upsweep", "FRAGMENT")
_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCUDA)


def _refuse_tangents(name: str) -> None:
    """Goes before an operator's autograd kernel, which would drop them.

    Only there is each of several nested transforms seen with its own tangents.
    """
    operator = getattr(torch.ops.upsweep, name).default
    names = [argument.name for argument in operator._schema.arguments]
    differentiate = torch.library.get_kernel(operator, "AutogradCPU")

    def kernel(keys: Any, *arguments: Any) -> Any:
        for name, argument in zip(names, arguments, strict=False):
            if isinstance(argument, Tensor):
                refuse_tangent(name, argument)
        return differentiate.call_boxed(keys, *arguments)

    for key in ("AutogradCPU", "AutogradCUDA"):
        _REGISTRY.impl(name, kernel, key, with_keyset=True)


def _checked_cumsum(
    x: Tensor,
    axis: int | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
    dtype: torch.dtype | None = None,
    offsets: Tensor | None = None,
    flags: Tensor | None = None,
    keys: Tensor | None = None,
    sequential: bool = False,
) -> tuple[Scan, Tensor, Tensor | None]:
    x = LIBRARY.readable("x", x)
    options = exclusive, reverse, include_initial, dtype, None, offsets, flags, keys
    call, marks = checked_scan(LIBRARY, "sum", x, axis, *options, sequential)
    return call, x, marks


def _run_cumsum(*arguments: Any) -> Tensor:
    with torch.no_grad():
        return LIBRARY.scan(*_checked_cumsum(*arguments), None)


def _trace_cumsum(*arguments: Any) -> Tensor:
    with torch.no_grad():
        call, x, _ = _checked_cumsum(*arguments)
        return LIBRARY.empty_result(call, x)


def _save_cumsum(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, axis, ctx.exclusive, ctx.reverse, ctx.include_initial, _, *marks, ctx.sequential = inputs
    ctx.axis, ctx.dtype = axis or 0, x.dtype
    ctx.save_for_backward(*marks)


def _cumsum_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    if ctx.include_initial:
        gradient = gradient.narrow(ctx.axis, 0 if ctx.reverse else 1, gradient.shape[ctx.axis] - 1)
    wider = torch.promote_types(gradient.dtype, ctx.dtype)
    options = ctx.axis, ctx.exclusive, not ctx.reverse, False, wider
    for_x = cumsum(gradient, *options, *ctx.saved_tensors, ctx.sequential)
    return (for_x if ctx.dtype.is_complex else for_x.real).to(ctx.dtype), *[None] * 9


def _autocast_cumsum(x: Tensor, *arguments: Any) -> Tensor:
    """Puts autocast's type among the arguments, since a compiled graph runs without autocast."""
    # The dispatcher leaves out the last arguments if they have their defaults.
    options = [*arguments, *(None, False, False, False, None)[len(arguments) :]]
    if options[4] is None and x.dtype in (torch.float16, torch.bfloat16) and LIBRARY.autocasts(x):
        options[4] = torch.float32
    with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
        return cumsum(x, *options)


cumsum = torch.library.custom_op(
    "upsweep::cumsum",
    _run_cumsum,
    mutates_args=(),
    schema="(Tensor x, int? axis=None, bool exclusive=False, bool reverse=False, "
    "bool include_initial=False, ScalarType? dtype=None, "
    "Tensor? offsets=None, Tensor? flags=None, Tensor? keys=None, bool sequential=False) -> Tensor",
)
cumsum.register_fake(_trace_cumsum)
cumsum.register_autograd(_cumsum_gradient, setup_context=_save_cumsum)
_REGISTRY.impl("cumsum", _autocast_cumsum, "AutocastCUDA")
_refuse_tangents("cumsum")


def _checked_recurrence(
    a: Tensor | None,
    b: Tensor,
    axis: int = -1,
    initial: Tensor | None = None,
    reverse: bool = False,
    factor: Number | None = None,
    start: Number | None = None,
    sequential: bool = False,
) -> tuple[Recurrence, Array | Number, Tensor, Array | Number | None]:
    b = LIBRARY.readable("b", b)
    a, initial = factor if a is None else a, start if initial is None else initial
    call, factors, states = checked_recurrence(LIBRARY, a, b, axis, initial, reverse, sequential)
    return call, factors, b, states


def _run_recurrence(*arguments: Any) -> Tensor:
    with torch.no_grad():
        return LIBRARY.recur(*_checked_recurrence(*arguments))


def _concrete(argument: Any) -> Any:
    if isinstance(argument, torch.SymFloat):
        if not has_static_value(argument):
            # The graph would be cached with one value in it, and then be reused for others.
            raise TypeError("a float that changes must go through upsweep.torch, or be a tensor")
        return float(argument)
    # Only the kind of a symbolic integer bears on the result.
    return 1 if isinstance(argument, torch.SymInt) else argument


def _trace_recurrence(*arguments: Any) -> Tensor:
    with torch.no_grad():
        call, a, b, _ = _checked_recurrence(*map(_concrete, arguments))
        return LIBRARY.empty_states(call, a, b)


def _save_recurrence(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, axis, initial, ctx.reverse, ctx.factor, ctx.start, ctx.sequential = inputs
    # Each input's gradient needs the range of that input's type, which may exceed the result's.
    wanted = [each.dtype for each in (a, b, initial) if each is not None and each.requires_grad]
    ctx.dtype = reduce(torch.promote_types, wanted, output.dtype)
    ctx.axis, ctx.b_shape = axis % output.ndim, b.shape
    ctx.save_for_backward(a, initial, output if a is not None and a.requires_grad else None)


def _recurrence_gradient(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    """With `g[t] = gradient[t] + a[t + 1] * g[t + 1]`, b gets `g` and a gets `g[t] * h[t - 1]`."""
    a, initial, h = ctx.saved_tensors
    axis, reverse = ctx.axis, ctx.reverse
    length = gradient.shape[axis]
    first = -1 if reverse else 0

    following = a
    if a is not None and a.ndim > 0:
        following = a[(None,) * (gradient.ndim - a.ndim)]
        if following.shape[axis] > 1:
            # What wraps round is first in the opposite direction, where it has no effect.
            following = following.roll(1 if reverse else -1, axis)
    options = axis, None, not reverse, ctx.factor, None, ctx.sequential
    g = linear_recurrence(following, gradient.to(ctx.dtype), *options)

    for_a = for_initial = None
    if h is not None:
        before = ctx.start if initial is None else initial
        for_a = _factor_gradient(g, h, before, axis, reverse).sum_to_size(a.shape)
    if initial is not None and initial.requires_grad:
        if length == 0:
            for_initial = torch.zeros_like(initial)
        else:
            scale = ctx.factor if a is None else a.expand_as(g).select(axis, first)
            for_initial = (scale * g.select(axis, first)).sum_to_size(initial.shape)
    for_b = g.sum_to_size(ctx.b_shape) if ctx.needs_input_grad[1] else None
    return for_a, for_b, None, for_initial, None, None, None, None


class _ProductOfNonzeros(torch.autograd.Function):  # type: ignore[misc]
    """`x * y`, but 0 where either is 0. States that the loss does not use may have overflowed."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor) -> Tensor:
        ctx.save_for_backward(x, y)
        return torch.where(torch.logical_and(x, y), x * y, 0)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        x, y = ctx.saved_tensors
        return _product_of_nonzeros(gradient, y), _product_of_nonzeros(gradient, x)


_product_of_nonzeros: Callable[[Tensor, Tensor], Tensor] = _ProductOfNonzeros.apply


def _factor_gradient(
    g: Tensor, h: Tensor, initial: Tensor | Number | None, axis: int, reverse: bool
) -> Tensor:
    if g.shape[axis] == 0:
        return g
    steps = g.shape[axis] - 1
    following = g.narrow(axis, 0 if reverse else 1, steps)
    states = h.narrow(axis, 1 if reverse else 0, steps)
    later = _product_of_nonzeros(following, states)
    edge = g.select(axis, -1 if reverse else 0)
    edge = torch.zeros_like(edge) if initial is None else (edge * initial).to(g.dtype)
    parts = [edge.unsqueeze(axis), later]
    return torch.cat(parts[::-1] if reverse else parts, axis)


# The numbers `factor` and `start` stand for `a` and `initial` where those are None.
linear_recurrence = torch.library.custom_op(
    "upsweep::linear_recurrence",
    _run_recurrence,
    mutates_args=(),
    schema="(Tensor? a, Tensor b, int axis=-1, Tensor? initial=None, bool reverse=False, "
    "Scalar? factor=None, Scalar? start=None, bool sequential=False) -> Tensor",
)
linear_recurrence.register_fake(_trace_recurrence)
linear_recurrence.register_autograd(_recurrence_gradient, setup_context=_save_recurrence)
_refuse_tangents("linear_recurrence")
