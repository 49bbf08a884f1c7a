"""Generalised advantage estimation for a batch of rollouts, in which episodes end anywhere."""

import jax
import jax.numpy as jnp
import numpy

import upsweep

DISCOUNT, DECAY = 0.99, 0.95


@jax.jit  # type: ignore[untyped-decorator]
def advantages(rewards: jax.Array, values: jax.Array, ends: jax.Array) -> jax.Array:
    """The arrays are (environments, steps). `values` has one more step, to go on from."""
    errors = rewards + DISCOUNT * jnp.where(ends, 0, values[:, 1:]) - values[:, :-1]
    # A flag marks the first step of an episode, which follows the end of the last.
    starts = jnp.roll(ends, 1, 1)
    return upsweep.linear_recurrence(DISCOUNT * DECAY, errors, reverse=True, flags=starts)


def main() -> None:
    random = numpy.random.default_rng(0)
    rewards, values = random.normal(size=(64, 500)), random.normal(size=(64, 501))
    ends = random.random(rewards.shape) < 0.02
    found = advantages(rewards, values, ends)

    later = numpy.zeros(64)
    for step in reversed(range(500)):
        goes_on = DISCOUNT * ~ends[:, step]
        later = rewards[:, step] + goes_on * (values[:, step + 1] + DECAY * later) - values[:, step]
        numpy.testing.assert_allclose(found[:, step], later, atol=1e-4)
    print(f"The advantages of {ends.sum()} episodes are those of a loop.")


if __name__ == "__main__":
    main()
