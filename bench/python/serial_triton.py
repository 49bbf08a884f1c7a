"""The recurrence that people write by hand: each program walks time for a block of channels.

Arrays are (tokens, channels), and offsets cut the tokens into sequences. A program loads
several steps before it uses the first, since a compiler may not move a load above a store.
"""

from typing import Any

import torch
import triton
import triton.language as tl

_TUNED = triton.autotune(
    [
        triton.Config({"BLOCK": block, "STEPS": steps}, num_warps=1)
        for block, steps in ((32, 16), (32, 32), (64, 16), (64, 32))
    ],
    key=["channels", "sequences"],
)


@triton.jit  # type: ignore[untyped-decorator]
def _load_steps(
    items: tl.tensor, stride: tl.constexpr, count: tl.tensor, STEPS: tl.constexpr
) -> tl.tuple:
    """Those past `count` are 0."""
    loaded = ()
    for step in tl.static_range(STEPS):
        loaded = loaded + (tl.load(items + step * stride, step < count, 0),)  # type: ignore[assignment]
    return loaded


@_TUNED  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def _forward(
    a: tl.tensor,
    b: tl.tensor,
    h: tl.tensor,
    offsets: tl.tensor,
    channels: tl.constexpr,
    sequences: tl.tensor,
    BLOCK: tl.constexpr,
    STEPS: tl.constexpr,
) -> None:
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first, end = tl.load(offsets + tl.program_id(1)), tl.load(offsets + tl.program_id(1) + 1)
    state = tl.zeros([BLOCK], tl.float32)
    for token in range(first, end, STEPS):
        at = token * channels + own
        factors = _load_steps(a + at, channels, end - token, STEPS)
        terms = _load_steps(b + at, channels, end - token, STEPS)
        for step in tl.static_range(STEPS):
            state = factors[step].to(tl.float32) * state + terms[step].to(tl.float32)
            tl.store(h + at + step * channels, state, step < end - token)


@_TUNED  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def _backward(
    a: tl.tensor,
    h: tl.tensor,
    dh: tl.tensor,
    da: tl.tensor,
    db: tl.tensor,
    offsets: tl.tensor,
    channels: tl.constexpr,
    sequences: tl.tensor,
    BLOCK: tl.constexpr,
    STEPS: tl.constexpr,
) -> None:
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first, end = tl.load(offsets + tl.program_id(1)), tl.load(offsets + tl.program_id(1) + 1)
    passed = tl.zeros([BLOCK], tl.float32)
    for done in range(0, end - first, STEPS):
        at, left = (end - 1 - done) * channels + own, end - first - done
        arriving = _load_steps(dh + at, -channels, left, STEPS)
        factors = _load_steps(a + at, -channels, left, STEPS)
        previous = _load_steps(h + at - channels, -channels, left - 1, STEPS)
        for step in tl.static_range(STEPS):
            total = passed + arriving[step].to(tl.float32)
            tl.store(db + at - step * channels, total, step < left)
            tl.store(da + at - step * channels, total * previous[step].to(tl.float32), step < left)
            passed = total * factors[step].to(tl.float32)


def _launch(kernel: Any, offsets: Any, *arrays: Any) -> None:
    channels, sequences = arrays[0].shape[-1], len(offsets) - 1
    kernel[lambda chosen: (channels // chosen["BLOCK"], sequences)](
        *arrays, offsets, channels, sequences
    )


class SerialRecurrence(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, a: Any, b: Any, offsets: Any) -> Any:
        _launch(_forward, offsets, a, b, h := torch.empty_like(b))
        ctx.save_for_backward(a, h, offsets)
        return h

    @staticmethod
    def backward(ctx: Any, dh: Any) -> tuple[Any, Any, None]:
        a, h, offsets = ctx.saved_tensors
        _launch(_backward, offsets, a, h, dh, da := torch.empty_like(a), db := torch.empty_like(h))
        return da, db, None
