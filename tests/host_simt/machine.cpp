// The scheduler, and the places where threads wait for each other.

#include "machine.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "state.hpp"

namespace host_simt {
namespace {

constexpr unsigned most_resident_blocks = 6;

std::minstd_rand dice;  // NOLINT(bugprone-throwing-static-initialization): it only stores a seed.
std::vector<std::unique_ptr<fiber>> idle_fibers;

void wake(std::vector<thread*>& sleepers) {
  for (thread* sleeper : sleepers) sleeper->home->ready.push_back(sleeper);
  sleepers.clear();
}

void meet(std::vector<thread*>& waiting, std::size_t everyone) {
  waiting.push_back(self);
  if (waiting.size() == everyone) wake(waiting);
  fiber::pause();
}

void thread_main() {
  for (;;) {
    (*launched->kernel)();
    require(self->stores.empty(), "a thread ended before its bulk store had read shared memory");
    --self->home->live_threads;
    idle_fibers.push_back(std::move(self->stack));
    fiber::pause();
  }
}

void start_block(unsigned index, int threads, int shared_bytes) {
  block& fresh = launched->resident.emplace_back();
  fresh.index = index;
  fresh.pace = dice() % 4 == 0 ? 1 : 16;
  fresh.live_threads = threads;
  void* shared = nullptr;
  if (posix_memalign(&shared, 128, shared_bytes) != 0) throw std::bad_alloc();
  fresh.shared.reset(std::memset(shared, garbage, shared_bytes));
  fresh.warps.resize((threads + lanes - 1) / lanes);
  fresh.threads.resize(threads);
  for (int i = 0; i < threads; ++i) {
    if (idle_fibers.empty()) idle_fibers.push_back(std::make_unique<fiber>(thread_main));
    thread& member = fresh.threads[i];
    member.home = &fresh;
    member.index = i;
    member.stack = std::move(idle_fibers.back());
    idle_fibers.pop_back();
    fresh.ready.push_back(&member);
  }
}

/// Taking the newest ready thread lets one warp race ahead until a barrier stops it.
void run_burst(block& chosen) {
  const bool races_ahead = dice() % 2 == 0;
  for (auto steps = dice() % 512; steps > 0 && !chosen.ready.empty(); --steps) {
    if (!races_ahead) std::swap(chosen.ready[dice() % chosen.ready.size()], chosen.ready.back());
    self = chosen.ready.back();
    chosen.ready.pop_back();
    self->stack->resume();
    if (launched->broken_rule != nullptr) throw fault(launched->broken_rule);
  }
}

std::vector<unsigned> hostile_order(unsigned blocks) {
  std::vector<unsigned> order(blocks);
  std::iota(order.rbegin(), order.rend(), 0);
  if (dice() % 2 == 0) std::shuffle(order.begin(), order.end(), dice);
  return order;
}

}  // namespace

void seed_schedule(std::uint64_t seed) { dice.seed(seed); }

void run_grid(unsigned blocks, int threads, int shared_bytes, const std::function<void()>& kernel) {
  if (blocks == 0 || shared_bytes > most_shared_bytes) throw fault("an invalid launch");
  grid state;
  state.kernel = &kernel;
  state.blocks = blocks;
  state.shared_bytes = shared_bytes;
  launched = &state;
  const std::size_t room = 1 + dice() % most_resident_blocks;
  const std::vector<unsigned> order = hostile_order(blocks);
  for (auto next = order.begin(); next != order.end() || !state.resident.empty();) {
    while (next != order.end() && state.resident.size() < room) {
      start_block(*next++, threads, shared_bytes);
    }
    const auto is_stuck = [](const block& each) { return each.ready.empty(); };
    if (std::all_of(state.resident.begin(), state.resident.end(), is_stuck)) {
      throw fault("deadlock: every resident thread is waiting");
    }
    for (block& each : state.resident) {
      if (dice() % 16 < each.pace) run_burst(each);
    }
    state.resident.remove_if([](const block& each) { return each.live_threads == 0; });
  }
  launched = nullptr;
}

int thread_index() { return self->index; }
int block_size() { return static_cast<int>(self->home->threads.size()); }
unsigned block_index() { return self->home->index; }
unsigned block_count() { return launched->blocks; }
unsigned char* shared_memory() { return static_cast<unsigned char*>(self->home->shared.get()); }

bool is_shared(const void* pointer) {
  const void* const end = shared_memory() + launched->shared_bytes;
  return !std::less<>()(pointer, self->home->shared.get()) && std::less<>()(pointer, end);
}

bool is_local(const void* pointer) { return self->stack->holds(pointer); }

void sync_block() {
  require(!demands_fences || !self->has_polled_since_fence, "a wait that does not acquire");
  self->has_fenced_since_barrier = false;
  // The next tile may read the same words for reasons of its own.
  self->polled_words.clear();
  meet(self->home->at_barrier, self->home->threads.size());
}

const std::uint32_t* exchange_in_warp(warp_call call, unsigned mask, std::uint32_t word) {
  const int lane = self->index % lanes;
  const int present = std::min(block_size() - (self->index - lane), lanes);
  require((mask >> lane & 1) != 0, "a lane is missing from its own mask");
  exchange& own = self->home->warps[self->index / lanes][mask];
  require(own.waiting.empty() || own.call == call, "lanes met in different warp calls");
  own.call = call;
  std::uint32_t* const words = own.words[own.completed % 2];
  words[lane] = word;
  const std::size_t everyone = __builtin_popcount(mask & ~0U >> (lanes - present));
  if (own.waiting.size() + 1 == everyone) ++own.completed;
  meet(own.waiting, everyone);
  return words;
}

void yield() {
  std::vector<thread*>& ready = self->home->ready;
  ready.push_back(self);
  std::swap(ready.back(), ready[dice() % ready.size()]);
  fiber::pause();
}

void before_poll(const void* word) {
  self->has_polled_since_fence = true;
  std::vector<const void*>& polled = self->polled_words;
  if (self->polled_after == launched->publications &&
      std::find(polled.begin(), polled.end(), word) != polled.end()) {
    launched->polling.push_back(self);
    fiber::pause();
  }
  if (self->polled_after != launched->publications) polled.clear();
  self->polled_after = launched->publications;
  polled.push_back(word);
}

void fence() {
  ++fences;
  self->has_fenced_since_barrier = true;
  self->has_polled_since_fence = false;
}

void after_publish() {
  require(!demands_fences || (self->has_fenced_since_barrier && !self->has_polled_since_fence),
          "a publication that does not release");
  ++launched->publications;
  wake(launched->polling);
  yield();
}

}  // namespace host_simt
