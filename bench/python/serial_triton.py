"""The recurrence that people write by hand: each program walks time for a block of channels.

Arrays are (tokens, channels), and offsets cut the tokens into sequences.
"""

from typing import Any

import torch
import triton
import triton.language as tl

_TUNED = triton.autotune(
    [
        triton.Config({"BLOCK": block, "STAGES": stages}, num_warps=1)
        for block in (32, 64, 128)
        for stages in (8, 32)
    ],
    key=["channels", "sequences"],
)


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
    STAGES: tl.constexpr,
) -> None:
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first, end = tl.load(offsets + tl.program_id(1)), tl.load(offsets + tl.program_id(1) + 1)
    state = tl.zeros([BLOCK], tl.float32)
    for token in tl.range(first, end, num_stages=STAGES):
        at = token * channels + own
        state = tl.load(a + at).to(tl.float32) * state + tl.load(b + at).to(tl.float32)
        tl.store(h + at, state)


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
    STAGES: tl.constexpr,
) -> None:
    own = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    first, end = tl.load(offsets + tl.program_id(1)), tl.load(offsets + tl.program_id(1) + 1)
    passed = tl.zeros([BLOCK], tl.float32)
    for done in tl.range(0, end - first, num_stages=STAGES):
        token = end - 1 - done
        at = token * channels + own
        total = passed + tl.load(dh + at).to(tl.float32)
        tl.store(db + at, total)
        tl.store(da + at, total * tl.load(h + at - channels, token > first, 0).to(tl.float32))
        passed = total * tl.load(a + at).to(tl.float32)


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
