"""Writes the arrays and the layout of a job as C++, which _kernels has the types for.

The source holds types and structure alone. Addresses, numbers, sizes and strides are members of
the kernel's struct `arguments`: first those that each call gives, and then the fixed ones.
"""

import struct
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from .. import _core
from .._calls import Call, Shape
from .._geometry import Arrangement, Axis, Strided, Strides, merged
from .._types import TYPES, ItemType
from .transposes import arranged_for_both

_FLOATS = {
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "complex<double>",
}
# The most arrays in one of the library's zips.
MOST_ZIPPED = 8
_MOST_STATE_BYTES = 1024
# Below this, an iterator works in 32 bits.
_NARROW_INDICES = 1 << 31
# A thread folds a row this short in order, however it is stored.
_SHORT_ROW_STEPS = 16
# A piece has room for several warps' parts of a tile, so that few of them lie across two.
_LEAST_PIECE_BYTES = 64 << 10
_WIDEST = {"float": "double", "complex": "complex<double>"}


def type_name(item: ItemType) -> str:
    return "bool" if item.kind == "bool" else _FLOATS.get(item.name, f"std::{item.name}_t")


def stored_name(item: ItemType) -> str:
    """For an input, whose bools may be any bytes."""
    return "boolean" if item.kind == "bool" else type_name(item)


def casts(chain: Sequence[ItemType]) -> str:
    """To each of the types in turn."""
    return f"casts<{', '.join(type_name(item) for item, _ in groupby(chain))}>"


def lift(accumulator: str, *chains: Sequence[ItemType]) -> str:
    """It has a chain of casts for each input."""
    return f"lift<{accumulator}, {', '.join(map(casts, chains))}>{{}}"


def constant(value: bool) -> str:
    return "true" if value else "false"


def zipped(arrays: Sequence[str]) -> str:
    return f"upsweep::zip({', '.join(arrays)})"


class Argument(NamedTuple):
    """An operand or a result."""

    # Among those that the call gives.
    place: int
    # A number has no axes.
    array: Strided
    is_number: bool


class Given(NamedTuple):
    """An array that a call gives, with strides for every axis of the job."""

    pointer: str
    strides: Strides
    type_name: str
    item_bytes: int


class Program(NamedTuple):
    source: str
    layout: _core.Layout
    # The most that it needs, on any GPU.
    scratch_bytes: int
    # Packs the addresses and numbers that a call gives, which `fixed` then follows.
    given: struct.Struct
    fixed: bytes


def _divisor_words(value: int, bits: int) -> tuple[int, int, int]:
    shift = (value - 1).bit_length()
    return value, -(-(1 << bits - 1 + shift) // value), shift


def _index_bits(*extents: int) -> int:
    return 32 if max(extents) < _NARROW_INDICES else 64


def _reach(axes: Sequence[Axis]) -> int:
    return sum((size - 1) * abs(stride) for size, stride in axes)


def _packed_bytes(argument: Argument) -> int:
    return 16 if argument.is_number and argument.array.item.kind == "complex" else 8


def _unused(argument: Argument) -> str:
    return f"words<{_packed_bytes(argument)}, 8>"


def struct_bytes(members: Sequence[ItemType]) -> int:
    size = 0
    for member in members:
        size += -size % member.alignment + member.bits // 8
    return size + -size % max(each.alignment for each in members)


class JobWriter:
    """`leader` is a result, in whose order of memory the job goes.

    `source` is its main input, if the caller may have given the two different orders.
    """

    def __init__(
        self,
        call: Call,
        shape: Shape,
        leader: Argument,
        marks: Argument | None,
        source: Argument | None = None,
    ):
        self.call, self.marking, self._marks = call, call.marking, marks
        steps = marks.array if marks and call.marking != "offsets" else None
        self.arrangement = Arrangement(shape, call.axis, leader.array.broadcast(len(shape)), steps)
        if source is not None:
            self.arrangement = arranged_for_both(call, self.arrangement, source.array, leader.array)
        self._pitches = [self.arrangement.width] * 2
        # With the two that enclose the offsets.
        self.segments = marks.array.shape[0] + 1 if marks and call.marking == "offsets" else 1
        self._given: dict[int, str] = {}
        self._fixed: dict[str, str] = {}
        self._fixed_bytes = b""
        self._has_places = False
        self._spare_steps = 0
        self.definitions = ""

    def _take(self, argument: Argument, declaration: str) -> str:
        self._given[argument.place] = declaration
        return f"from.given{argument.place}"

    def take_input(self, argument: Argument, name: str | None = None) -> Given:
        array, name = argument.array, name or stored_name(argument.array.item)
        dimensions = max(len(self.arrangement.shape), len(array.shape))
        pointer = self._take(argument, f"const {name}*")
        return Given(pointer, array.broadcast(dimensions), name, array.item.bits // 8)

    def take_output(self, argument: Argument) -> Given:
        array, name = argument.array, type_name(argument.array.item)
        return Given(self._take(argument, f"{name}*"), array.strides, name, array.item.bits // 8)

    def take_value(self, argument: Argument, item: ItemType) -> str:
        """A number, or the one item of an array, as this type."""
        if not argument.is_number:
            return f"cast<{type_name(item)}>(*{self.take_input(argument).pointer})"
        own = argument.array.item
        number = self._take(argument, _WIDEST.get(own.kind, "index_t"))
        return f"cast<{type_name(item)}>(cast<{type_name(own)}>({number}))"

    def fix(self, declaration: str, *words: int, bits: int = 64) -> str:
        """A member that consists of these words, each with as many bits."""
        name, size = f"fixed{len(self._fixed)}", bits // 8
        self._fixed[name] = declaration
        self._fixed_bytes += bytes(-len(self._fixed_bytes) % size)
        self._fixed_bytes += b"".join((x % (1 << bits)).to_bytes(size, "little") for x in words)
        return f"from.{name}"

    def divisor(self, value: int) -> str:
        return self.fix("divisor<index_t>", *_divisor_words(value, 64))

    def strided(
        self, pointer: str, axes: Sequence[Axis], rows: Sequence[Axis] = (), pitch: int = 0
    ) -> str:
        """An iterator over `axes`, which may repeat along `rows` at a pitch."""
        steps, step = [], 1
        for index, (size, stride) in enumerate(reversed([*rows, *axes])):
            step = pitch if index == len(axes) else step
            steps.append((step, stride))
            step *= size
        bits = _index_bits(step, _reach([*rows, *axes]))
        words = [x for step, stride in steps[:0:-1] for x in (*_divisor_words(step, bits), stride)]
        fixed = self.fix(f"strides<std::int{bits}_t, {len(steps)}>", *words, steps[0][1], bits=bits)
        return f"with_strides({pointer}, {fixed})"

    def at_offsets(self, array: Given, pitch: int) -> str:
        """Read or written at the offsets of a layout with this pitch."""
        if self.arrangement.pitch_of(array.strides) == pitch:
            return array.pointer
        rows, row = self.arrangement.rows_and_row(array.strides)
        if pitch == self.arrangement.width:
            return self.strided(array.pointer, merged([*rows, *row]))
        return self.strided(array.pointer, row, rows, pitch)

    def _long_pieces_of(self, array: Given) -> Axis | None:
        pieces = self.arrangement.pieces_of(array.strides)
        row_bytes = self.arrangement.width * array.item_bytes
        return pieces if pieces and pieces[0] * row_bytes >= _LEAST_PIECE_BYTES else None

    def _set_pitch(self, side: int, arrays: Sequence[Given], others: Sequence[int] = ()) -> int:
        pitches = [*(self.arrangement.pitch_of(each.strides) for each in arrays), *others]
        if not self._has_places:
            self._pitches[side] = next(filter(None, pitches), self.arrangement.width)
        return self._pitches[side]

    def _input(self, array: Given, pitch: int) -> str:
        """A broadcast takes no room in a tile where the GPU has a cheaper way to read it."""
        lines, iterator = self.arrangement, self.at_offsets(array, pitch)
        step = array.strides[lines.axis]
        if not any(array.strides):
            return f"repeated<{array.type_name}>{{*{array.pointer}}}"
        if iterator == array.pointer:
            return iterator
        if step == 0 and lines.length > 1:
            return f"along_line({iterator})"
        if lines.is_constant_across(array.strides):
            return f"across_lines({iterator}, {self.fix('index_t', step)})"
        if (pieces := self._long_pieces_of(array)) and pieces[1] == pitch:
            return f"in_pieces_of({iterator}, {self.fix('index_t', pieces[0] * pitch)})"
        return iterator

    def inputs(self, *arrays: Given) -> list[str]:
        """The first that lies as a layout sets the pitch. Those that match it are moved in bulk."""
        pieces = filter(None, map(self._long_pieces_of, arrays))
        pitch = self._set_pitch(0, arrays, [own for _, own in pieces])
        return [self._input(each, pitch) for each in arrays]

    def outputs(self, *arrays: Given) -> list[str]:
        pitch = self._set_pitch(1, arrays)
        return [self.at_offsets(each, pitch) for each in arrays]

    def member_outputs(self, *arrays: Given) -> str:
        """An output that takes a struct with `member0` and so on."""
        each = zipped(self.outputs(*arrays))
        if len(arrays) <= MOST_ZIPPED:
            return each
        writes = (
            f"    side::write(array_at<{at}>(out), offset, value.member{at});\n"
            for at in range(len(arrays))
        )
        self.definitions += (
            "template <class Out>\nstruct member_writer {\n  template <class Value>\n"
            "  UPSWEEP_HOST_DEVICE void operator()(index_t offset, const Value& value) {\n"
            f"{''.join(writes)}  }}\n  Out out;\n}};\n"
        )
        return f"upsweep::to_index(member_writer<decltype({each})>{{{each}}})"

    def previous_items(self, array: Given, reverse: bool) -> str:
        """An input that has each step's item of the step before. It comes after `finder`."""
        lines = self.arrangement
        distance = self.fix("index_t", lines.inner if reverse else -lines.inner)
        size = self.fix("index_t", lines.outer * lines.length * lines.inner)
        return f"displaced_by({self.at_offsets(array, lines.width)}, {distance}, {size})"

    def has_short_dense_rows(self, source: Given, target: Given) -> bool:
        """Whether `with_spare_step` applies."""
        lines = self.arrangement
        pitches = lines.pitch_of(source.strides), lines.pitch_of(target.strides)
        is_short = not lines.is_by_columns and lines.length <= _SHORT_ROW_STEPS
        is_plain = not self.marking and not self.call.sequential
        return is_short and is_plain and pitches == (lines.length, lines.length + 1)

    def with_spare_step(self, source: Given, reverse: bool) -> str:
        """Makes each row one step longer, as the result's are, and returns the input for that.

        Its rows then overlap by an item, which an exclusive scan leaves out of every result.
        """
        lines = self.arrangement
        self._spare_steps, self._pitches = 1, [lines.length, lines.length + 1]
        distance = self.fix("index_t", -1 if reverse else 0)
        size = self.fix("index_t", lines.outer * lines.length)
        return f"displaced_by({source.pointer}, {distance}, {size})"

    def finder(self, reverse: bool) -> str:
        """A `place_finder`. It makes the layout dense, and so comes before any input."""
        self._has_places = True
        sizes = self.divisor(self.arrangement.length), self.divisor(self.arrangement.inner)
        return f"finder_of<{constant(reverse)}>(heads, {', '.join(sizes)})"

    def state_numbers(self) -> str:
        sizes = self.divisor(self.segments), self.divisor(self.arrangement.inner)
        return f"state_numbers{{{', '.join(sizes)}}}"

    def at_states(self, argument: Argument, is_output: bool = False) -> str:
        """An array with the role "states", which is read or written at the numbers of states."""
        given = self.take_output(argument) if is_output else self.take_input(argument)
        if self.marking != "offsets":
            axis, dimensions = self.arrangement.axis, len(self.arrangement.shape)
            own = argument.array.broadcast(dimensions - 1)
            given = given._replace(strides=(*own[:axis], 0, *own[axis:]))
        return self.at_lines(given, max(self.segments - 2, 1))

    def at_lines(self, array: Given, segments: int = 1) -> str:
        """Read or written at the numbers of lines."""
        return self.strided(array.pointer, self.arrangement.line_axes(array.strides, segments))

    def _take_heads(self) -> str:
        marks, length = self._marks, self.arrangement.length
        if marks is None:
            return "absent{}"
        item, shape, strides = marks.array
        if self.marking == "offsets":
            bits, array = _index_bits(self.segments, length), self.take_input(marks).pointer
            if strides[0] != 1 and shape[0] > 1:
                array = self.strided(array, [(shape[0], strides[0])])
            count, end = (self.fix(f"std::int{bits}_t", x, bits=bits) for x in (shape[0], length))
            enclosed = f"enclosed({array}, {count}, {end})"
            return f"heads_by_offsets({enclosed}, {self.fix('index_t', self.segments)})"
        # Where only equality matters, both signs share a kernel.
        is_bits = item.kind == "int" or self.marking == "flags"
        name = type_name(TYPES[f"uint{item.bits}"]) if is_bits else None
        array = self.take_input(marks, name).pointer
        axes = merged(self.arrangement.mark_axes())
        if len(axes) > 1 or axes[0][1] != 1:
            array = self.strided(array, axes)
        outer_stride = self.fix("index_t", 0 if self.arrangement.shares_marks else length)
        return f"heads_by_{self.marking}({array}, {outer_stride})"

    @property
    def _form(self) -> str:
        if self.arrangement.is_by_columns:
            return "columns"
        # One row has the bits of a line, so a batch of one needs no kernel of its own. Marks are
        # read faster along a line.
        if self._has_places and self.marking in ("flags", "keys"):
            return "rows"
        is_line = len(self.arrangement.shape) == 1 or (self.marking and self.arrangement.outer == 1)
        return "line" if is_line else "rows"

    def job(self, exclusive: bool, reverse: bool, accumulator: str, *parts: str) -> str:
        """The statement that returns it. The parts are the arguments of `job_of`."""
        options = ", ".join(map(constant, (exclusive, reverse, self.call.sequential)))
        return f"  return job_of<{options}, {accumulator}>({', '.join(parts)});\n"

    def finish(
        self,
        arguments: Sequence[Argument | None],
        state: _core.Item | int,
        body: str,
        has_heads: bool = True,
    ) -> Program:
        """The body has `heads` and `lines` at hand. Without `has_heads` the layout lacks them."""
        if isinstance(state, int) and state > _MOST_STATE_BYTES:
            raise ValueError(
                f"the derivative of fn passes {state} bytes from step to step, but may pass "
                f"{_MOST_STATE_BYTES}, so scan fewer arrays together or use narrower types"
            )
        heads = self._take_heads()
        length = self.arrangement.length + self._spare_steps
        sizes = self.arrangement.outer, length, self.arrangement.inner
        pitch, out_pitch = self._pitches
        shape = self.fix("array_shape", *sizes, pitch, out_pitch)
        if self._form == "rows" and pitch == out_pitch == self.arrangement.length:
            shape = f"without_padding({shape})"
        given = [each for each in arguments if each is not None]
        members = {f"given{x.place}": self._given.get(x.place) or _unused(x) for x in given}
        declared = (f"  {kind} {name};\n" for name, kind in (members | self._fixed).items())
        source = (
            '#include "adjoint.hpp"\n#include "jobs.hpp"\n#include "recurrence.hpp"\n'
            "namespace upsweep::detail::python {\n"
            f"struct arguments {{\n{''.join(declared)}}};\n{self.definitions}"
            "UPSWEEP_HOST_DEVICE auto job_from(const arguments& from) {\n"
            f"  const auto heads = {heads};\n"
            f"  const auto lines = lines_of<form::{self._form}>({shape}{', heads' * has_heads});\n"
            f'{body}}}\n}}\n#include "entry.inl"\n'
        )
        marking, segments = (self.marking, self.segments) if has_heads else ("", 1)
        layout = _core.Layout(self._form, marking, *sizes, pitch, out_pitch, segments)
        scratch_bytes = _core.scratch_bytes(state, self._has_places, layout)
        packing = (f"{_packed_bytes(each)}s" if each.is_number else "Q" for each in given)
        packer = struct.Struct("".join(packing))
        return Program(source, layout, scratch_bytes, packer, self._fixed_bytes)
