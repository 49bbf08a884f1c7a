from collections.abc import Callable, Sequence

version: str

class Item:
    def __init__(self, kind: str, size: int, /) -> None: ...

class Layout:
    """See core/lines.hpp. `form` is "line", "rows" or "columns"."""

    def __init__(
        self,
        form: str,
        marking: str,
        outer: int,
        length: int,
        inner: int,
        pitch: int,
        out_pitch: int,
        segments: int,
        /,
    ) -> None: ...

class Marks:
    """In host memory. `axes` has a size and a stride for each outer axis, and then the line."""

    def __init__(
        self, marking: str, item: Item, address: int, axes: Sequence[tuple[int, int]], /
    ) -> None: ...

def address_of_buffer(array: object, /) -> int:
    """That of its first item, whatever the type of the items."""

# On a CPU. See on_cpu.hpp. An address of 0 stands for no array.

def scan(
    layout: Layout,
    reverse: bool,
    sequential: bool,
    operation: str,
    of_x: Item,
    of_out: Item,
    x: int,
    out: int,
    exclusive: bool,
    marks: Marks | None,
    /,
) -> None: ...
def recur(
    layout: Layout,
    reverse: bool,
    sequential: bool,
    item: Item,
    a: int,
    factor: int | float,
    b: int,
    h: int,
    initial: int,
    final: int,
    marks: Marks | None,
    /,
) -> None: ...
def validate_offsets(offsets: Marks, items: int, /) -> None: ...
def has_vector_kernels() -> bool: ...

# On a GPU. See on_gpu.hpp.

class Kernel:
    def __init__(self, image: bytes, description: bytes, architecture: int, /) -> None: ...

class Launch:
    def __init__(self, kernel: Kernel, device: int, layout: Layout, /) -> None: ...
    def needs_scratch(self) -> bool: ...
    def run(self, arguments: bytes, stream: int, allocate: Callable[[int], int] | None, /) -> None:
        """`allocate(size)` gives the address of memory for this call's work on `stream`."""

def scratch_bytes(state: Item | int, has_places: bool, layout: Layout, /) -> int: ...
def raise_earlier_errors(device: int, /) -> None: ...
def architecture_of(device: int, /) -> int: ...
def driver_version() -> int: ...

# Capsules of the handlers in in_xla.hpp.

xla_on_cpu: object
xla_on_gpu: object
xla_on_gpu_or_record: object
