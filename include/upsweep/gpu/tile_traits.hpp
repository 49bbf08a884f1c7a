// What a job's types decide about its tiles.
//
// A block parks a tile of items in shared memory, with an array of cells for each input and output.
// Items wait there in their own types, so that plain copies can move them, and an output takes over
// the cells of an input of its size. Where that would take more room than `scratch_bytes` allows
// for, or a type is unknown, the tile holds accumulators instead: inputs are then lifted as they
// load, or results projected as they are stored.
#pragma once

#include <upsweep/block/slots.cuh>
#include <upsweep/gpu/line_cursor.cuh>
#include <upsweep/gpu/log_sums.cuh>
#include <upsweep/gpu/sizes.hpp>
#include <upsweep/gpu/tuning.hpp>

namespace upsweep::detail {

/// An array's items, if they can wait in a tile. The other inputs of a zip are read at each use.
template <class Array, class Item = value_of<Array>>
using cell_for =
    std::conditional_t<is_byte_copyable<Item> && alignof(Item) <= array_slack_bytes &&
                           !is_repeated<Array> && !has_line_cursor<Array> && !is_item_places<Array>,
                       Item, absent>;

template <class T>
inline constexpr int cell_bytes = is_present<T> ? sizeof(T) : 0;

/// What a block needs to count its tile's segments, and to learn how many came before.
template <int Warps>
struct alignas(vector_bytes) counting_memory {
  int counts[Warps];
  found_parts<index_t> found;
};

/// The size of a cell in each of some arrays, or 0 for an array that has none.
struct cell_sizes {
  constexpr int sum() const {
    int total = 0;
    for (const int size : bytes) total += size;
    return total;
  }

  int bytes[most_zipped];
};

template <class Arrays, int... Indices>
constexpr cell_sizes own_cell_sizes(index_list<Indices...> /*indices*/) {
  return {{cell_bytes<cell_for<array_type<Indices, Arrays>>>...}};
}

/// Whether `test(index)` holds for every index under Count.
template <template <int> class Test, int... Indices>
constexpr bool holds_for(index_list<Indices...> /*indices*/) {
  return (Test<Indices>::value && ...);
}

struct cell_sharing {
  /// For each result, the input whose cells it takes over, or -1.
  int inputs[most_zipped];
  /// The arrays that the tile then has, and their bytes for one item.
  int arrays;
  int item_bytes;
};

constexpr cell_sharing share_cells(cell_sizes inputs, cell_sizes results) {
  cell_sharing shared{{}, 0, inputs.sum()};
  for (const int bytes : inputs.bytes) shared.arrays += bytes > 0 ? 1 : 0;
  for (int result = 0; result < most_zipped; ++result) {
    const int bytes = results.bytes[result];
    int input = 0;
    while (input < most_zipped && inputs.bytes[input] != bytes) ++input;
    shared.inputs[result] = input < most_zipped ? input : -1;
    if (input < most_zipped) {
      inputs.bytes[input] = 0;
    } else if (bytes > 0) {
      ++shared.arrays;
      shared.item_bytes += bytes;
    }
  }
  return shared;
}

constexpr bool cells_fit(cell_sizes inputs, cell_sizes results, int most_bytes) {
  return share_cells(inputs, results).item_bytes <= most_bytes;
}

/// Fills in what follows from the sizes of the cells. An item takes at least `job.item_bytes`.
constexpr job_sizes with_cells(job_sizes job, cell_sizes inputs, cell_sizes results) {
  const cell_sharing shared = share_cells(inputs, results);
  job.arrays = shared.arrays;
  job.item_bytes = max_of(job.item_bytes, shared.item_bytes);
  job.read_bytes = max_of(job.read_bytes + inputs.sum(), 1);
  job.written_bytes = results.sum();
  job.narrowest_result_bytes = job.narrowest_bytes = job.item_bytes;
  job.pack_items = vector_bytes;
  job.granule = 1;
  for (int i = 0; i < 2 * most_zipped; ++i) {
    const int bytes = i < most_zipped ? inputs.bytes[i] : results.bytes[i - most_zipped];
    if (bytes == 0) continue;
    job.narrowest_bytes = min_of(job.narrowest_bytes, bytes);
    job.pack_items = min_of(job.pack_items, most_pack_items(bytes));
    if (i < most_zipped) {
      job.granule = max_of(job.granule, vector_bytes / static_cast<int>(array_alignment(bytes)));
    } else {
      job.narrowest_result_bytes = min_of(job.narrowest_result_bytes, bytes);
    }
  }
  // Whole packs of a wide zip could make even the least tile too large.
  const index_t least_items = guaranteed_capacity(job.state, most_tile_bytes);
  while (job.pack_items > 1 &&
         capacity_to_hold(least_items, job.threads, job.pack_items) * job.item_bytes >
             most_tile_bytes) {
    job.pack_items /= 2;
  }
  // So could a state for each item, where lines have one step.
  if (job.line_bytes > vector_bytes || capacity_to_hold(least_items, job.threads, job.pack_items) *
                                               (job.item_bytes + job.line_bytes) >
                                           most_tile_bytes) {
    job.line_bytes = 0;
  }
  return job;
}

/// The flags or keys of one line that a job's `map_filler` reads, or `absent`.
template <class Job>
auto marks_of(const Job& job) {
  [[maybe_unused]] constexpr bool fills_map = Job::kind == form::line && !Job::in_order;
  if constexpr (Job::compacts) {
    if constexpr (Job::keeps_by_flags) {
      return job.keep;
    } else {
      return absent{};
    }
  } else if constexpr (has_flags<typename Job::lines_type> && fills_map) {
    return job.lines.heads.flags;
  } else if constexpr (has_keys<typename Job::lines_type> && fills_map) {
    return job.lines.heads.keys;
  } else {
    return absent{};
  }
}

template <class Job>
class tile_traits {
  using accumulator = typename Job::accumulator;
  using state = typename Job::state;
  using lines = typename Job::lines_type;
  using in = typename Job::in_type;
  using out = typename Job::out_type;

 public:
  static constexpr int threads =
      Job::in_order ? sequential_threads : block_threads(sizeof(accumulator));
  static constexpr int warps = threads / 32;

  static constexpr int counting_bytes = Job::numbers_segments ? sizeof(counting_memory<warps>) : 0;

 private:
  static constexpr state_sizes named = state_sizes_of<accumulator>();
  static constexpr cell_sizes own_inputs = own_cell_sizes<in>(indices_of<in>{});
  static constexpr cell_sizes own_outputs = own_cell_sizes<out>(indices_of<out>{});
  static constexpr int most_bytes =
      min_of(most_item_bytes(named), (most_tile_bytes - 2 * most_zipped * array_slack_bytes) /
                                         block_threads(sizeof(accumulator)));
  static constexpr bool has_results = Job::has_out && !Job::picks_items;

  template <int J>
  using has_output_cells = std::bool_constant<(own_outputs.bytes[J] > 0)>;
  static constexpr bool outputs_have_cells =
      has_results && holds_for<has_output_cells>(indices_of<out>{}) &&
      (!Job::compacts || std::is_same_v<value_of<out>, state>);

  /// It needs no cells, and is cheaper to read at each use than to gather.
  static constexpr bool has_only_a_broadcast =
      outputs_have_cells && !Job::expands && (is_repeated<in> || has_line_cursor<in>);

 public:
  /// Whether the inputs wait in their own types. Results wait in theirs too, or else as states.
  static constexpr bool holds_inputs =
      Job::picks_items ||
      ((own_inputs.sum() > 0 || has_only_a_broadcast) &&
       (cells_fit(own_inputs, {{sizeof(state)}}, most_bytes) ||
        ((outputs_have_cells || !Job::has_out) && cells_fit(own_inputs, own_outputs, most_bytes))));
  static constexpr int input_count = holds_inputs ? array_count<in> : 1;
  template <int I>
  using input = std::conditional_t<holds_inputs, cell_for<array_type<I, in>>, accumulator>;
  /// Whether loading an input is a plain copy of bytes.
  template <int I>
  static constexpr bool copies_input =
      holds_inputs && (std::is_same_v<array_type<I, in>, const input<I>*> ||
                       is_partly_consecutive<array_type<I, in>>);
  static constexpr cell_sizes input_cells =
      holds_inputs ? own_inputs : cell_sizes{{sizeof(accumulator)}};

  /// Whether the outputs wait in their own types. A projection then needs its inputs in the tile.
  static constexpr bool holds_outputs = outputs_have_cells &&
                                        cells_fit(input_cells, own_outputs, most_bytes) &&
                                        (holds_inputs || !Job::has_projection);

 private:
  using total_cell = cell_for<typename Job::totals_type>;
  using held = std::conditional_t<!Job::has_out && is_present<total_cell> &&
                                      sizeof(total_cell) <= vector_bytes,
                                  total_cell, std::conditional_t<holds_inputs, state, accumulator>>;

 public:
  template <int J>
  using result = std::conditional_t<holds_outputs, cell_for<array_type<J, out>>, held>;
  template <int J>
  static constexpr bool copies_result =
      holds_outputs && std::is_same_v<array_type<J, out>, result<J>*>;
  /// What a thread's scan gives for each item.
  using scanned = std::conditional_t<holds_outputs, typename Job::result, held>;

  /// Threads would scatter the totals of short lines. They are collected from the tile instead
  /// where it holds them anyway, or for a reduce where scanning in it needs no extra room.
  static constexpr bool collects_totals =
      Job::has_totals && !Job::in_order && Job::kind != form::columns &&
      (Job::kind == form::rows || is_segmented<lines>) &&
      (Job::has_out ? !Job::exclusive && std::is_same_v<result<0>, state> &&
                          !(holds_outputs && (is_zip<out> || Job::has_projection))
                    : share_cells(input_cells, {{sizeof(held)}}).inputs[0] >= 0);
  static constexpr int result_count =
      holds_outputs ? array_count<out> : (has_results || collects_totals ? 1 : 0);
  static constexpr cell_sizes result_cells =
      holds_outputs ? own_outputs : cell_sizes{{result_count * int{sizeof(held)}}};
  static constexpr cell_sharing sharing = share_cells(input_cells, result_cells);

  using marks_type = decltype(detail::marks_of(std::declval<Job>()));
  using mark = value_of<marks_type>;
  static constexpr int mark_bytes = std::is_same_v<marks_type, const mark*> ? sizeof(mark) : 0;
  /// See `map_filler`. Flags of one byte are few enough to go through registers. Keys that may be
  /// written out are worth a wider tile.
  static constexpr bool stages_marks = mark_bytes > (has_keys<lines> ? 0 : 1) &&
                                       is_byte_copyable<mark>&& mark_bytes <=
                                           max_of(sharing.item_bytes,
                                                  Job::numbers_segments ? vector_bytes : 0);

  /// Whether a thread may meet many numbered lines, each with an init or a total. See
  /// gpu/line_states.cuh.
  static constexpr bool may_have_many_lines =
      !Job::in_order && !Job::expands &&
      (is_segmented<lines> ? has_offsets<lines> && Job::kind != form::columns
                           : Job::kind != form::line);
  static constexpr bool could_stage_inits = may_have_many_lines && Job::has_init_per_line;
  /// The lanes that take columns write neighbouring totals anyway.
  static constexpr bool could_stage_totals =
      may_have_many_lines && Job::has_totals && !collects_totals && Job::kind != form::columns;

  /// Whether a tile can load while the results of the last are still being stored. It waits for
  /// those during its look-back, which an expansion lacks.
  static constexpr bool defers_store_wait =
      !stages_marks && !Job::expands &&
      sharing.item_bytes == input_cells.sum() + result_cells.sum();

  /// Whether runs and tiles are cut from the start of each row. See gpu/grouping.hpp.
  static constexpr bool cuts_each_row =
      Job::kind == form::rows && !Job::is_exact && !is_segmented<lines>;

  /// What runs and tiles pass on. See gpu/log_sums.cuh for the exception.
  using stretch = std::conditional_t<Job::has_out && !Job::in_order &&
                                         std::is_same_v<typename Job::op_type, log_add_exp> &&
                                         std::is_same_v<accumulator, float>,
                                     exponential_sum, typename Job::stretch>;

  /// See `carry`. A reduce has no outputs to keep in order.
  static constexpr bool nested =
      Job::has_out && !Job::in_order && is_real_sum<typename Job::op_type, stretch>;
  template <int Levels>
  using carry_of = carry<accumulator, typename Job::op_type, Levels, nested, stretch>;

 private:
  template <int I>
  using is_copied_or_absent = std::bool_constant<copies_input<I> || !is_present<input<I>>>;
  template <int J>
  using is_copied_result = std::bool_constant<copies_result<J>>;
  template <int I>
  using needs_no_offset =
      std::bool_constant<is_present<input<I>> || is_repeated<array_type<I, in>>>;
  template <int I>
  using needs_no_cursor = std::bool_constant<!has_line_cursor<array_type<I, in>>>;
  template <int I>
  using needs_no_place = std::bool_constant<!is_item_places<array_type<I, in>>>;

 public:
  /// Whether a thread must keep its `line_cursor`s at its item, and say where that lies.
  static constexpr bool has_cursors = holds_inputs && !holds_for<needs_no_cursor>(indices_of<in>{});
  static constexpr bool has_places = holds_inputs && !holds_for<needs_no_place>(indices_of<in>{});
  static constexpr bool copies_inputs =
      holds_for<is_copied_or_absent>(indices_below<input_count>{});
  static constexpr bool copies_results =
      holds_outputs && holds_for<is_copied_result>(indices_of<out>{});
  /// Whether anything is read from the caller's inputs after the tile has loaded.
  static constexpr bool rereads_inputs =
      !holds_for<needs_no_offset>(indices_below<input_count>{}) ||
      (Job::has_projection && !holds_outputs);

  /// A stretch that goes back to the start of its line. A wide one needs only its state.
  using running = std::conditional_t<Job::keeps_range, state, stretch>;

  static constexpr job_sizes make_sizes() {
    job_sizes job{};
    job.state = named.with_places(has_places);
    job.accumulator_bytes = sizeof(accumulator);
    job.total_bytes = Job::compacts ? sizeof(index_t) : sizeof(stretch);
    job.running_bytes = sizeof(running);
    job.threads = threads;
    job.read_bytes = mark_bytes;
    job.item_bytes = stages_marks ? mark_bytes : 1;
    job.counting_bytes = counting_bytes;
    job.waits_to_write = Job::has_out || Job::numbers_segments;
    job.numbers_segments = Job::numbers_segments;
    job.is_exact = Job::is_exact;
    job.in_order = Job::in_order;
    job.keeps_range = Job::keeps_range;
    job.has_places = has_places;
    job.copies_inputs = copies_inputs;
    job.cuts_as_without_totals = nested && !Job::has_init_per_line;
    job.widens = input_count == 1 && copies_input<0> && result_count == 1 &&
                 result_cells.sum() >= 4 * input_cells.sum();
    job.may_overlap = copies_inputs && !rereads_inputs && copies_results && !Job::has_totals;
    // A tile takes so long over wide marks that a prefetch far ahead would come too soon or too
    // late.
    // A backward pass has memory busy enough without it.
    job.prefetches = copies_inputs && mark_bytes <= 1 && !has_places;
    job.has_map = is_present<marks_type> || is_segmented<lines> || Job::picks_items;
    job.line_bytes = could_stage_inits || could_stage_totals ? sizeof(state) : 0;
    return with_cells(job, input_cells, result_cells);
  }
};

template <class Job>
inline constexpr job_sizes sizes_of_job = tile_traits<Job>::make_sizes();

template <class Job>
inline constexpr bool stages_inits =
    tile_traits<Job>::could_stage_inits && sizes_of_job<Job>.line_bytes > 0;
template <class Job>
inline constexpr bool stages_totals =
    tile_traits<Job>::could_stage_totals && sizes_of_job<Job>.line_bytes > 0;

}  // namespace upsweep::detail
