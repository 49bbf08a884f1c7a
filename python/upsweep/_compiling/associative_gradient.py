"""The gradients of an `associative_scan`, as one exclusive scan that runs the other way.

It is the scan of _kernels/adjoint.hpp, with a vector for `p` and for `a` the slopes of `fn` in its
earlier operand. So it gives a loop's gradients, ties and all. Entries that are always zero are left
out, and so are the arrays that the rest do not need.
"""

from collections.abc import Iterable
from typing import Any

from .._calls import AssociativeGradient, Shape
from .._tracing.graph import closure, leaves_under
from .._tracing.tangents import Part, jacobian, parts_of
from .._types import ItemType, real_type
from .operators import operator_definitions, struct_definition
from .writer import JobWriter, Program, type_name, zipped


def _name(part: Part) -> str:
    return f"{part.member}{'i' if part.is_imaginary else 'r'}"


def _dot(pairs: Iterable[tuple[str, str]], start: str = "real{}") -> str:
    for x, y in pairs:
        start = f"plus{{}}({start}, product_of_nonzeros<real>({x}, {y}))"
    return start


def _function(head: str, *statements: str) -> str:
    return (
        f"  UPSWEEP_HOST_DEVICE {head} const {{\n"
        + "".join(f"    {each};\n" for each in statements)
        + "  }\n"
    )


class _Adjoint:
    """The source of the accumulator, its operator, and the function that lifts and projects."""

    def __init__(self, call: AssociativeGradient, given: list[int]) -> None:
        """`given` has the results for which a gradient arrives."""
        self.call, self.states = call, call.graph.states
        count = len(self.states)
        nodes, slopes = jacobian(call.graph)
        links = closure((to, of) for of, side, to in slopes if side == "earlier")
        self.given = [part for part in parts_of(self.states) if part.member in given]
        self.parts = sorted({*self.given, *(to for to, of in links if of in self.given)})
        self.links = sorted((to, of) for to, of in links if of in self.parts)

        def is_needed(of: Part, side: str, to: Part) -> bool:
            wanted = call.wanted[2 * count :] if side == "captured" else call.wanted
            return of in self.parts and (side == "earlier" or wanted[to.member] is not None)

        self.slopes = {key: node for key, node in slopes.items() if is_needed(*key)}
        # A struct needs a member, and the first result of `fn` will do.
        results = (*self.slopes.values(),) or call.graph.results[:1]
        self.graph = call.graph._replace(nodes=nodes, results=results)
        self.leaves = leaves_under(nodes, self.slopes.values())
        self.real = max(
            (real_type(self.states[x.member]) for x in self.parts), key=lambda x: x.bits
        )

    def _slope(self, of: Part, side: str, to: Part) -> str | None:
        if (of, side, to) not in self.slopes:
            return None
        return f"slope.member{list(self.slopes).index((of, side, to))}"

    def _pulled(self, vector: str, side: str, to: Part, start: str = "real{}") -> str:
        """A vector's share in one part of an operand."""
        slopes = ((self._slope(of, side, to), f"{vector}{_name(of)}") for of in self.parts)
        return _dot(((slope, entry) for slope, entry in slopes if slope), start)

    def _carried(self) -> str:
        def product(to: Part, of: Part) -> str:
            vias = (x for x in self.parts if (to, x) in self.links and (x, of) in self.links)
            return _dot(
                (f"then.m{_name(to)}{_name(x)}", f"first.m{_name(x)}{_name(of)}") for x in vias
            )

        def passed(to: Part) -> str:
            sources = (of for target, of in self.links if target == to)
            pairs = ((f"then.m{_name(to)}{_name(of)}", f"first.p{_name(of)}") for of in sources)
            return _dot(pairs, f"then.p{_name(to)}")

        names = [f"m{_name(to)}{_name(of)}" for to, of in self.links]
        names += [f"p{_name(part)}" for part in self.parts]
        values = [*(product(*each) for each in self.links), *map(passed, self.parts)]
        head = "carried operator()(const carried& first, const carried& then)"
        return (
            f"using real = {type_name(self.real)};\n"
            f"struct carried {{ real {', '.join(names)}; }};\n"
            f"struct compose {{\n{_function(head, 'return {' + ', '.join(values) + '}')}}};\n"
        )

    def _preamble(self, inputs: list[str]) -> list[str]:
        """It leaves `slope`, `is_alone`, and each part of the arriving gradient as `dy`."""

        def state(side: str) -> str:
            members = (
                f"cast<{type_name(item)}>({side}{index})" if f"{side}{index}" in inputs else "{}"
                for index, item in enumerate(self.states)
            )
            return f"state{{{', '.join(members)}}}"

        def arriving(part: Part) -> str:
            if part not in self.given:
                return "0"
            return (
                f"cast<complex<real>>(gradient{part.member}).{'im' if part.is_imaginary else 're'}"
            )

        alone = "place.ends_line" if self.call.displaces else "false"
        return [
            f"const slopes slope = op({state('earlier')}, {state('later')})",
            f"const bool is_alone = {'cast<bool>(alone)' if 'alone' in inputs else alone}",
            *(f"const real dy{_name(part)} = {arriving(part)}" for part in self.parts),
        ]

    def _operand(self) -> str:
        def entry(to: Part, of: Part) -> str:
            slope = f"real({self._slope(of, 'earlier', to) or 0})"
            # The last item of an exclusive scan has no effect, whatever it is.
            return f"place.starts_line ? 0 : {slope}" if self.call.exclusive else slope

        vector = (
            f"dy{_name(to)}" if self.call.exclusive else self._pulled("dy", "earlier", to)
            for to in self.parts
        )
        return f"return {{{', '.join([*(entry(*each) for each in self.links), *vector])}}}"

    def _gradient(self, index: int, item: ItemType) -> str:
        """That of one operand of the `Associative`."""
        kind = min(index // len(self.states), 2)
        member = index - kind * len(self.states)

        def part(to: Part) -> str:
            is_carried = kind < 2 and to in self.parts
            if kind == 1:
                own = f"dy{_name(to)}" if self.call.exclusive and is_carried else "real{}"
                pulled = self._pulled("g", "earlier", to, own)
                return f"place.ends_line && !is_alone ? {pulled} : 0"
            pulled = self._pulled("g", "captured" if kind == 2 else "later", to)
            return f"is_alone ? {f'g{_name(to)}' if is_carried else 0} : {pulled}"

        both = ", ".join(part(Part(member, each)) for each in (False, True))
        return f"cast<{type_name(item)}>(complex<real>{{{both}}})"

    def definitions(self, inputs: list[str]) -> str:
        wanted = {index: item for index, item in enumerate(self.call.wanted) if item}
        total = "result.p{0}" if self.call.exclusive else "plus{{}}(result.p{0}, dy{0})"
        totals = (f"const real g{name} = {total.format(name)}" for name in map(_name, self.parts))
        gradients = ", ".join(self._gradient(*each) for each in wanted.items())
        types = f"  template <{', '.join(f'class T{name}' for name in inputs)}>\n"
        items = ", ".join(["const item_place& place", *(f"const T{x}& {x}" for x in inputs)])
        preamble = self._preamble(inputs)
        return (
            operator_definitions(self.graph, "slopes")
            + self._carried()
            + struct_definition("wanted", list(wanted.values()))
            + f"struct adjoint {{\n{types}"
            + _function(f"carried operator()({items})", *preamble, self._operand())
            + types
            + _function(
                f"wanted operator()(const carried& result, {items})",
                *preamble,
                *totals,
                f"return {{{gradients}}}",
            )
            + "  traced op;\n};\n"
        )


def associative_gradient_program(
    call: AssociativeGradient, shape: Shape, arguments: list[Any]
) -> Program:
    count, given = len(call.graph.states), len(call.operands())
    later, earlier, gradients = (arguments[at * count : (at + 1) * count] for at in range(3))
    alone, *captured, marks = arguments[3 * count : given]
    results = arguments[given:]
    adjoint = _Adjoint(call, [index for index, each in enumerate(gradients) if each])
    writer = JobWriter(call, shape, results[0], marks)
    finder = writer.finder(not call.reverse)

    arrays = {f"gradient{index}": each for index, each in enumerate(gradients) if each}
    for side, operands in (("later", later), ("earlier", earlier)):
        arrays |= {
            f"{side}{at}": x for at, x in enumerate(operands) if (side, at) in adjoint.leaves
        }
    arrays |= {"alone": alone} if alone else {}
    sources = [
        writer.previous_items(writer.take_input(each), call.reverse)
        if call.displaces and name.startswith("earlier")
        else writer.inputs(writer.take_input(each))[0]
        for name, each in arrays.items()
    ]
    writer.definitions = adjoint.definitions(list(arrays))
    numbers = ", ".join(map(writer.take_value, captured, call.graph.captured))
    targets = writer.member_outputs(*map(writer.take_output, results))
    inputs = zipped([f"places_by({finder})", *sources])
    parts = inputs, targets, "lines", "compose{}", "rule", "carried{}", "absent{}", "rule"
    body = f"  const adjoint rule{{{{{numbers}}}}};\n"
    body += writer.job(True, not call.reverse, "carried", *parts)
    size = (len(adjoint.links) + len(adjoint.parts)) * adjoint.real.bits // 8
    return writer.finish(arguments, size, body)
