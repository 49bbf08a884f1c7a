import os
import shutil
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from places import ALL, MUTABLE, place_named

# Or JAX takes most of the GPU's memory from the other libraries.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
# For sharded arrays.
os.environ["JAX_NUM_CPU_DEVICES"] = "4"
# Most of JAX's programs run once, on a few items.
os.environ["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "true"
# These halve the time that XLA takes to compile for a CPU. It ends the process at a flag that it
# does not know, so they are for the release that has been tried.
if any(each.version.startswith("0.10.") for each in metadata.distributions(name="jaxlib")):
    os.environ.setdefault(
        "XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
    )
# Idle threads would spin on cores that other work needs. OpenMP reads this as upsweep is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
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


@pytest.fixture(scope="session")
def header_for(tmp_path_factory):
    """Parsing is half of a CPU kernel's compilation, and the tests compile hundreds."""
    from upsweep._compiling import host

    @cache
    def precompiled(command, options, names):
        header = tmp_path_factory.mktemp("headers") / "all.hpp"
        header.write_text("".join(f'#include "{name}"\n' for name in names))
        options = *options, *host.INCLUDE_OPTIONS
        subprocess.run([*command, *options, "-c", "-xc++-header", header], check=True)
        return header

    def header_of(command, *more):
        names = "adjoint.hpp", "jobs.hpp", "recurrence.hpp", *more
        return precompiled(tuple(command), host._OPTIONS, names)

    return header_of


@pytest.fixture(scope="session", autouse=True)
def quick_compilation(header_for):
    """Most kernels run once, on a few items, and are not worth optimising."""
    from upsweep._compiling import host

    plain = host._compile
    linker = ["-fuse-ld=gold"] if shutil.which("ld.gold") else []

    def compile_kernel(command, source):
        # A test that names its own compiler or options gets just those.
        if "CXX" not in os.environ:
            command = [*command, "-include", header_for(command)]
        return plain(command, source)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(host, "_compile", compile_kernel)
        patch.setattr(host, "_OPTIONS", (*host._OPTIONS, *linker, "-O0"))
        yield


@pytest.fixture
def optimised(monkeypatch):
    """The test's kernels are optimised, as a user's are."""
    from upsweep._compiling import host, launches

    monkeypatch.setattr(host, "_OPTIONS", tuple(x for x in host._OPTIONS if x != "-O0"))
    host.kernel.cache_clear()
    launches.launch_for.cache_clear()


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
