"""A traced operator as C++. Every name in it is a number's or one of this file's."""

from collections.abc import Sequence

from .._tracing.graph import LEAVES, Graph, Node
from .._types import ItemType, state_type
from .writer import type_name

_OF_MATH_H = {
    name: f"::{name.replace('arc', 'a')}"
    for name in (
        "sqrt cbrt exp2 expm1 log2 log10 log1p sin cos tan arcsin arccos arctan arctan2 sinh cosh "
        "tanh arcsinh arccosh arctanh erf erfc hypot copysign floor ceil trunc rint round"
    ).split()
}
# The rest are in elementwise.hpp.
_FORMS = {
    "earlier": "earlier.member{}",
    "later": "later.member{}",
    "captured": "captured{}",
    "constant": "cast<{result}>({})",
    "detach": "{}",
    "custom": "{}",
    "cast": "cast<{result}>({})",
    "narrow": "cast<{result}>(cast<{own}>({}))",
    "clamp": "elementwise::clamp_to<{result}>({})",
    "bitcast": "cast<{result}>(copy_bytes<{own}>(cast<{source}>({})))",
    "where": "{} ? {} : {}",
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "bitwise_and": "bit_and{{}}({}, {})",
    "bitwise_or": "bit_or{{}}({}, {})",
    "bitwise_xor": "bit_xor{{}}({}, {})",
    "maximum": "maximum{{}}({}, {})",
    "minimum": "minimum{{}}({}, {})",
    "logaddexp": "log_add_exp{{}}({}, {})",
    "real": "{}.re",
    "imag": "{}.im",
    "complex": "{result}{{{}, {}}}",
}


def _expression(graph: Graph, node: Node) -> str:
    is_leaf = node.operation in LEAVES
    operands = [str(each) if is_leaf else f"value{each}" for each in node.operands]
    if form := _FORMS.get(node.operation):
        source = node if is_leaf else graph.nodes[node.operands[0]]
        result, own, source_name = map(type_name, (state_type(node.item), node.item, source.item))
        return form.format(*operands, result=result, own=own, source=source_name)
    function = _OF_MATH_H.get(node.operation, f"elementwise::{node.operation}")
    return f"{function}({', '.join(operands)})"


def struct_definition(name: str, members: Sequence[ItemType]) -> str:
    declared = (f"  {type_name(item)} member{index};\n" for index, item in enumerate(members))
    return f"struct {name} {{\n{''.join(declared)}}};\n"


def operator_definitions(graph: Graph, result: str = "state") -> str:
    """Those of the structs `state` and `traced`, whose members are what `fn` captured.

    A `result` of another name has a member for each of the graph's results.
    """
    results = [state_type(graph.nodes[each].item) for each in graph.results]
    structs = {result: results, "state": list(graph.states)}
    lines = [
        "struct traced {",
        f"  UPSWEEP_HOST_DEVICE {result}",
        "  operator()(const state& earlier, const state& later) const {",
        *(
            f"    const {type_name(state_type(node.item))} value{at} = {_expression(graph, node)};"
            for at, node in enumerate(graph.nodes)
        ),
        f"    return {{{', '.join(f'value{each}' for each in graph.results)}}};",
        "  }",
        *(f"  {type_name(item)} captured{index};" for index, item in enumerate(graph.captured)),
        "};",
    ]
    return "".join(struct_definition(*each) for each in structs.items()) + "\n".join(lines) + "\n"
