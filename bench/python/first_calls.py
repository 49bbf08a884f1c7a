"""Times a first call in a new process: with an empty cache, and again once it is filled."""

import os
import subprocess
import sys
import tempfile

CALLS = {
    "cumsum, rows": "upsweep.cumsum(x, 1)",
    "cumsum, columns by offsets": "upsweep.cumsum(x, 0, offsets=offsets)",
    "linear_recurrence, rows": "upsweep.linear_recurrence(x, x)",
    # `backward` would spend its first second on imports.
    "its gradient": "h = upsweep.linear_recurrence(x.requires_grad_(), x); h.grad_fn.apply(x.data)",
    "associative_scan of pairs, rows": "upsweep.associative_scan(compose, (x, x), 1)",
    "associative_scan of six arrays, rows": "upsweep.associative_scan(add, (x,) * 6, 1)",
}
PROGRAM = """
import time, torch, upsweep
compose = lambda p, q: (p[0] * q[0], q[0] * p[1] + q[1])
add = lambda p, q: [one + other for one, other in zip(p, q)]
x, offsets = torch.ones(64, 4096, device="cuda"), torch.tensor([9], device="cuda")
torch.cuda.synchronize()
start = time.perf_counter()
{call}
torch.cuda.synchronize()
print(time.perf_counter() - start)
"""


def seconds(call: str, cache: str) -> float:
    command = [sys.executable, "-c", PROGRAM.format(call=call)]
    # NVRTC has a cache of its own, which the other cases have filled.
    environment = {**os.environ, "UPSWEEP_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
    printed = subprocess.check_output(command, env=environment)
    return round(float(printed), 3)


def first_calls() -> dict[str, list[float]]:
    figures = {}
    with tempfile.TemporaryDirectory() as cache:
        for name, call in CALLS.items():
            figures[name] = [seconds(call, cache), seconds(call, cache)]
            print(name, *figures[name], flush=True)
    return figures
