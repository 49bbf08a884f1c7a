import os
import re
import runpy
import subprocess
import sys
import threading
from importlib import metadata, resources
from pathlib import Path

import numpy as np
import pytest

import upsweep
from places import place_named

PROJECT = Path(__file__).parents[2]


def run_python(source):
    finished = subprocess.run([sys.executable, "-c", source], timeout=60, capture_output=True)
    assert finished.returncode == 0, finished.stderr.decode()


def test_no_library_is_needed_or_imported():
    needs = [each for each in metadata.requires("upsweep") if "extra" not in each]
    assert [re.split("[<>=]", each)[0] for each in needs] == ["cuda-pathfinder"]
    run_python(
        "import sys, upsweep; assert not {'numpy', 'torch', 'jax', 'cupy', 'cuda'} & {*sys.modules}"
    )


def test_show_config(capsys):
    upsweep.show_config()
    facts = dict(line.split(": ", 1) for line in capsys.readouterr().out.splitlines())
    assert facts["upsweep"] == upsweep.__version__
    assert facts["Kernel cache"] == os.environ["UPSWEEP_CACHE_DIR"]
    assert {"GPU driver", "NVRTC", "C++ compiler", "CPU vector kernels"} < facts.keys()


def test_the_package_is_typed_and_has_its_version():
    assert (resources.files("upsweep") / "py.typed").is_file()
    assert upsweep.__version__ == metadata.version("upsweep")


def test_include_dir_has_the_headers():
    source = b"#include <upsweep/upsweep.hpp>\nauto layout = upsweep::rows{1, 2};"
    command = ["g++", "-std=c++17", "-fsyntax-only", "-I", upsweep.include_dir(), "-xc++", "-"]
    assert subprocess.run(command, input=source).returncode == 0
    assert os.path.isfile(os.path.join(upsweep.include_dir(), "upsweep", "block.cuh"))


def test_the_gil_is_released():
    x = np.ones(1 << 23)
    out = np.zeros_like(x)
    worker = threading.Thread(target=upsweep.logcumsumexp, args=[x], kwargs={"out": out})
    worker.start()
    has_seen_it_midway = False
    while worker.is_alive():
        has_seen_it_midway |= bool(out[0] != 0 and out[-1] == 0)
    assert has_seen_it_midway


def test_a_forked_child_can_scan():
    run_python("""if True:
        import multiprocessing, numpy, upsweep
        def total(_):
            return upsweep.cumsum(numpy.ones(1 << 20))[-1]
        total(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map_async(total, [0]).get(20) == [1 << 20]""")


def test_a_forked_child_can_be_first_to_import():
    """The parent's OpenMP threads come from another library, and the child does not have them."""
    run_python("""if True:
        import ctypes, multiprocessing, numpy
        idle = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(idle, None, 2, 0)
        def total(_):
            import upsweep
            return upsweep.cumsum(numpy.ones(1 << 20))[-1]
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map_async(total, [0]).get(20) == [1 << 20]""")


def manual_examples():
    for page in (PROJECT / "README.md", PROJECT / "docs/python.md", PROJECT / "docs/training.md"):
        blocks = re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        for number, source in enumerate(blocks):
            yield pytest.param(source, id=f"{page.stem}-{number}")


@pytest.mark.parametrize("source", list(manual_examples()))
def test_examples_in_the_manual(optimised, source):
    """Each ends in an assertion of its own."""
    assert "assert" in source
    code = compile(source, "example", "exec")
    for library in ("torch", "jax"):
        if f"import {library}" in source:
            place_named(f"{library}-{'gpu' if 'cuda' in source else 'cpu'}")
    exec(code, {})


def test_the_raw_kernel_example():
    place_named("cupy-gpu")
    assert runpy.run_path(PROJECT / "examples/raw_kernel.py")["is_right"]()


@pytest.mark.parametrize("name", ["min_gru", "advantages", "transmittance"])
def test_the_training_examples(name, capsys):
    """Each asserts what it claims, and uses a GPU if there is one."""
    place_named("jax-cpu" if name == "advantages" else "torch-cpu")
    runpy.run_path(f"{PROJECT}/examples/{name}.py", run_name="__main__")
    assert capsys.readouterr().out
