"""A segmented block scan in the middle of a CuPy RawKernel.

Each block replaces its row of samples with the length so far of each run of positive ones.
"""

import cupy
import numpy

import upsweep

WIDTH = 256
SOURCE = """
#include <upsweep/block.cuh>

extern "C" __global__ void run_lengths(const float* samples, int* lengths) {
  __shared__ upsweep::block_scratch<int> scratch;
  upsweep::block block{scratch};

  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int is_positive = samples[i] > 0;
  lengths[i] = block.inclusive_scan(is_positive, upsweep::head(!is_positive));
}
"""


def is_right() -> bool:
    kernel = cupy.RawKernel(SOURCE, "run_lengths", ("-std=c++17", "-I" + upsweep.include_dir()))
    samples = numpy.random.default_rng(0).normal(1, 1, (100, WIDTH)).astype(numpy.float32)
    lengths = cupy.empty(samples.shape, cupy.int32)
    kernel((len(samples),), (WIDTH,), (cupy.asarray(samples), lengths))

    expected = (samples > 0).astype(numpy.int32)
    for column in range(1, WIDTH):
        expected[:, column] *= expected[:, column - 1] + 1
    return numpy.array_equal(lengths.get(), expected)


if __name__ == "__main__":
    raise SystemExit(0 if is_right() else "the lengths are wrong")
