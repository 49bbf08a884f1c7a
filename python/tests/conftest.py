import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from places import ALL, MUTABLE, place_named
from upsweep._compiling import host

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


@pytest.fixture(scope="session", autouse=True)
def precompiled_headers(tmp_path_factory):
    """Parsing is most of a CPU kernel's compilation, and the tests compile hundreds."""
    plain = host._compile

    @cache
    def header_of(compiler, includes):
        header = tmp_path_factory.mktemp("headers") / "all.hpp"
        header.write_text(includes)
        options = *host._OPTIONS, *host.INCLUDE_OPTIONS
        subprocess.run([compiler, *options, "-c", "-xc++-header", header], check=True)
        return header

    def compile_kernel(command, source):
        # A test that names its own compiler or options gets just those.
        if "CXX" not in os.environ:
            includes = re.match(r"(#include .*\n)*", source)[0]
            command = [*command, "-include", header_of(command[0], includes)]
        return plain(command, source)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(host, "_compile", compile_kernel)
        yield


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
