"""A call with all but its addresses and numbers worked out. Repeating it costs one look-up."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from .. import _core
from .._calls import HOST, Call
from . import host, nvrtc
from .programs import program_for
from .writer import Program

# From a number of bytes to the address of device memory, which lasts as long as the allocator.
Allocator = Callable[[int], int]


class Launch(NamedTuple):
    """Run it as `run(pack(*addresses_and_numbers) + fixed, stream, allocator)`."""

    run: Callable[[bytes, int, Allocator | None], None]
    pack: Callable[..., bytes]
    fixed: bytes
    # Without it, the allocator may be None.
    needs_scratch: bool


def _on_host(source: str) -> Callable[[bytes, int, Allocator | None], None]:
    function = host.kernel(source)

    def run(arguments: bytes, stream: int, allocate: Allocator | None) -> None:
        if not function(arguments):
            raise MemoryError("there is no memory for the scan's buffers")

    return run


def planned_on(device: int, program: Program) -> _core.Launch:
    kernel = nvrtc.kernel(program.source, _core.architecture_of(device))
    return _core.Launch(kernel, device, program.layout)


@lru_cache(maxsize=4096)
def launch_for(call: Call, device: int, *operands: Any) -> Launch:
    """It takes the operands and then the results, as `program_for` does."""
    program = program_for(call, *operands)
    if device == HOST:
        return Launch(_on_host(program.source), program.given.pack, program.fixed, False)
    planned = planned_on(device, program)
    return Launch(planned.run, program.given.pack, program.fixed, planned.needs_scratch())
