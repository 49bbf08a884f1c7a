#include <upsweep/upsweep.hpp>

void scan_on_gpu(int* items, int n) { upsweep::inclusive_scan(upsweep::gpu{}, items, items, n); }
