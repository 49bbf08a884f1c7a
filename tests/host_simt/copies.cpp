// Asynchronous copies. Their targets hold garbage until the kernel waits for them.

#include "state.hpp"

namespace host_simt {
namespace {

transfer checked_transfer(void* to, const void* from, int bytes, unsigned alignment, int since) {
  const auto address = [](const void* p) { return reinterpret_cast<std::uintptr_t>(p); };
  require(architecture >= since, "a kind of copy that the GPU lacks");
  require(bytes > 0 && (address(to) | address(from) | bytes) % alignment == 0, "a misaligned copy");
  return {to, from, static_cast<std::size_t>(bytes)};
}

void complete(std::vector<transfer>& pending) {
  yield();
  for (const transfer& each : pending) std::memcpy(each.to, each.from, each.bytes);
  pending.clear();
}

}  // namespace

void start_async_copy(void* shared, const void* global, int bytes) {
  self->copies.push_back(checked_transfer(shared, global, bytes, bytes, 80));
  std::memset(shared, garbage, bytes);
}

void await_async_copies() { complete(self->copies); }

void start_bulk_load(void* shared, const void* global, int bytes, std::uint64_t& completed_loads) {
  const transfer load = checked_transfer(shared, global, bytes, 16, 90);
  require(self->home->loads.emplace(&completed_loads, load).second, "two loads on one counter");
  std::memset(shared, garbage, load.bytes);
}

void await_bulk_load(std::uint64_t& completed_loads, unsigned earlier_loads) {
  if (completed_loads == earlier_loads + 1) return;
  const auto load = self->home->loads.extract(&completed_loads);
  require(!load.empty() && completed_loads == earlier_loads, "a wait for a load never started");
  std::memcpy(load.mapped().to, load.mapped().from, load.mapped().bytes);
  ++completed_loads;
}

void start_bulk_store(void* global, const void* shared, int bytes) {
  self->stores.push_back(checked_transfer(global, shared, bytes, 16, 90));
}

void await_bulk_stores() { complete(self->stores); }

}  // namespace host_simt
