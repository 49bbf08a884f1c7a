"""First-order linear recurrences."""

import sys
from typing import Any, cast

from ._checks import checked_recurrence
from ._cumulative import ArrayT
from ._libraries import hand_back, library_of


def _compiles_with_float(a: object, b: object, initial: object) -> bool:
    """Whether torch.compile is tracing a call of tensors and numbers, with a float among them."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.compiler.is_dynamo_compiling():
        return False
    numbers = [each for each in (a, initial) if not isinstance(each, torch.Tensor)]
    return (
        isinstance(b, torch.Tensor)
        and any(isinstance(each, float) for each in numbers)
        and all(each is None or isinstance(each, (int, float)) for each in numbers)
    )


def linear_recurrence(
    a: object,
    b: ArrayT,
    axis: int = -1,
    *,
    initial: object = None,
    reverse: bool = False,
    sequential: bool = False,
) -> ArrayT:
    """`h[t] = a[t] * h[t - 1] + b[t]` along an axis.

    `b` is an array of NumPy, PyTorch, CuPy or JAX, and `a` is a number or an array that broadcasts
    with it. The result has the type that their library gives to `a * b`, with integers widened as
    by `cumsum`. float16 and bfloat16 keep a float32 state.

    initial: the state before each line, as a number or an array that broadcasts to the result's
        shape without `axis`. Without it a line starts at its first `b`, whatever its first `a`.
    reverse: takes `h[t + 1]` in place of `h[t - 1]`.
    sequential: takes the steps strictly in order, and rounds each product and then each sum. The
        result is then a plain loop's, bit for bit. Speed comes from the number of lines.
    """
    if _compiles_with_float(a, b, initial):
        # PyTorch may hand a stale float across a graph break, and the operator needs none.
        from .torch import linear_recurrence as in_graph

        options = {"initial": initial, "reverse": reverse, "sequential": sequential}
        return cast(ArrayT, cast(Any, in_graph)(a, b, axis, **options))
    library = library_of("b", b)
    b = library.readable("b", b)
    call, factors, first_states = checked_recurrence(
        library, a, b, axis, initial, reverse, sequential
    )
    states: ArrayT = library.recur(call, factors, b, first_states)
    hand_back(library, a, factors)
    hand_back(library, initial, first_states)
    return states
