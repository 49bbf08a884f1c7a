"""A traced operator as C++. Every name in it is a number's or one of this file's."""

from .._tracing.graph import Graph, Node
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
    "cast": "cast<{result}>({})",
    "round_to_float16": "cast<float>(cast<__half>({}))",
    "round_to_bfloat16": "cast<float>(cast<__nv_bfloat16>({}))",
    "bitcast": "copy_bytes<{result}>({})",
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


def _expression(node: Node) -> str:
    is_leaf = node.operation in ("earlier", "later", "captured")
    operands = [str(each) if is_leaf else f"value{each}" for each in node.operands]
    if form := _FORMS.get(node.operation):
        return form.format(*operands, result=type_name(node.item))
    function = _OF_MATH_H.get(node.operation, f"elementwise::{node.operation}")
    return f"{function}({', '.join(operands)})"


def operator_definitions(graph: Graph) -> str:
    """Those of the structs `state` and `traced`, whose members are what `fn` captured."""
    lines = [
        "struct state {",
        *(f"  {type_name(item)} member{index};" for index, item in enumerate(graph.states)),
        "};",
        "struct traced {",
        "  UPSWEEP_HOST_DEVICE state operator()(const state& earlier, const state& later) const {",
        *(
            f"    const {type_name(node.item)} value{index} = {_expression(node)};"
            for index, node in enumerate(graph.nodes)
        ),
        f"    return {{{', '.join(f'value{each}' for each in graph.results)}}};",
        "  }",
        *(f"  {type_name(item)} captured{index};" for index, item in enumerate(graph.captured)),
        "};",
    ]
    return "\n".join(lines) + "\n"
