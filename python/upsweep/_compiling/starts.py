"""The states that a job's lines start from. See _kernels/initial.hpp."""

from collections.abc import Sequence
from typing import NamedTuple

from .._types import ItemType
from .writer import Argument, JobWriter, lift, type_name, zipped


class Start(NamedTuple):
    """A function from the number of a line to its first state."""

    function: str
    is_same_for_all: bool

    def as_init(self) -> str:
        return f"{self.function}(0)" if self.is_same_for_all else f"for_each_line({self.function})"


def lift_to(accumulator: str, members: Sequence[ItemType]) -> str:
    return lift(accumulator, *([each] for each in members))


def take_start(
    writer: JobWriter, initial: Sequence[Argument], states: Sequence[ItemType], name: str
) -> Start:
    """`name` is the type whose members are the states. It takes the numbers of states."""
    arrays = [
        writer.at_states(each)
        if each.array.shape
        else f"repeated<{type_name(state)}>{{{writer.take_value(each, state)}}}"
        for each, state in zip(initial, states, strict=True)
    ]
    is_same_for_all = not any(each.array.shape for each in initial)
    return Start(f"read_through({lift_to(name, states)}, {zipped(arrays)})", is_same_for_all)


def start_or_else(writer: JobWriter, start: Start, outside: str) -> Start:
    """With offsets, `outside` is for the two segments that enclose them."""
    if writer.marking != "offsets":
        return start
    return Start(f"or_else({start.function}, {writer.state_numbers()}, {outside})", False)


def state_writer(writer: JobWriter, states: Argument) -> str:
    """A function that writes a line's state to a result."""
    numbers = [writer.state_numbers()] if writer.marking == "offsets" else []
    return f"write_to({', '.join([writer.at_states(states, is_output=True), *numbers])})"
