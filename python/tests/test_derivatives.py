"""Results, gradients and tangents of every function, against plain loops in float64."""

import pytest

import problems

KINDS = [*problems.CUMULATIVE, "linear_recurrence"]


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("kind", [*KINDS, "associative_scan"])
def test_every_option(training_place, kind, seed):
    problems.check(training_place, problems.problem(kind, seed))
