// A tile's arrays in shared memory: how their cells become operands, and results become cells.
#pragma once

#include <upsweep/gpu/copy/range.cuh>
#include <upsweep/gpu/tile_traits.hpp>

namespace upsweep::detail {

/// Consecutive cells of a tile, moved with one instruction where they fit in one. Under -G, an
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

/// For an input that has no cells.
template <int Count>
struct pack<absent, Count> {
  UPSWEEP_DEVICE static pack load(const absent* /*shared*/) { return {}; }
};

/// Consecutive cells that a lane reads at once, as packs, and describes in one word of bits.
template <class Job, class T>
struct lane_batch {
  static constexpr int pack_items =
      min_of(sizes_of_job<Job>.pack_items, most_pack_items(sizeof(T)));
  static constexpr int items =
      pack_items * clamped<int>(packs_a_lane * vector_bytes / (pack_items * sizeof(T)), 1,
                                min_of(packs_a_lane, 32 / pack_items));
};

template <class Job, class Inputs = indices_below<tile_traits<Job>::input_count>,
          class Results = indices_below<tile_traits<Job>::result_count>>
class tile_arrays;

/// I counts the inputs, and J the results.
template <class Job, int... I, int... J>
class tile_arrays<Job, index_list<I...>, index_list<J...>> {
  using traits = tile_traits<Job>;
  template <int Index>
  using input = typename traits::template input<Index>;
  template <int Index>
  using array = array_type<Index, typename Job::in_type>;
  template <int Index>
  using result = typename traits::template result<Index>;

 public:
  /// `Count` consecutive cells of each input, in registers.
  template <int Count>
  struct input_packs {
    static constexpr int count = Count;

    list<pack<input<I>, Count>...> packs;
    int lowest;
  };

  template <int Count>
  using result_packs = list<pack<result<J>, Count>...>;

  /// The input whose cells a result takes over, or -1.
  template <int Index>
  static constexpr int home_of = traits::sharing.inputs[Index];

  /// `capacity` is a multiple of 16 items.
  UPSWEEP_DEVICE tile_arrays(void* memory, int capacity)
      : begin(static_cast<unsigned char*>(memory)), end(begin) {
    const auto take = [&](int bytes) {
      void* const start = end;
      if (bytes > 0) end += capacity * bytes + array_slack_bytes;
      return start;
    };
    ((inputs<I>() = static_cast<input<I>*>(take(cell_bytes<input<I>>))), ...);
    ((results<J>() = static_cast<result<J>*>(take(home_of<J> < 0 ? sizeof(result<J>) : 0))), ...);
    rejoin_results();
    if constexpr (Job::numbers_segments) {
      // Staged keys may be wider than the cells.
      constexpr int spare_bytes = sizes_of_job<Job>.item_bytes - traits::sharing.item_bytes;
      end += capacity * spare_bytes + traits::counting_bytes;
    }
  }

  UPSWEEP_DEVICE counting_memory<traits::warps>& counting() const {
    return *reinterpret_cast<counting_memory<traits::warps>*>(end - traits::counting_bytes);
  }

  /// See gpu/line_states.cuh.
  UPSWEEP_DEVICE typename Job::state line_state(index_t line) const {
    return *pack<typename Job::state, 1>::load(state_cell(line)).items[0];
  }

  UPSWEEP_DEVICE void set_line_state(index_t line, const typename Job::state& state) const {
    pack<typename Job::state, 1>{{state}}.store(state_cell(line));
  }

  /// After inputs have moved.
  UPSWEEP_DEVICE void rejoin_results() {
    ((results<J>() = home_of<J> < 0
                         ? results<J>()
                         : reinterpret_cast<result<J>*>(inputs<max_of(home_of<J>, 0)>())),
     ...);
  }

  template <int Index>
  UPSWEEP_DEVICE input<Index>*& inputs() {
    return detail::entry<Index>(inputs_);
  }

  template <int Index>
  UPSWEEP_DEVICE result<Index>*& results() {
    return detail::entry<Index>(results_);
  }

  template <int Count>
  UPSWEEP_DEVICE input_packs<Count> load(int lowest) const {
    return {{{pack<input<I>, Count>::load(detail::entry<I>(inputs_) + lowest)}...}, lowest};
  }

  /// Reads `Batch` packs, `stride` cells apart, and then calls `visit(loaded)` for each. The
  /// compiler cannot move a read above the store of an earlier result by itself.
  template <int Count, int Batch, class Visit>
  UPSWEEP_DEVICE void visit_batch(int lowest, int stride, Visit& visit) const {
    visit_each<Count>(lowest, stride, visit, indices_below<Batch>{});
  }

  template <int Count>
  UPSWEEP_DEVICE typename Job::accumulator operand(Job& job, const input_packs<Count>& loaded,
                                                   int i) const {
    if constexpr (traits::holds_inputs) {
      return device::lift(job, item<I>(job, loaded, i)...);
    } else {
      return item<0>(job, loaded, i);
    }
  }

  UPSWEEP_DEVICE typename Job::accumulator operand_at(Job& job, int cell) const {
    return operand(job, load<1>(cell), 0);
  }

  /// See `line_cursor`.
  UPSWEEP_DEVICE void seek([[maybe_unused]] Job& job, [[maybe_unused]] int cell) {
    if constexpr (traits::has_cursors) {
      (detail::entry<I>(cursors_).seek(detail::array_at<I>(job.in), offsets.of(cell)), ...);
    }
  }

  UPSWEEP_DEVICE void advance([[maybe_unused]] Job& job) {
    if constexpr (traits::has_cursors) {
      (detail::entry<I>(cursors_).advance(detail::array_at<I>(job.in)), ...);
    }
  }

  /// What `item_places` gives for the next item.
  UPSWEEP_DEVICE void set_place([[maybe_unused]] bool starts_line,
                                [[maybe_unused]] bool ends_line) {
    if constexpr (traits::has_places) place_ = {0, starts_line, ends_line};
  }

  /// For a compaction.
  UPSWEEP_DEVICE auto record_at(Job& job, int cell) const {
    const input_packs<1> loaded = load<1>(cell);
    return device::make_record<Job>(index_list<I...>{}, item<I>(job, loaded, 0)...);
  }

  /// Makes `value` the result of item `i` of those loaded.
  template <int Count>
  UPSWEEP_DEVICE void set([[maybe_unused]] Job& job, result_packs<Count>& scanned,
                          [[maybe_unused]] const input_packs<Count>& loaded, int i,
                          const typename traits::scanned& value) const {
    const auto put = [&](auto index, const auto& part) {
      constexpr int j = decltype(index)::value;
      detail::entry<j>(scanned).items[i] = device::convert<result<j>>(part);
    };
    using out = typename Job::out_type;
    if constexpr (traits::holds_outputs && Job::has_projection) {
      device::split<out>(device::project(job, value, item<I>(job, loaded, i)...), put);
    } else if constexpr (traits::holds_outputs && is_zip<out>) {
      device::split<out>(value, put);
    } else if constexpr (traits::result_count > 0) {
      detail::entry<0>(scanned).items[i] = value;
    }
  }

  template <int Count>
  UPSWEEP_DEVICE void store([[maybe_unused]] const result_packs<Count>& scanned,
                            [[maybe_unused]] int lowest) const {
    (detail::entry<J>(scanned).store(detail::entry<J>(results_) + lowest), ...);
  }

  unsigned char* begin;
  unsigned char* end;
  /// Where each cell's item lies in the inputs.
  std::conditional_t<traits::rereads_inputs, cell_offsets, absent> offsets;
  /// The line whose state comes first.
  std::conditional_t<(sizes_of_job<Job>.line_bytes > 0), index_t, absent> lowest_line{};

 private:
  UPSWEEP_DEVICE typename Job::state* state_cell(index_t line) const {
    return reinterpret_cast<typename Job::state*>(end) + static_cast<int>(line - lowest_line);
  }

  template <int Index, int Count>
  UPSWEEP_DEVICE auto item([[maybe_unused]] Job& job, const input_packs<Count>& loaded,
                           [[maybe_unused]] int i) const {
    if constexpr (is_present<input<Index>>) {
      return *detail::entry<Index>(loaded.packs).items[i];
    } else if constexpr (has_line_cursor<array<Index>>) {
      return detail::entry<Index>(cursors_).item();
    } else if constexpr (is_item_places<array<Index>>) {
      return item_place{offsets.of(loaded.lowest + i), place_.starts_line, place_.ends_line};
    } else if constexpr (traits::rereads_inputs && !is_repeated<array<Index>>) {
      return device::read(detail::array_at<Index>(job.in), offsets.of(loaded.lowest + i));
    } else {
      return device::read(detail::array_at<Index>(job.in), 0);
    }
  }

  template <int Count, class Visit, int... Turns>
  UPSWEEP_DEVICE void visit_each(int lowest, int stride, Visit& visit,
                                 index_list<Turns...> /*turns*/) const {
    const input_packs<Count> loaded[] = {load<Count>(lowest + Turns * stride)...};
    (visit(loaded[Turns]), ...);
  }

  list<input<I>*...> inputs_;
  list<result<J>*...> results_;
  std::conditional_t<traits::has_cursors, list<line_cursor<array<I>, Job::reverse>...>, absent>
      cursors_;
  std::conditional_t<traits::has_places, item_place, absent> place_;
};

}  // namespace upsweep::detail
