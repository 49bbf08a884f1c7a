"""JAX's transforms of calls, and the programs that they come to."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import problems
import upsweep
from places import place_named


def calls_in(jax, function, *arrays):
    return jax.jit(function).lower(*arrays).as_text().count("custom_call @upsweep")


@pytest.mark.parametrize("kind", ["cumprod", "cummin", "logcumsumexp", "linear_recurrence"])
def test_second_derivatives(kind):
    place = place_named("jax-cpu")
    check_grads = pytest.importorskip("jax.test_util").check_grads
    fixed = {"marking": "offsets", "initial": True, "final": True, "a": "channel", "complex": False}
    problem = problems.problem(kind, 2, (2, 7, 2), 1, **fixed)
    function = place.jax.jit(lambda *x: problem.call(place.module, problem.marks, *x))
    check_grads(function, list(map(place.put, problem.inputs)), 2, eps=1e-6)


def test_an_operators_own_rules_are_kept():
    """A spike has a slope only because the caller gives it one."""
    place = place_named("jax-cpu")
    jax = place.jax

    @jax.custom_vjp
    def spike(voltage):
        return (voltage > 1).astype(voltage.dtype)

    spike.defvjp(lambda v: (spike(v), v), lambda v, g: (g / (1 + (v - 1) ** 2),))

    def step(voltage, current):
        return 0.9 * voltage * (1 - spike(voltage)) + jax.lax.stop_gradient(voltage) / 50 + current

    def by_loop(x):
        return jax.lax.scan(lambda v, c: (step(v, c),) * 2, 0.0, x)[1].sum()

    def by_scan(x):
        return upsweep.associative_scan(step, x, initial=0.0, sequential=True).sum()

    x = place.put(np.random.default_rng(0).random(50))
    np.testing.assert_allclose(jax.grad(by_scan)(x), jax.grad(by_loop)(x))


def test_derivatives_within_loops_and_checkpoints(jax_place):
    jax = jax_place.jax

    def chunked(a, b):
        def chunk(state, pair):
            return upsweep.linear_recurrence(*pair, initial=state, return_final=True)[::-1]

        return jax.lax.scan(jax.checkpoint(chunk), 0.5, (a.reshape(4, 5), b.reshape(4, 5)))[1].sum()

    def whole(a, b):
        return upsweep.linear_recurrence(a, b, initial=0.5).sum()

    a, b = map(jax_place.put, np.random.default_rng(0).random((2, 20)))
    np.testing.assert_allclose(*(jax.grad(each, (0, 1))(a, b) for each in (chunked, whole)))


def test_the_backward_pass_is_one_kernel():
    """A program for a GPU can be lowered where there is none."""
    jax = place_named("jax-cpu").jax

    def step(a, b, initial):
        def loss(*arrays):
            h, final = upsweep.linear_recurrence(*arrays[:2], initial=arrays[2], return_final=True)
            return (h * h).sum() + final.sum()

        return jax.grad(loss, (0, 1, 2))(a, b, initial)

    x = np.ones((3, 4, 5), "f4")
    lowered = jax.jit(jax.vmap(step)).trace(x, x, x[..., 0]).lower(lowering_platforms=("cuda",))
    assert lowered.as_text().count("custom_call @upsweep") == 2


def test_a_new_number_compiles_nothing(jax_place, caplog):
    b = jax_place.put(np.ones(13))
    with jax_place.jax.log_compiles():
        for a in (0.5, 0.25):
            caplog.clear()
            h = jax_place.get(upsweep.linear_recurrence(a, b, initial=a))
            assert h[0] == a * a + 1 and ("Compiling" in caplog.text) == (a == 0.5)


def test_vmap_is_one_call(jax_place):
    jax, x = jax_place.jax, jax_place.put(np.ones((6, 5, 4)))
    mapped = jax.vmap(jax.vmap(upsweep.cumsum), 1)
    assert calls_in(jax, mapped, x) == 1 and "while" not in jax.jit(mapped).lower(x).as_text()
    np.testing.assert_array_equal(mapped(x), np.ones((5, 6, 4)).cumsum(2))


def test_a_program_from_the_cache_runs_in_a_new_process(tmp_path):
    place_named("jax-cpu")
    program = f"""if True:
        import jax, upsweep
        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_compilation_cache_dir", {str(tmp_path)!r})
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.config.update("jax_log_compiles", True)
        assert upsweep.cumsum(jax.numpy.arange(4)).tolist() == [0, 1, 3, 6]"""
    for is_cached in (False, True):
        finished = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
        assert (b"cache hit for 'jit_run'" in finished.stderr) == is_cached


def test_the_structs_are_laid_out_as_xlas():
    jax = place_named("jax-cpu").jax
    members = {
        ("api", "Api"): {
            "create_error": "XLA_FFI_Error_Create",
            "get_stream": "XLA_FFI_Stream_Get",
            "get_device": "XLA_FFI_DeviceOrdinal_Get",
        },
        ("call_frame", "CallFrame"): {"about": "ctx", "results": "rets", "named": "attrs"},
        ("buffer", "Buffer"): {"data": "data", "sizes": "dims"},
        ("attributes", "Attrs"): {"values": "attrs"},
        ("metadata", "Metadata"): {"traits": "traits"},
    }
    source = '#include "xla_ffi.hpp"\n#include "xla/ffi/api/c_api.h"\n' + "".join(
        f"static_assert(offsetof(upsweep::detail::python::xla::{own}, {ours}) =="
        f" offsetof(XLA_FFI_{name}, {theirs}));\n"
        for (own, name), each in members.items()
        for ours, theirs in each.items()
    )
    folders = [f"-I{Path(__file__).parents[1] / 'src'}", "-isystem", jax.ffi.include_dir()]
    command = ["g++", "-std=c++17", "-fsyntax-only", *folders, "-xc++", "-"]
    assert subprocess.run(command, input=source.encode()).returncode == 0
