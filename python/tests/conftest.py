import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from places import ALL, MUTABLE, place_named

# Or JAX takes most of the GPU's memory from the other libraries.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# For sharded arrays.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
os.environ.setdefault("UPSWEEP_CACHE_DIR", str(Path(__file__).parents[2] / "build/kernels"))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.load_profile("seeded")


def places_fixture(names):
    @pytest.fixture(scope="session", params=names)
    def fixture(request):
        return place_named(request.param)

    return fixture


place = places_fixture(ALL)
mutable_place = places_fixture(MUTABLE)
torch_place = places_fixture(["torch-cpu", "torch-gpu"])
jax_place = places_fixture(["jax-cpu", "jax-gpu"])
training_place = places_fixture(["torch-cpu", "torch-gpu", "jax-cpu", "jax-gpu"])
stream_place = places_fixture(["torch-gpu", "cupy-gpu"])
# The kernels are the same whichever library calls them.
kernel_place = places_fixture(["numpy", "torch-gpu"])
