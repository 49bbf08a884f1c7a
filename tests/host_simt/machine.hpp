// A GPU played by the host, so that the real kernel source runs where there is none.
//
// The headers under upsweep/simt/ in this folder take the place of the library's and call this.
// Each thread is a fiber. A few blocks are resident at once. The seed decides how many, the order
// they start in, which of them crawl, and which thread runs next. Asynchronous copies happen at the
// last moment that the kernel allows. It does not model a weak memory order, but it can check where
// the fences are.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>

namespace host_simt {

/// A kernel deadlocked or broke a rule of the hardware.
class fault : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

void seed_schedule(std::uint64_t seed);

/// The compute capability that kernels see, which decides the copies they may use.
inline int architecture = 90;
/// A block has more only if its kernel opts in.
inline int most_shared_bytes = 48 << 10;

/// While it is set, each publication must be a release of what the block has read, and each wait an
/// acquire before the block goes on.
inline bool demands_fences = false;
inline int fences = 0;

/// Runs `kernel` on every thread of every block, and returns when all have ended.
void run_grid(unsigned blocks, int threads, int shared_bytes, const std::function<void()>& kernel);

// The rest is for the running thread.

int thread_index();
int block_size();
unsigned block_index();
unsigned block_count();
unsigned char* shared_memory();
bool is_shared(const void* pointer);
bool is_local(const void* pointer);

void sync_block();

enum class warp_call { barrier, vote, shuffle };

/// Waits for the lanes in `mask` that the block has, and returns the 32 words that they brought.
/// The other lanes' words are garbage.
const std::uint32_t* exchange_in_warp(warp_call call, unsigned mask, std::uint32_t word);

/// Lets other threads run.
void yield();

/// Sleeps if the thread has already polled `word` and no thread has published anything since.
void before_poll(const void* word);
void after_publish();
void fence();

void start_async_copy(void* shared, const void* global, int bytes);
void await_async_copies();
void start_bulk_load(void* shared, const void* global, int bytes, std::uint64_t& completed_loads);
void await_bulk_load(std::uint64_t& completed_loads, unsigned earlier_loads);
void start_bulk_store(void* global, const void* shared, int bytes);
void await_bulk_stores();

}  // namespace host_simt
