"""`upsweep::run`, the one operator through which PyTorch's transforms and tracers see any call.

Its text describes the call, with the numbers among its operands and the places of the tensors.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.fx.experimental.symbolic_shapes import guard_scalar, has_static_value

from .._calls import Call, Scalar
from .._derivatives.batching import can_batch, run_batch
from .._descriptions import from_text, to_text
from .._libraries.torch import DTYPES, LIBRARY
from .autograd import Upsweep, needs_node

REGISTRY = torch.library.Library("upsweep", "FRAGMENT")
REGISTRY.define(
    "run(str call, Tensor[] arrays) -> Tensor[]",
    tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides),
)
_RUN = torch.ops.upsweep.run.default


def _settled(operand: Any, beside: Tensor) -> Any:
    """A number that torch.compile keeps as a variable becomes a tensor, or it would go stale."""
    if not isinstance(operand, Scalar) or not isinstance(
        operand.value, torch.SymFloat | torch.SymInt
    ):
        return operand
    if has_static_value(operand.value):
        return operand._replace(value=guard_scalar(operand.value))
    # The number stays a variable in a product, and would not in `full`.
    return beside.new_ones((), dtype=DTYPES[operand.item]) * operand.value


def _arguments(call: Call, operands: Sequence[Any]) -> tuple[str, list[Tensor]]:
    beside = next(each for each in operands if isinstance(each, Tensor))
    operands = [_settled(each, beside) for each in operands]
    places = ("tensor" if isinstance(each, Tensor) else each for each in operands)
    return to_text(call, *places), [each for each in operands if isinstance(each, Tensor)]


def _parsed(text: str, tensors: Sequence[Any], otherwise: Any = ...) -> tuple[Call, list[Any]]:
    """`otherwise` takes the place of the operands that are not tensors."""
    (call, *places), each = from_text(text), iter(tensors)
    return call, [
        next(each) if x == "tensor" else x if otherwise is ... else otherwise for x in places
    ]


def dispatch(call: Call, operands: Sequence[Any]) -> list[Tensor]:
    return list(_RUN(*_arguments(call, operands)))


def _compute(text: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    with torch.no_grad():
        return LIBRARY.compute(*_parsed(text, tensors))


def _trace(text: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    return LIBRARY.empty_results(*_parsed(text, tensors))


def _differentiate(keys: Any, text: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    """Runs once for each level of torch.func, as the autograd kernel of a built-in one does."""
    records, pushes = torch.is_grad_enabled(), forward_ad._is_fwd_grad_enabled()

    def below(call: Call, operands: Sequence[Any]) -> list[Tensor]:
        # A node turns both modes off, but the outer levels still need them.
        with (
            torch.set_grad_enabled(records),
            forward_ad._set_fwd_grad_enabled(pushes),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            arrays = [each for each in operands if isinstance(each, Tensor)]
            return list(_RUN.redispatch(keys & torch._C._after_autograd_keyset, text, arrays))

    call, operands = _parsed(text, tensors)
    if not needs_node(tensors):
        return below(call, operands)
    with enable_single_level_autograd_function():
        return list(Upsweep.apply(LIBRARY, below, call, *operands))


def _run_batch(text: str, tensors: Sequence[Tensor], axes: Sequence[int | None]) -> list[Tensor]:
    moved = [
        x if axis is None else x.movedim(axis, 0) for x, axis in zip(tensors, axes, strict=True)
    ]
    call, operands = _parsed(text, moved)
    is_batched = _parsed(text, [axis is not None for axis in axes], False)[1]
    if can_batch(call, operands, is_batched):
        return run_batch(LIBRARY, call, operands, is_batched)
    pairs = list(zip(operands, is_batched, strict=True))
    count = next(each.shape[0] for each, flag in pairs if flag)
    if count == 0:
        # One call shows the results' shapes.
        dummies = [x.new_zeros(x.shape[1:]) if flag else x for x, flag in pairs]
        return [each[None][:0] for each in LIBRARY.run(call, dummies)]
    each_one = (
        LIBRARY.run(call, [x[at] if flag else x for x, flag in pairs]) for at in range(count)
    )
    return [torch.stack(each) for each in zip(*each_one, strict=True)]


def _vmap(info: Any, axes: Any, text: str, tensors: Sequence[Tensor]) -> tuple[Any, Any]:
    results = _run_batch(text, tensors, axes[1])
    return results, [0] * len(results)


def _innermost_level(tensor: Tensor) -> int:
    """The older vmap's own count of levels does not reach the thread of a GPU's backward pass."""
    level = 0
    while torch._C._functorch.is_legacy_batchedtensor(tensor):
        level += 1
        tensor = torch._remove_batch_dim(tensor, level, 1, 0)
    return level


def _vmap_of_autograd(text: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    """`is_grads_batched` and vectorised Jacobians use an older vmap, which has its own key."""
    level = max(map(_innermost_level, tensors))
    axes = [0 if _innermost_level(each) == level else None for each in tensors]
    plain = [
        each if axis is None else torch._remove_batch_dim(each, level, 1, 0)
        for each, axis in zip(tensors, axes, strict=True)
    ]
    return [torch._add_batch_dim(each, 0, level) for each in _run_batch(text, plain, axes)]


REGISTRY.impl("run", _compute, "CompositeExplicitAutograd")
REGISTRY.impl("run", _differentiate, "Autograd", with_keyset=True)
REGISTRY.impl("run", _vmap_of_autograd, "Batched")
torch.library.register_fake(_RUN, _trace, lib=REGISTRY)
torch.library.register_vmap(_RUN, _vmap, lib=REGISTRY)
