"""The tuples, lists and dicts that hold the arrays of `elems`."""

from collections.abc import Callable, Iterator
from typing import Any


def _branches(tree: Any) -> dict[Any, Any] | None:
    if isinstance(tree, dict):
        return tree
    return dict(enumerate(tree)) if isinstance(tree, tuple | list) else None


def _described(tree: Any) -> str:
    if isinstance(tree, dict):
        return f"a dict with the keys {list(tree)}"
    return "one value" if _branches(tree) is None else f"a sequence of {len(tree)}"


def leaves_like(template: Any, tree: Any, name: str, what: str) -> list[tuple[str, Any]]:
    """The leaves of `tree` in the order of the template's, with names that begin with `name`.

    `what` begins the error where the two differ. Tuples and lists pass for each other.
    """
    wanted, given = _branches(template), _branches(tree)
    if wanted is None and given is None:
        return [(name, tree)]
    is_same_kind = isinstance(template, dict) == isinstance(tree, dict)
    if wanted is None or given is None or not is_same_kind or wanted.keys() != given.keys():
        raise TypeError(
            f"{what} {_described(tree)} for {name}, which is {_described(template)}, so give it "
            "the structure of elems"
        )
    return [
        leaf
        for key, branch in wanted.items()
        for leaf in leaves_like(branch, given[key], f"{name}[{key!r}]", what)
    ]


def rebuilt(template: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(template, dict):
        return {key: rebuilt(branch, leaves) for key, branch in template.items()}
    if not isinstance(template, tuple | list):
        return next(leaves)
    branches = [rebuilt(branch, leaves) for branch in template]
    if hasattr(template, "_fields"):
        return type(template)(*branches)
    if hasattr(template, "n_fields"):
        # PyTorch's functions return these.
        return type(template)(branches)
    return tuple(branches) if isinstance(template, tuple) else branches


def on_leaves(fn: Callable[[Any, Any], Any], elems: Any) -> Callable[..., list[Any]]:
    """`fn` as a function of `*earlier, *later`, which returns the leaves of its result."""

    def function(*leaves: Any) -> list[Any]:
        each = iter(leaves)
        returned = fn(rebuilt(elems, each), rebuilt(elems, each))
        named = leaves_like(elems, returned, "elems", "fn returns")
        for name, leaf in named:
            if leaf is None:
                raise TypeError(f"fn returns None for {name}, so return a value for each array")
        return [leaf for _, leaf in named]

    return function
