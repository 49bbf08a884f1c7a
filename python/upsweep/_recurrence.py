"""First-order linear recurrences."""

from ._checks import checked_recurrence
from ._cumulative import ArrayT
from ._libraries import library_of


def linear_recurrence(
    a: object, b: ArrayT, axis: int = -1, *, initial: object = None, reverse: bool = False
) -> ArrayT:
    """`h[t] = a[t] * h[t - 1] + b[t]` along an axis.

    `b` is an array of NumPy, PyTorch, CuPy or JAX, and `a` is a number or an array that broadcasts
    with it. The result has their common type, with integers widened as by `cumsum`. float16 and
    bfloat16 keep a float32 state.

    initial: the state before each line, as a number or an array that broadcasts to the result's
        shape without `axis`. Without it a line starts at its first `b`, whatever its first `a`.
    reverse: takes `h[t + 1]` in place of `h[t - 1]`.
    """
    library = library_of("b", b)
    b = library.readable("b", b)
    call, a, initial = checked_recurrence(library, a, b, axis, initial, reverse)
    states: ArrayT = library.recur(call, a, b, initial)
    return states
