#include "stream_memory.cuh"

#include <map>

namespace upsweep::python {
namespace {

namespace simt = detail::simt;

/// The device's own pool gives all its memory back at each wait, and the next call would then spend
/// longer allocating than scanning.
cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  cudaMemPool_t pool = nullptr;
  simt::check(cudaMemPoolCreate(&pool, &properties), "cannot create a pool for scratch");
  std::uint64_t kept_bytes = std::uint64_t{256} << 20;
  simt::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
              "cannot set up the pool for scratch");
  int streams_may_wait_for_each_other = 0;
  simt::check(cudaMemPoolSetAttribute(pool, cudaMemPoolReuseAllowInternalDependencies,
                                      &streams_may_wait_for_each_other),
              "cannot set up the pool for scratch");
  return pool;
}

cudaMemPool_t pool_of(int device) {
  static std::mutex guard;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard lock(guard);
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) pool = make_pool(device);
  return pool;
}

}  // namespace

borrowed_memory::borrowed_memory(std::size_t bytes, cudaStream_t stream) : stream_(stream) {
  if (simt::is_capturing(stream)) {
    // The graph then owns the memory, whichever pool is named.
    memory_ = simt::allocate(bytes, stream);
  } else {
    simt::check(cudaMallocFromPoolAsync(&memory_, bytes, pool_of(simt::current_device()), stream),
                "cannot allocate ", bytes, " bytes of scratch");
  }
}

borrowed_memory::~borrowed_memory() {
  // Only a broken context or capture refuses, and the stream's owner hears of that.
  if (cudaFreeAsync(memory_, stream_) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

kept_gpu* kept_gpu::of(cudaStream_t stream) {
  // A handle is used again after its stream is destroyed, and an id never is.
  unsigned long long id = 0;
  simt::check(cudaStreamGetId(stream, &id), "cannot use the stream");
  static std::mutex table_guard;
  static auto& by_id = *new std::map<unsigned long long, kept_gpu>;
  const std::lock_guard lock(table_guard);
  if (by_id.size() == most_streams && by_id.count(id) == 0) return nullptr;
  return &by_id.try_emplace(id, stream).first->second;
}

}  // namespace upsweep::python
