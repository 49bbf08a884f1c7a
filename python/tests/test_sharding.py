"""JAX arrays that are split among four devices, which are virtual ones of the CPU."""

import re

import numpy as np
import pytest

import problems
import upsweep
from places import place_named

SHAPE = (4, 48, 6)
COLLECTIVE = re.compile(r"= (.*) (?:all-gather|all-reduce|all-to-all|collective-permute)\S*\(")


class Mesh:
    def __init__(self, spec, kind="Auto"):
        self.place = place_named("jax-cpu")
        self.jax, self.spec = self.place.jax, spec
        types = (getattr(self.jax.sharding.AxisType, kind),) * 2
        devices = np.reshape(self.jax.devices("cpu"), (2, 2))
        self.mesh = self.jax.sharding.Mesh(devices, ("x", "y"), axis_types=types)

    def sharding(self, *spec):
        return self.jax.NamedSharding(self.mesh, self.jax.sharding.PartitionSpec(*spec))

    def put(self, items):
        """Arrays of the whole shape are split, and every device has the rest."""
        return self.jax.device_put(items, self.sharding(*self.spec * (items.shape == SHAPE)))

    def most_items_sent(self, function, *arrays):
        program = self.jax.jit(function).lower(*arrays).compile().as_text()
        shapes = re.findall(r"\[([\d,]*)\]", " ".join(COLLECTIVE.findall(program)))
        return max((np.prod([int(x) for x in each.split(",") if x]) for each in shapes), default=0)


ALONG_TIME, BESIDE_TIME, BOTH = (None, ("x", "y")), ("x", None, "y"), ("x", "y")
CASES = [
    ("cumsum", ALONG_TIME, {"marking": "", "form": "include_initial"}),
    ("cumsum", ALONG_TIME, {"marking": "offsets", "form": "exclusive", "sequential": True}),
    ("cumprod", BOTH, {"marking": "keys", "form": "exclusive", "reverse": False}),
    ("cummax", ALONG_TIME, {"marking": "flags", "reverse": True}),
    ("logcumsumexp", ALONG_TIME, {"marking": "offsets", "reverse": True}),
    ("linear_recurrence", ALONG_TIME, {"marking": "", "a": "whole", "complex": True}),
    ("linear_recurrence", BOTH, {"marking": "offsets", "a": "channel", "reverse": True}),
    ("linear_recurrence", ALONG_TIME, {"marking": "flags", "a": "step", "sequential": True}),
    ("linear_recurrence", BESIDE_TIME, {"marking": "offsets", "a": "channel"}),
    (
        "associative_scan",
        ALONG_TIME,
        {"marking": "offsets", "operator": "pairs", "exclusive": True},
    ),
]


@pytest.mark.parametrize(("kind", "spec", "fixed"), CASES)
def test_results_and_derivatives(kind, spec, fixed):
    mesh, fixed = Mesh(spec), {"initial": True, "final": True, "sequential": False, **fixed}
    problems.check(mesh.place, problems.problem(kind, 1, SHAPE, 1, **fixed), mesh.put, False)


def training_step(jax):
    def step(a, b, dh):
        h, pull = jax.vjp(lambda a, b: upsweep.cumsum(upsweep.linear_recurrence(a, b, 1), 1), a, b)
        return h, *pull(dh)

    return step


@pytest.mark.parametrize("kind", ["Auto", "Explicit"])
@pytest.mark.parametrize(("spec", "most"), [(BESIDE_TIME, 0), (ALONG_TIME, 4 * 4 * 6)])
def test_only_carries_are_sent(kind, spec, most):
    """Along time, that is a state from each of the four devices."""
    mesh = Mesh(spec, kind)
    arrays = np.random.default_rng(0).random((3, *SHAPE))
    step, split = training_step(mesh.jax), list(map(mesh.put, arrays))
    assert mesh.most_items_sent(step, *split) == most
    expected = step(*map(mesh.place.put, arrays))
    for found, wanted in zip(mesh.jax.jit(step)(*split), expected, strict=True):
        assert found.sharding.is_equivalent_to(split[0].sharding, 3)
        np.testing.assert_allclose(found, wanted)


@pytest.mark.parametrize("kind", ["Auto", "Explicit"])
@pytest.mark.parametrize("spec", [BESIDE_TIME, ALONG_TIME])
def test_an_eager_call_keeps_the_split(kind, spec):
    x = np.arange(np.prod(SHAPE)).reshape(SHAPE)
    split = Mesh(spec, kind).put(x)
    sums = upsweep.cumsum(split, 1)
    assert sums.sharding.is_equivalent_to(split.sharding, 3)
    np.testing.assert_array_equal(sums, x.cumsum(1))


def test_sequential_keeps_its_bits():
    mesh = Mesh(ALONG_TIME)
    a, b = np.random.default_rng(1).random((2, *SHAPE), "f4")
    found = upsweep.linear_recurrence(mesh.put(a), mesh.put(b), 1, initial=0.3, sequential=True)
    assert (found == upsweep.linear_recurrence(a, b, 1, initial=0.3, sequential=True)).all()


def test_a_shards_own_product_may_leave_the_range():
    mesh, x = Mesh(ALONG_TIME), np.ones(SHAPE, "f4")
    x[:, 11], x[:, 12:24], x[:, 24:36] = 2.0**-120, 2.0**20, 2.0**-20
    np.testing.assert_array_equal(upsweep.cumprod(mesh.put(x), 1), x.cumprod(1))
    b = np.where(np.arange(48)[:, None] == 0, x, 0)
    found = upsweep.linear_recurrence(mesh.put(x), mesh.put(b), 1)
    np.testing.assert_array_equal(found, x.cumprod(1))


def test_a_shards_own_states_may_leave_the_range():
    mesh, (a, b) = Mesh(ALONG_TIME), np.ones((2, *SHAPE), "f4")
    a[0], b[0] = 2.0**20, 1 - 2.0**20
    a[1, 13], b[1] = np.inf, 0
    found = upsweep.linear_recurrence(mesh.put(a), mesh.put(b), 1, initial=1)
    np.testing.assert_array_equal(
        found, upsweep.linear_recurrence(a, b, 1, initial=1, sequential=True)
    )


def test_bad_offsets_are_reported():
    mesh = Mesh(ALONG_TIME)
    scan = mesh.jax.jit(lambda x, offsets: upsweep.cumsum(x, 1, offsets=offsets))
    with pytest.raises(Exception, match=r"offsets\[1\]"):
        scan(mesh.put(np.ones(SHAPE)), np.array([0, 49])).block_until_ready()


@pytest.mark.parametrize("manual", [{"x", "y"}, {"x"}])
@pytest.mark.parametrize("kind", ["linear_recurrence", "associative_scan"])
def test_derivatives_within_shard_map(kind, manual):
    """A weight is the same on every device, and the items are not."""
    mesh = Mesh(("x",))
    jax, specs = mesh.jax, mesh.jax.sharding.PartitionSpec

    def loss(weight, x):
        if kind == "linear_recurrence":
            return upsweep.linear_recurrence(weight, x, 1, initial=weight)
        return upsweep.associative_scan(lambda a, b: a * b * weight, x * (1 + 0.1j), 1).real

    split = jax.shard_map(
        loss,
        mesh=mesh.mesh,
        in_specs=(specs(), specs("x")),
        out_specs=specs("x"),
        axis_names=manual,
    )
    x = np.random.default_rng(2).random(SHAPE)
    found, wanted = (
        jax.jit(jax.grad(lambda *given, f=f: f(*given).sum(), (0, 1)))(0.9, put(x))
        for f, put in ((split, mesh.put), (loss, mesh.place.put))
    )
    problems.assert_close(map(np.asarray, found), map(np.asarray, wanted), 1e-12, kind)
