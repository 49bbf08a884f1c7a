"""The public functions while torch.compile reads the caller's code.

Dynamo cannot follow their checks. So each goes into its graph as one step, and PyTorch then traces
that by running it, down to `upsweep::run`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.utils import get_current_node

import upsweep

from .._associative import scan_structure
from .._libraries.torch import LIBRARY
from .._tracing.graph import Recorder
from .._tracing.items import Trace
from .._tracing.structure import leaves_like, on_leaves, rebuilt


def _suits_graph(*values: Any) -> bool:
    plain = Tensor, bool, int, float, complex, str, torch.dtype
    return all(each is None or isinstance(each, plain) for each in values)


def _call(name: str, *arguments: Any, **options: Any) -> Any:
    return getattr(upsweep, name)(*arguments, **options)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def scan(name: str, *arguments: Any, **options: Any) -> Any:
    return _call(name, *arguments, **options)


def call_in_graph(name: str, leader: Any, *arguments: Any, **options: Any) -> Any:
    if isinstance(leader, Tensor) and _suits_graph(*arguments, *options.values()):
        return scan(name, *arguments, **options)
    return torch.compiler.disable(_call)(name, *arguments, **options)


# Dynamo follows `fn` itself, and so sees whatever that captures. Its steps go into the graph
# between the next two. When the graph runs they are given `Item`s, and are recorded as in any other
# call. Dynamo's own first run of each step only finds types and shapes, and is given tensors.


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def stand_ins(elements: Sequence[Tensor]) -> tuple[Any, ...]:
    if get_current_node() is not None:
        # Or Dynamo would inline an autograd.Function, and drop its backward pass.
        needs_grad = torch.is_grad_enabled() and any(each.requires_grad for each in elements)
        each_one = (each.new_empty((1,)) for each in [*elements, *elements])
        return tuple(x.requires_grad_(needs_grad and x.is_floating_point()) for x in each_one)
    recorder = Recorder([LIBRARY.type_of("elems", each) for each in elements])
    return tuple(Trace(LIBRARY, elements[0], recorder).stand_ins())


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def scan_recorded(first: Any, returned: Sequence[Any], elements: Any, *arguments: Any) -> Any:
    """`first` is one of the stand-ins, and `returned` is what `fn` made of them."""
    if isinstance(first, Tensor):
        return scan_structure(lambda earlier, later: later, elements, *arguments)
    return scan_structure(lambda *_: returned, elements, *arguments, recorder=first.trace.recorder)


def scan_structure_in_graph(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    axis: object,
    initial: Any,
    candidates: tuple[object, object, object],
    exclusive: bool,
    reverse: bool,
    sequential: bool,
) -> Any:
    options = candidates, exclusive, reverse, sequential
    elements = tuple(leaf for _, leaf in leaves_like(elems, elems, "elems", ""))
    starts = None
    if initial is not None:
        starts = tuple(leaf for _, leaf in leaves_like(elems, initial, "initial", "there is"))
    are_tensors = len(elements) > 0 and all(isinstance(each, Tensor) for each in elements)
    if not are_tensors or not _suits_graph(axis, *candidates, *(starts or ())):
        return torch.compiler.disable(scan_structure)(fn, elems, axis, initial, *options)
    items = stand_ins(elements)
    returned = on_leaves(fn, elems)(*items)
    return rebuilt(elems, iter(scan_recorded(items[0], returned, elements, axis, starts, *options)))
