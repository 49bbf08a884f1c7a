"""Writes the arrays and the layout of a job as C++, which _kernels has the types for.

The source holds types and structure alone. Addresses, numbers, sizes and strides are members of
the kernel's struct `arguments`: first those that each call gives, and then the fixed ones.
"""

import struct
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from .. import _core
from .._calls import Marking, Shape
from .._geometry import Arrangement, Axis, Strided, Strides, merged
from .._types import TYPES, ItemType

# An array, the type of a number, or nothing.
Operand: TypeAlias = Strided | ItemType | None

_FLOATS = {
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "complex<double>",
}
_WIDEST = {"float": "double", "complex": "complex<double>"}


def type_name(item: ItemType) -> str:
    return "bool" if item.kind == "bool" else _FLOATS.get(item.name, f"std::{item.name}_t")


def stored_name(item: ItemType) -> str:
    """For an input, whose bools may be any bytes."""
    return "boolean" if item.kind == "bool" else type_name(item)


def lift(accumulator: str, *chains: Sequence[ItemType]) -> str:
    """Each input is cast to the types of its chain in turn."""
    casts = (f"casts<{', '.join(type_name(item) for item, _ in groupby(each))}>" for each in chains)
    return f"lift<{accumulator}, {', '.join(casts)}>{{}}"


def constant(value: bool) -> str:
    return "true" if value else "false"


def zipped(arrays: Sequence[str]) -> str:
    return f"upsweep::zip({', '.join(arrays)})"


class Given(NamedTuple):
    """An array that a call gives, with strides for every axis of the job."""

    pointer: str
    strides: Strides


class Program(NamedTuple):
    source: str
    # The accumulator's state, as `_core.scratch_bytes` takes it.
    state: _core.Item | int
    layout: _core.Layout
    # Packs the addresses and numbers that a call gives, which `fixed` then follows.
    given: struct.Struct
    fixed: bytes


def _divisor_words(value: int) -> tuple[int, int, int]:
    shift = (value - 1).bit_length()
    return value, -(-(1 << 63 + shift) // value), shift


class JobWriter:
    """Operands must be taken in the order in which a call gives them."""

    def __init__(self, shape: Shape, axis: int, leader: Strided, marking: Marking, marks: Operand):
        self.marking = marking
        self._marks = marks if isinstance(marks, Strided) else None
        steps = None if marking == "offsets" else self._marks
        self.arrangement = Arrangement(shape, axis, leader.broadcast(len(shape)), steps)
        self._pitches = [self.arrangement.width] * 2
        # With the two that enclose the offsets.
        self.segments = self._marks.shape[0] + 1 if self._marks and marking == "offsets" else 1
        self._given: dict[str, str] = {}
        self._format = ""
        self._fixed: dict[str, str] = {}
        self._words: list[int] = []

    def _take(self, declaration: str, size: str) -> str:
        name = f"given{len(self._given)}"
        self._given[name] = declaration
        self._format += size
        return f"from.{name}"

    def take_input(self, array: Strided, name: str | None = None) -> Given:
        pointer = self._take(f"const {name or stored_name(array.item)}*", "Q")
        dimensions = max(len(self.arrangement.shape), len(array.shape))
        return Given(pointer, array.broadcast(dimensions))

    def take_output(self, array: Strided) -> Given:
        return Given(self._take(f"{type_name(array.item)}*", "Q"), array.strides)

    def take_number(self, item: ItemType) -> str:
        packed = "16s" if item.kind == "complex" else "8s"
        return f"cast<{type_name(item)}>({self._take(_WIDEST.get(item.kind, 'index_t'), packed)})"

    def take_value(self, operand: Strided | ItemType, item: ItemType) -> str:
        """A number, or the one item of an array, as this type."""
        if isinstance(operand, ItemType):
            return self.take_number(item)
        return f"cast<{type_name(item)}>(*{self.take_input(operand).pointer})"

    def fix(self, declaration: str, *words: int) -> str:
        name = f"fixed{len(self._fixed)}"
        self._fixed[name] = declaration
        self._words += words
        return f"from.{name}"

    def divisor(self, value: int) -> str:
        return self.fix("divisor", *_divisor_words(value))

    def strided(
        self, pointer: str, axes: Sequence[Axis], rows: Sequence[Axis] = (), pitch: int = 0
    ) -> str:
        """An iterator over `axes`, which may repeat along `rows` at a pitch."""
        steps, step = [], 1
        for index, (size, stride) in enumerate(reversed([*rows, *axes])):
            step = pitch if index == len(axes) else step
            steps.append((step, stride))
            step *= size
        words = [word for step, stride in steps[:0:-1] for word in (*_divisor_words(step), stride)]
        return f"with_strides({pointer}, {self.fix(f'strides<{len(steps)}>', *words, steps[0][1])})"

    def at_offsets(self, array: Given, pitch: int) -> str:
        """Read or written at the offsets of a layout with this pitch."""
        if self.arrangement.pitch_of(array.strides) == pitch:
            return array.pointer
        rows, row = self.arrangement.rows_and_row(array.strides)
        if pitch == self.arrangement.width:
            return self.strided(array.pointer, merged([*rows, *row]))
        return self.strided(array.pointer, row, rows, pitch)

    def _with_one_pitch(self, side: int, arrays: Sequence[Given]) -> list[str]:
        pitches = (self.arrangement.pitch_of(each.strides) for each in arrays)
        self._pitches[side] = next(filter(None, pitches), self.arrangement.width)
        return [self.at_offsets(each, self._pitches[side]) for each in arrays]

    def inputs(self, *arrays: Given) -> list[str]:
        """The first that lies as a layout sets the pitch. Those that match it are moved in bulk."""
        return self._with_one_pitch(0, arrays)

    def outputs(self, *arrays: Given) -> list[str]:
        return self._with_one_pitch(1, arrays)

    def at_lines(self, array: Given, segments: int = 1) -> str:
        """Read or written at the numbers of lines."""
        return self.strided(array.pointer, self.arrangement.line_axes(array.strides, segments))

    def take_heads(self) -> str:
        marks, length = self._marks, self.arrangement.length
        if marks is None:
            return "absent{}"
        if self.marking == "offsets":
            offsets = self.strided(self.take_input(marks).pointer, [(1, marks.strides[0])])
            sizes = self.fix("index_t", marks.shape[0]), self.fix("index_t", length)
            enclosed = f"enclosed_offsets<{type_name(marks.item)}>{{{offsets}, {', '.join(sizes)}}}"
            return f"heads_by_offsets({enclosed}, {self.fix('index_t', self.segments)})"
        # Where only equality matters, both signs share a kernel.
        is_bits = marks.item.kind == "int" or self.marking == "flags"
        name = type_name(TYPES[f"uint{marks.item.bits}"]) if is_bits else None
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
        is_line = len(self.arrangement.shape) == 1 or (self.marking and self.arrangement.outer == 1)
        return "line" if is_line else "rows"

    def finish(
        self, state: _core.Item | int, job: str, heads: str = "absent{}", definitions: str = ""
    ) -> Program:
        """`job` is the body of a function, which has `heads` and `lines` at hand."""
        sizes = self.arrangement.outer, self.arrangement.length, self.arrangement.inner
        pitch, out_pitch = self._pitches
        shape = self.fix("array_shape", *sizes, pitch, out_pitch)
        if self._form == "rows" and pitch == out_pitch == self.arrangement.length:
            shape = f"without_padding({shape})"
        members = (f"  {kind} {name};\n" for name, kind in (self._given | self._fixed).items())
        source = (
            '#include "elementwise.hpp"\n#include "initial.hpp"\n#include "jobs.hpp"\n'
            "namespace upsweep::detail::python {\n"
            f"struct arguments {{\n{''.join(members)}}};\n{definitions}"
            "UPSWEEP_HOST_DEVICE auto job_from(const arguments& from) {\n"
            f"  const auto heads = {heads};\n"
            f"  const auto lines = lines_of<form::{self._form}>({shape}, heads);\n{job}"
            '}\n}\n#include "entry.inl"\n'
        )
        layout = _core.Layout(self._form, self.marking, *sizes, pitch, out_pitch, self.segments)
        fixed = struct.pack(f"{len(self._words)}Q", *(word % (1 << 64) for word in self._words))
        return Program(source, state, layout, struct.Struct(self._format), fixed)
