"""What training and decoding are timed on, and the peers' ways to do the same."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module, metadata
from typing import Any

import jax
import torch
from torch._higher_order_ops import associative_scan

import upsweep
from cases import compose
from serial_triton import SerialRecurrence
from timing import copy_of, microseconds

Run = Callable[[], Any]
BATCH, TIME, CHANNELS = 8, 4096, 1536
F32, BF16 = torch.float32, torch.bfloat16


@dataclass
class Trial:
    # By name. Upsweep's begin with "Upsweep", and the first is what the rest are checked against.
    runs: dict[str, Run]
    # What any implementation must read and write. It is 0 where a call's time is the host's.
    moved_bytes: int = 0
    # The unit of peak memory.
    unit_bytes: int = 0
    tolerance: float = 1e-3
    # For a run whose results are in another form.
    conversions: dict[str, Callable[[Any], Any]] = field(default_factory=dict)


def peer_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in ("accelerated-scan", "fla-core", "triton")}


def gates(shape: tuple[int, ...], dtype: Any = F32) -> Any:
    return (1 - torch.rand(shape, device="cuda") / 8).to(dtype)


def normal(shape: tuple[int, ...], dtype: Any = F32) -> Any:
    return torch.randn(shape, device="cuda", dtype=dtype)


def step(function: Callable[..., Any], inputs: tuple[Any, ...], arriving: Any) -> Run:
    """The forward and backward passes, which give the gradients."""
    leaves = [each.detach().requires_grad_() for each in inputs]
    return lambda: torch.autograd.grad(function(*leaves), leaves, arriving)


def step_in_jax(function: Callable[..., Any], inputs: tuple[Any, ...], arriving: Any) -> Run:
    """It returns the results too, or XLA could leave out the forward pass."""

    def both(inputs: Any, arriving: Any) -> Any:
        results, pull = jax.vjp(function, *inputs)
        return *pull(arriving), *jax.tree.leaves(results)

    return partial(jax.jit(both), *jax.tree.map(jax.numpy.from_dlpack, (inputs, arriving)))


def recurrence_step(axis: int, of_a: Any, of_b: Any, shape: tuple[int, ...] = ()) -> Trial:
    shape = shape or ((BATCH, TIME, CHANNELS) if axis == 1 else (BATCH, CHANNELS, TIME))
    a, b, dh = gates(shape, of_a), normal(shape, of_b), normal(shape, of_b)
    ours = partial(upsweep.linear_recurrence, axis=axis, dtype=None if of_a is of_b else of_b)
    trial = Trial({"Upsweep": step(ours, (a, b), dh)}, 3 * a.nbytes + 5 * b.nbytes, b.nbytes)
    trial.tolerance = 1e-3 if of_b is F32 else 0.1
    if axis == 2:
        # In bf16 its CUDA kernel reads past the end of its arrays, which ends the process.
        forms = {"Triton": "scalar"} | ({"CUDA": "warp"} if of_b is F32 else {})
        for name, module in forms.items():
            scan = import_module(f"accelerated_scan.{module}").scan
            trial.runs[f"accelerated-scan, {name}"] = step(scan, (a, b), dh)
    else:
        offsets = torch.arange(shape[0] + 1, dtype=torch.int32, device="cuda") * shape[1]
        add_serial_peers(trial, a, b, dh, offsets, is_packed=False)
    if of_a is F32 and of_b is F32:
        trial.runs["Upsweep in JAX"] = step_in_jax(ours, (a, b), dh)
        trial.runs["JAX"] = step_in_jax(
            lambda *pair: jax.lax.associative_scan(compose, pair, axis=axis)[1], (a, b), dh
        )
    return trial


def add_serial_peers(trial: Trial, a: Any, b: Any, dh: Any, offsets: Any, is_packed: bool) -> None:
    """HGRN takes the logarithm of `a`, and is given it for nothing."""
    hgrn = import_module("fla.ops.hgrn")
    trial.runs["Triton"] = step(lambda a, b: SerialRecurrence.apply(a, b, offsets), (a, b), dh)
    forms = {"HGRN, recurrent": partial(hgrn.fused_recurrent_hgrn, cu_seqlens=offsets)}
    if not is_packed:
        forms = {"HGRN, recurrent": hgrn.fused_recurrent_hgrn, "HGRN, chunks": hgrn.chunk_hgrn}
    for name, form in forms.items():
        trial.runs[name] = step(lambda g, x, form=form: form(x, g)[0], (a.log(), b), dh)
        trial.conversions[name] = lambda found: (found[0] / a, found[1])


def packed_step() -> Trial:
    shape = (1, BATCH * TIME, CHANNELS)
    a, b, dh = gates(shape, BF16), normal(shape, BF16), normal(shape, BF16)
    cuts = torch.randint(shape[1], (28,), generator=torch.Generator().manual_seed(0))
    offsets = torch.tensor([0, *sorted(cuts), shape[1]], dtype=torch.int32, device="cuda")
    ours = partial(upsweep.linear_recurrence, axis=1, offsets=offsets)
    trial = Trial({"Upsweep": step(ours, (a, b), dh)}, 8 * b.nbytes, b.nbytes, 0.1)
    add_serial_peers(trial, a, b, dh, offsets, is_packed=True)
    return trial


def broadcast_gates(of_a: tuple[int, ...], dtype: Any, has_backward: bool = False) -> Trial:
    """The first run is checked against one with the whole array of gates."""
    shape = (BATCH, TIME, CHANNELS)
    a, b = gates(of_a, dtype), normal(shape, dtype)
    functions: dict[str, Callable[..., Any]] = {
        "Upsweep": partial(upsweep.linear_recurrence, axis=1),
        "Upsweep, copying a": lambda a, b: upsweep.linear_recurrence(a.expand(shape).clone(), b, 1),
    }
    if has_backward:
        dh = normal(shape, dtype)
        runs = {name: step(each, (a, b), dh) for name, each in functions.items()}
        return Trial(runs, 5 * b.nbytes, b.nbytes)
    runs = {name: partial(each, a, b) for name, each in functions.items()}
    return Trial(runs, 2 * b.nbytes + a.nbytes, tolerance=1e-3 if dtype is F32 else 0.1)


def complex_forward(axis: int) -> Trial:
    shape = (BATCH, TIME, CHANNELS) if axis == 1 else (BATCH, CHANNELS, TIME)
    a, b = torch.polar(gates(shape), normal(shape)), normal(shape, torch.complex64)
    runs: dict[str, Run] = {"Upsweep": partial(upsweep.linear_recurrence, a, b, axis)}
    if axis == 2:
        scan = import_module("accelerated_scan.complex").scan
        runs["accelerated-scan, Triton"] = partial(scan, a, b)
    return Trial(runs, 3 * b.nbytes)


def decoding_step(return_final: Any) -> Trial:
    shape = (32, 1, CHANNELS)
    a, b, state = gates(shape), normal(shape), normal(shape)
    initial = state[:, 0]
    runs: dict[str, Run] = {
        "Upsweep": lambda: upsweep.linear_recurrence(
            a, b, 1, initial=initial, return_final=return_final
        ),
        "addcmul": lambda: torch.addcmul(b, a, state),
    }
    return Trial(runs)


def rays() -> Trial:
    """Rays have 1 to 128 samples. PyTorch is given them already padded."""
    lengths = torch.randint(1, 129, (65536, 1), device="cuda")
    is_sample = torch.arange(128, device="cuda") < lengths
    offsets = upsweep.cumsum(lengths[:, 0], include_initial=True)
    x, dy = gates(is_sample.shape), normal(is_sample.shape) * is_sample

    def padded(x: Any) -> Any:
        return torch.nn.functional.pad(x[:, :-1], (1, 0), value=1).cumprod(1)

    ours = partial(upsweep.cumprod, exclusive=True, offsets=offsets)
    runs = {"Upsweep": step(ours, (x[is_sample],), dy[is_sample])}
    runs["PyTorch, padded"] = step(padded, (x,), dy)
    return Trial(runs, conversions={"PyTorch, padded": lambda found: found[0][is_sample]})


def pairs_step(axis: int) -> Trial:
    """A gradient arrives for both results."""
    shape = (BATCH, TIME, CHANNELS) if axis == 1 else (BATCH, CHANNELS, TIME)
    pair, arriving = (gates(shape), normal(shape)), (normal(shape), normal(shape))

    def ours(*pair: Any) -> Any:
        return upsweep.associative_scan(compose, pair, axis)

    def of_torch(mode: str, *pair: Any) -> Any:
        return associative_scan(compose, pair, axis, combine_mode=mode)

    runs = {
        "Upsweep": step(ours, pair, arriving),
        "Upsweep in JAX": step_in_jax(ours, pair, arriving),
        "PyTorch, generic": step(partial(of_torch, "generic"), pair, arriving),
        "JAX": step_in_jax(
            lambda *pair: jax.lax.associative_scan(compose, pair, axis=axis), pair, arriving
        ),
    }
    return Trial(runs, 12 * pair[0].nbytes)


def small_scans_in_jit() -> Trial:
    def chain(cumsum: Callable[..., Any], x: Any) -> Any:
        for _ in range(24):
            x = cumsum(x, 1)
        return x

    x = jax.numpy.zeros((8, 512), "float32").at[:, -2:].set(1)
    functions = {"Upsweep in JAX": upsweep.cumsum, "JAX": jax.lax.cumsum}
    return Trial({name: partial(jax.jit(partial(chain, f)), x) for name, f in functions.items()})


def mapped_rows() -> Trial:
    x = jax.numpy.from_dlpack(normal((1024, 1024)))
    functions = {
        "Upsweep in JAX": jax.vmap(upsweep.cumsum),
        "Upsweep in JAX, with an axis": partial(upsweep.cumsum, axis=1),
        "JAX": jax.vmap(jax.lax.cumsum),
    }
    return Trial({name: partial(jax.jit(each), x) for name, each in functions.items()})


TRAINING_CASES: dict[str, Callable[[], Trial]] = {
    "step, f32, time in the middle": partial(recurrence_step, 1, F32, F32),
    "step, bf16, time in the middle": partial(recurrence_step, 1, BF16, BF16),
    "step, f32 a and bf16 b": partial(recurrence_step, 1, F32, BF16),
    "step, bf16, 29 packed sequences": packed_step,
    "step, f32, an a for each channel": partial(broadcast_gates, (CHANNELS,), F32, True),
    "step, bf16, 4 x 256 x 256": partial(recurrence_step, 1, BF16, BF16, (4, 256, 256)),
    "step, exclusive cumprod of rays": rays,
    "step, associative_scan of pairs, time last": partial(pairs_step, 2),
    "step, associative_scan of pairs, time in the middle": partial(pairs_step, 1),
    "forward, f32, an a for each channel": partial(broadcast_gates, (CHANNELS,), F32),
    "forward, f32, an a for each step": partial(broadcast_gates, (BATCH, TIME, 1), F32),
    "forward, bf16, an a for each channel": partial(broadcast_gates, (CHANNELS,), BF16),
    "forward, complex64, time last": partial(complex_forward, 2),
    "forward, complex64, time in the middle": partial(complex_forward, 1),
    "decoding": partial(decoding_step, False),
    "decoding, with the final state": partial(decoding_step, True),
    "24 small sums in one jit": small_scans_in_jit,
    "vmap over 1,024 rows": mapped_rows,
    "step, f32, time last": partial(recurrence_step, 2, F32, F32),
    "step, bf16, time last": partial(recurrence_step, 2, BF16, BF16),
}


def _check(trial: Trial) -> None:
    """The first results of each run are those of the first, relative to their largest."""

    def results(name: str) -> list[Any]:
        found = trial.conversions.get(name, lambda found: found)(trial.runs[name]())
        return [*map(torch.from_dlpack, jax.tree.leaves(found))]

    expected, *others = trial.runs
    wanted = results(expected)
    for name in others:
        for found, own in zip(results(name), wanted, strict=False):
            error = (found.reshape(own.shape) - own).abs().max() / own.abs().max()
            assert error <= trial.tolerance, f"{name} is out by {error}"


def _peak_bytes(run: Run) -> int:
    torch.cuda.reset_peak_memory_stats()
    held = torch.cuda.memory_allocated()
    run()
    return int(torch.cuda.max_memory_allocated() - held)


def measure_training(trial: Trial) -> dict[str, Any]:
    # Waking autograd's own thread can take longer than a whole step, whoever's the kernels are.
    torch.autograd.set_multithreading_enabled(False)
    torch.cuda.synchronize()
    _check(trial)
    runs = trial.runs | ({"copy": copy_of(trial.moved_bytes)} if trial.moved_bytes else {})
    figures: dict[str, Any] = {"us": dict(zip(runs, microseconds([*runs.values()]), strict=True))}
    if trial.unit_bytes:
        in_torch = {name: run for name, run in trial.runs.items() if "JAX" not in name}
        peaks = {name: _peak_bytes(run) / trial.unit_bytes for name, run in in_torch.items()}
        figures["peak"] = {name: round(each, 2) for name, each in peaks.items()}
    return figures
