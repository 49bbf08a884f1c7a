// One thread's two passes over a chunk of a column: first its total, then its results.
#pragma once

#include <upsweep/gpu/columns/tile.cuh>
#include <upsweep/gpu/tile_arrays.cuh>

namespace upsweep::detail {

template <class Job>
class chunk_run {
  using shape = tile_shape<Job>;
  using accumulator = typename Job::accumulator;
  using result = typename shape::result;

 public:
  /// Init is read here and once, since `totals` may be `init_from`.
  UPSWEEP_DEVICE chunk_run(Job& job, const tile_arrays<Job>& tile, const column_chunk& chunk,
                           bool starts_line)
      : job_(job), tile_(tile), chunk_(chunk), starts_line_(starts_line) {
    if constexpr (Job::has_init) {
      if (starts_line) init_ = device::init_of(job, chunk.line);
    }
  }

  UPSWEEP_DEVICE typename Job::stretch summarize() {
    return device::fold(
        job_.op, first_operand(), chunk_.count - 1,
        [&](auto visit) {
          for_each_later_item([&](int /*place*/, const accumulator& value) { visit(value); });
        },
        [&](int i) { return operand_at(chunk_.first + (i + 1) * chunk_.stride); });
  }

  /// Returns the running value after the chunk.
  template <class Carry>
  UPSWEEP_DEVICE accumulator scan(const Carry& before) {
    const box<accumulator> start = before.start();
    box<accumulator> running =
        device::combine_unless(starts_line_, job_.op, *start, first_operand());
    box<accumulator> through = before.finish(*running, job_.op);
    if (!job_.writes_exclusive()) {
      store(chunk_.first, *through);
    } else if (!starts_line_) {
      store(chunk_.first, before.finish(*start, job_.op));
    } else if constexpr (Job::has_init) {
      store(chunk_.first, *init_);
    } else if constexpr (Job::exclusive) {
      store(chunk_.first, detail::first_result(job_));
    }

    for_each_later_item([&](int place, const accumulator& value) {
      const accumulator previous = *through;
      running = device::combine(job_.op, *running, value);
      through = before.finish(*running, job_.op);
      store(place, job_.writes_exclusive() ? previous : *through);
    });
    return *through;
  }

 private:
  UPSWEEP_DEVICE accumulator operand_at(int place) {
    return tile_.template load<1>(place).operand(job_, 0);
  }

  UPSWEEP_DEVICE accumulator first_operand() {
    const accumulator value = operand_at(chunk_.first);
    return Job::has_init && starts_line_ ? device::combine(job_.op, *init_, value) : value;
  }

  template <class Visit>
  UPSWEEP_DEVICE void for_each_later_item(Visit visit) {
    int place = chunk_.first + chunk_.stride;
    int left = chunk_.count - 1;
    const auto visit_pack = [&](int item, const auto& loaded) {
      visit(item, loaded.operand(job_, 0));
    };
    const auto cover = [&](auto batch) {
      constexpr int count = decltype(batch)::value;
      UPSWEEP_UNROLL(1)
      for (; left >= count; left -= count, place += count * chunk_.stride) {
        tile_.template visit_batch<1, count>(place, chunk_.stride, visit_pack);
      }
    };
    if constexpr (shape::item_bytes <= 12) cover(std::integral_constant<int, 8>{});
    if constexpr (shape::item_bytes <= 32) cover(std::integral_constant<int, 3>{});
    cover(std::integral_constant<int, 1>{});
  }

  template <class Value>
  UPSWEEP_DEVICE void store(int place, const Value& value) {
    pack<result, 1>{{device::convert<result>(value)}}.store(tile_.results + place);
  }

  Job& job_;
  tile_arrays<Job> tile_;
  column_chunk chunk_;
  bool starts_line_;
  box<accumulator> init_;
};

}  // namespace upsweep::detail
