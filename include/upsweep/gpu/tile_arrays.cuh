// A tile's items in shared memory, and how they become operands.
#pragma once

#include <upsweep/block/access.cuh>
#include <upsweep/gpu/tile_shape.hpp>

namespace upsweep::detail {

/// Consecutive items of a tile, moved with one instruction where they fit in one. Under -G, an
/// array of default-constructed packs would leave the compiler unable to size the stack.
template <class T, int Count>
struct pack {
  using storage = words<sizeof(T) * Count, array_alignment(sizeof(T) * Count)>;

  UPSWEEP_DEVICE static pack load(const T* shared) {
    const storage bytes = *reinterpret_cast<const storage*>(shared);
    return detail::copy_bytes<pack>(bytes);
  }

  UPSWEEP_DEVICE void store(T* shared) const {
    *reinterpret_cast<storage*>(shared) = detail::copy_bytes<storage>(*this);
  }

  box<T> items[Count];
};

/// `Count` consecutive items of each input, in registers.
template <class Job, int Count>
struct operand_pack {
  using shape = tile_shape<Job>;
  using state = typename Job::state;
  static constexpr int count = Count;

  UPSWEEP_DEVICE typename Job::accumulator operand(Job& job, int i) const {
    if constexpr (Job::has_factor_array) {
      return {device::convert<state>(*factors.items[i]), lifted(job, i)};
    } else if constexpr (Job::is_recurrence) {
      return {job.factors.value, lifted(job, i)};
    } else {
      return lifted(job, i);
    }
  }

  UPSWEEP_DEVICE state lifted([[maybe_unused]] Job& job, int i) const {
    if constexpr (shape::holds_raw_input) {
      return device::lift(job, *inputs.items[i]);
    } else {
      return *inputs.items[i];
    }
  }

  pack<typename shape::input, Count> inputs;
  std::conditional_t<Job::has_factor_array, pack<typename shape::factor, Count>, absent> factors;
};

template <class Job>
struct tile_arrays {
  using shape = tile_shape<Job>;
  using input = typename shape::input;
  using factor = typename shape::factor;
  using result = typename shape::result;

  /// `capacity` is a multiple of 32 items.
  UPSWEEP_DEVICE tile_arrays(void* memory, int capacity)
      : end(static_cast<unsigned char*>(memory)) {
    const auto take = [&](int item_bytes) {
      void* const array = end;
      if (item_bytes > 0) end += capacity * item_bytes + shape::spare_bytes;
      return array;
    };
    inputs = static_cast<input*>(take(shape::input_bytes));
    results = static_cast<result*>(shape::in_place ? memory : take(shape::result_bytes));
    factors = static_cast<factor*>(take(shape::factor_bytes));
  }

  template <int Count>
  UPSWEEP_DEVICE operand_pack<Job, Count> load(int lowest) const {
    if constexpr (Job::has_factor_array) {
      return {pack<input, Count>::load(inputs + lowest),
              pack<factor, Count>::load(factors + lowest)};
    } else {
      return {pack<input, Count>::load(inputs + lowest), {}};
    }
  }

  /// Reads `Batch` packs, `stride` items apart, and then calls `visit(lowest, operands)` for each.
  /// The compiler cannot move a read above the store of an earlier result by itself.
  template <int Count, int Batch, class Visit>
  UPSWEEP_DEVICE void visit_batch(int lowest, int stride, Visit& visit) const {
    visit_each<Count>(lowest, stride, visit, std::make_integer_sequence<int, Batch>{});
  }

  input* inputs;
  result* results;
  unsigned char* end;
  factor* factors;

 private:
  template <int Count, class Visit, int... Steps>
  UPSWEEP_DEVICE void visit_each(int lowest, int stride, Visit& visit,
                                 std::integer_sequence<int, Steps...> /*steps*/) const {
    const operand_pack<Job, Count> loaded[] = {load<Count>(lowest + Steps * stride)...};
    (visit(lowest + Steps * stride, loaded[Steps]), ...);
  }
};

/// What an exclusive scan without init writes first.
template <class Job>
UPSWEEP_DEVICE typename tile_shape<Job>::result first_result(const Job& job) {
  using written = value_or<typename Job::out_type, typename Job::state>;
  return device::convert<typename tile_shape<Job>::result>(device::identity<written>(job.op));
}

}  // namespace upsweep::detail
