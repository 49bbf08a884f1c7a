#include <taskflow/cuda/algorithm/scan.hpp>

#include <upsweep/compat/cub.cuh>
#include <upsweep/upsweep.hpp>

void scan_on_gpu(int* items, int n) { upsweep::inclusive_scan(upsweep::gpu{}, items, items, n); }
