// Where lines begin, by offsets. See `equal_marker` for the members.
//
// A tile's threads share out the offsets that fall in it. Where those are mostly of empty lines,
// each thread instead searches from line to line along its own run, so a crowd of empty lines costs
// only its logarithm. Offsets that descend or leave [0, n] are reported. Their results are wrong,
// but every loop still ends and every access stays in bounds.
#pragma once

#include <upsweep/block/segment_walks.cuh>
#include <upsweep/gpu/heads/flat_offsets.cuh>
#include <upsweep/gpu/heads/offset_index.cuh>
#include <upsweep/gpu/heads/offset_reader.cuh>
#include <upsweep/gpu/heads/offset_watch.cuh>
#include <upsweep/gpu/heads/run_heads.cuh>
#include <upsweep/gpu/tile_mover.cuh>

namespace upsweep::detail {

template <class Job>
class offset_marker {
  static constexpr bool is_one_line = Job::kind == form::line;
  using flattened = flattened_heads<typename Job::lines_type>;
  using offsets_type = decltype(std::decay_t<flattened>::offsets);
  using walk_type = offset_walk<Job::reverse, offsets_type>;
  using tile_type = tile_view<Job::reverse>;
  using offset_type = offset_difference<offsets_type>;
  static constexpr int threads = tile_traits<Job>::threads;
  static constexpr int state_bytes = sizes_of_job<Job>.line_bytes;

  /// From this many lines an item, reading them all is slower than searching.
  static constexpr int crowd = 8;

 public:
  using searching_heads = offset_run_heads<Job::reverse, walk_type>;
  using heads =
      std::conditional_t<(state_bytes > 0),
                         staged_run_heads<searching_heads, run_states<Job::reverse, threads>>,
                         searching_heads>;

  UPSWEEP_DEVICE offset_marker(Job& job, const tile_plan& plan, const tree& scratch,
                               const tile_arrays<Job>& arrays,
                               tile_barriers<tile_traits<Job>>& /*barriers*/)
      : job_(job),
        plan_(plan),
        scratch_(scratch),
        heads_(detail::flatten(job.lines)),
        walk_(heads_, job.lines.items()),
        arrays_(arrays),
        edges_(arrays.end + plan.states_a_run * threads * state_bytes),
        watch_(job.lines) {}

  UPSWEEP_DEVICE step_range covered() const {
    if constexpr (is_one_line) {
      return {walk_.first, walk_.items};
    } else {
      return heads_.offsets.function.covered;
    }
  }

  /// Which offsets those are is not known until `mark`, which asks for them.
  UPSWEEP_DEVICE void prefetch(const memory_range& /*range*/) const {}

  UPSWEEP_DEVICE void start(const tile_type& /*tile*/, claimed_tile claimed) {
    if (!plan_.independent) index_.start_reading(scratch_, claimed);
  }

  UPSWEEP_DEVICE heads mark(const tile_type& tile, claimed_tile claimed) {
    edges_.clear<threads>(tile.items);
    simt::sync_block();
    window_ = {0, walk_.lines};
    if (!plan_.independent) {
      index_.fill_share(heads_, walk_.first, walk_.items, plan_, scratch_, claimed);
      window_ = index_.await(walk_.lines, scratch_, claimed);
    }
    prefetch_offsets();

    if (is_crowded()) {
      const auto set_step = [&](int step) { edges_.set(Job::reverse ? tile.items - step : step); };
      for_each_line_in_run(
          tile,
          [&](index_t /*ordinal*/, int step, bool starts) {
            if (starts) set_step(step);
          },
          [&](index_t /*ordinal*/, int end) { set_step(end); });
      if (is_one_line) watch_.check_crowded_tile(window_);
    } else {
      watch_.note(detail::mark_offsets<threads>(edges_, heads_.offsets, window_.first,
                                                lines_up_to(window_.last),
                                                walk_.first + tile.first_index, tile.items));
    }
    simt::sync_block();

    const item_range run = tile.thread_items();
    const bool opens_job = (claimed.number == 0 || Job::expands) && simt::thread_index() == 0;
    const mapped_run_heads<Job::reverse> mapped(edges_, run,
                                                opens_job || heads::is_marked(edges_, run));
    const searching_heads found(mapped, walk_, lowest_ordinal(), tile.position_of(run));
    if constexpr (state_bytes == 0) {
      return found;
    } else {
      if constexpr (stages_inits<Job>) stage_inits(tile);
      const int lines = 1 + edges_.count({run.begin + 1, run.end});
      const bool is_staged = !is_crowded() && lines <= plan_.states_a_run;
      return {found, {quotient(run.begin, plan_.run_items), is_staged ? lines : 0}};
    }
  }

  UPSWEEP_DEVICE unsigned line_start(const tile_type& /*tile*/, unsigned /*tiles*/) const {
    return 0;
  }

  UPSWEEP_DEVICE bool ends_line(const tile_type& tile) const {
    return (edges_.from(Job::reverse ? 0 : tile.items) & 1) != 0;
  }

  template <class Result>
  UPSWEEP_DEVICE void collect_totals(const tile_type& tile, const Result* results) {
    if (is_crowded()) {
      return for_each_line_in_run(
          tile, [](index_t /*ordinal*/, int /*step*/, bool /*starts*/) {},
          [&](index_t ordinal, int end) {
            device::write(job_.totals, walk_.number(ordinal),
                          results[Job::reverse ? tile.items - end : end - 1]);
          });
    }
    for_each_line_end(
        tile, [&](index_t line, int item) { device::write(job_.totals, line, results[item]); });
  }

  UPSWEEP_DEVICE void write_staged_totals(const tile_type& tile, const tile_arrays<Job>& arrays) {
    if (is_crowded()) return;
    for_each_line_end(tile, [&](index_t line, int item) {
      const int state = state_at(tile, item);
      if (state >= 0) device::write_total(job_, line, arrays.line_state(state));
    });
  }

  /// For the whole block of an `expand_job`: puts each segment's value in its first cell of the
  /// tile.
  template <class Item>
  UPSWEEP_DEVICE void place_values(const tile_type& tile, Item* cells) {
    const auto value_of_line = [&](index_t line) {
      return device::convert<Item>(device::read(job_.init.iterator, line));
    };
    if (is_crowded()) {
      return for_each_line_in_run(
          tile,
          [&](index_t line, int step, bool /*starts*/) {
            detail::overwrite(cells[step], value_of_line(line));
          },
          [](index_t /*line*/, int /*end*/) {});
    }
    for_each_line_value(tile, value_of_line, [&](item_range covered, const Item& value) {
      detail::overwrite(cells[covered.begin], value);
    });
  }

  /// For the whole launch, after its tiles.
  UPSWEEP_DEVICE void report_bad_offsets() {
    // The tiles of rows read offsets that have been brought into range.
    watch_.finish(is_one_line && walk_.items > 0, walk_.lines > crowded_lines(), plan_.bad_offsets);
  }

  /// Shared out by lines, since all the empty ones may lie within one tile.
  UPSWEEP_DEVICE void total_empty_lines() {
    const index_t stride = index_t{simt::block_count()} * share;
    UPSWEEP_UNROLL(1)
    for (index_t first = index_t{simt::block_index()} * share; first < walk_.lines;
         first += warp_lanes * stride) {
      const index_t own = first + lane_index() * stride;
      unsigned wanted =
          simt::ballot(~0U, own < walk_.lines && (!collects_empty_lines || may_be_crowded(own)));
      while (wanted != 0) {
        const int lane = simt::highest_bit(wanted);
        wanted ^= 1U << lane;
        const index_t line = first + lane * stride;
        detail::for_each_line_of<threads>(heads_.offsets, line,
                                          count_below(walk_.lines, line, share), 0,
                                          [&](index_t number, const offset_type* edges) {
                                            if (edges[0] == edges[1])
                                              device::total_empty_line(job_, number);
                                          });
      }
    }
  }

 private:
  /// The lines that a block checks for emptiness at once.
  static constexpr int share = offsets_in_flight<offsets_type, 2> * threads;

  /// Tiles that collect totals see the empty lines too, unless they are crowded, which saves
  /// reading the offsets again. Some are then written twice, so that must make no difference.
  static constexpr bool collects_empty_lines =
      (tile_traits<Job>::collects_totals || stages_totals<Job>) && Job::totals_empty_lines &&
      std::is_pointer_v<typename Job::totals_type> && !Job::has_init_per_line;

  UPSWEEP_DEVICE int crowded_lines() const { return crowd * max_of(plan_.tile_items, 1024); }
  UPSWEEP_DEVICE bool is_crowded() const { return window_.last - window_.first > crowded_lines(); }

  /// Whether any of a share's lines can be in a crowded tile. At least half of that tile's lines
  /// would lie on one side of it, within a tile's items.
  UPSWEEP_DEVICE bool may_be_crowded(index_t first) {
    const auto offset = [&](index_t line) {
      return static_cast<offset_type>(
          device::read(heads_.offsets, clamped<index_t>(line, 0, walk_.lines)));
    };
    const int half = crowded_lines() / 2 - offset_stride;
    const offset_type above = offset(first + half) - offset(first + share);
    const offset_type below = offset(first) - offset(first + share - half);
    return min_of(above, below) <= static_cast<offset_type>(plan_.tile_items);
  }

  UPSWEEP_DEVICE index_t lowest_ordinal() const {
    return window_.lowest_ordinal(Job::reverse, walk_.lines);
  }

  /// Asks for as many offsets as this tile has, a fixed distance ahead.
  UPSWEEP_DEVICE void prefetch_offsets() {
    const index_t first =
        window_.first + (Job::reverse ? -plan_.prefetch_lines : plan_.prefetch_lines);
    const index_t count = window_.last - window_.first - (offset_stride - 1);
    if (plan_.prefetch_lines == 0 || warp_index() != 0 || is_crowded()) return;
    if (count <= 0 || first < 0 || first + count > walk_.lines) return;
    const memory_range lines{first, static_cast<int>(count)};
    detail::prefetch_items(heads_.offsets, lines);
    if constexpr (Job::expands) detail::prefetch_items(job_.init.iterator, lines);
  }

  /// How many of the window's lines there are up to `last`.
  UPSWEEP_DEVICE int lines_up_to(index_t last) const {
    return static_cast<int>(max_of<index_t>(last + 1 - window_.first, 0));
  }

  /// For the whole block of a tile that is not crowded, as each thread finishes its run: calls
  /// `visit(line, item)` for the lines that end in the tile.
  template <class Visit>
  UPSWEEP_DEVICE void for_each_line_end(const tile_type& tile, Visit visit) {
    simt::sync_block();
    const auto visit_end = [&](index_t line, const offset_type* edges) {
      const offset_type item = Job::reverse ? edges[0] : edges[1] - 1;
      if (edges[0] != edges[1] && item < static_cast<offset_type>(tile.items)) {
        visit(line, static_cast<int>(item));
      }
      if constexpr (collects_empty_lines) {
        if (edges[0] == edges[1]) device::total_empty_line(job_, line);
      }
    };
    detail::for_each_line_of<threads>(heads_.offsets, window_.first,
                                      lines_up_to(min_of(window_.last, walk_.lines - 1)),
                                      walk_.first + tile.first_index, visit_end);
  }

  /// For the whole block of a tile that is not crowded: calls `put(items, read(line))` for the
  /// lines that have items in it. It ends with a barrier.
  template <class Read, class Put>
  UPSWEEP_DEVICE void for_each_line_value(const tile_type& tile, Read read, Put put) {
    using Item = decltype(read(index_t{0}));
    constexpr int batch = values_at_once(sizeof(Item));
    const int count = lines_up_to(min_of(window_.last, walk_.lines - 1));
    // The offsets' own type holds both ends of the tile, and is often narrower than an index.
    using ordered = value_or<offsets_type, index_t>;
    const auto lowest = static_cast<ordered>(walk_.first + tile.first_index);
    const auto beyond = static_cast<ordered>(lowest + tile.items);
    const auto cell_at = [&](int number) {
      const auto offset =
          static_cast<ordered>(device::read(heads_.offsets, window_.first + min_of(number, count)));
      return static_cast<int>(clamped(offset, lowest, beyond) - lowest);
    };
    UPSWEEP_UNROLL(1)
    for (int own = simt::thread_index(); own < count; own += batch * threads) {
      // A batch of offsets is in flight, and then one of values.
      item_range covered[batch];
      box<Item> values[batch];
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i < batch; ++i) {
        covered[i] = {cell_at(own + i * threads), cell_at(own + i * threads + 1)};
      }
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i < batch; ++i) {
        if (covered[i].size() > 0) values[i] = read(window_.first + own + i * threads);
      }
      UPSWEEP_UNROLL_ALL
      for (int i = 0; i < batch; ++i) {
        if (covered[i].size() > 0) put(covered[i], *values[i]);
      }
    }
    simt::sync_block();
  }

  /// The state that an item's run has for the item's line, or -1 if the run has too many lines.
  UPSWEEP_DEVICE int state_at(const tile_type& tile, int item) const {
    const int run = quotient(item, plan_.run_items);
    const int begin = run * plan_.run_items;
    const int below = edges_.count({begin + 1, item + 1});
    const int above = edges_.count({item + 1, min_of(begin + plan_.run_items, tile.items)});
    return below + above < plan_.states_a_run ? below * threads + run : -1;
  }

  UPSWEEP_DEVICE void stage_inits(const tile_type& tile) {
    using state_type = typename Job::state;
    if (is_crowded()) return;
    for_each_line_value(
        tile,
        [&](index_t line) { return device::convert<state_type>(device::init_of(job_, line)); },
        [&](item_range covered, const state_type& init) {
          const int state = state_at(tile, Job::reverse ? covered.end - 1 : covered.begin);
          if (state >= 0) arrays_.set_line_state(state, init);
        });
  }

  /// Among the lines with items in the caller's run, calls `on_entry(ordinal, step, starts)` at the
  /// first item that each has there, and `on_end(ordinal, step)` for each that ends there. Steps
  /// count from the tile's first position.
  template <class OnEntry, class OnEnd>
  UPSWEEP_DEVICE void for_each_line_in_run(const tile_type& tile, OnEntry on_entry, OnEnd on_end) {
    const item_range run = tile.thread_items();
    const auto step_of = [&](index_t position) {
      return static_cast<int>(position - tile.first_position);
    };
    index_t position = tile.position_of(run);
    const index_t run_end = position + run.size();
    UPSWEEP_UNROLL(1)
    for (index_t ordinal = lowest_ordinal(); position < run_end;) {
      ordinal = walk_.search(ordinal, position);
      on_entry(ordinal, step_of(position), walk_.start(ordinal) == position);
      const index_t end = walk_.start(ordinal + 1);
      if (end <= position || end > run_end) return;
      on_end(ordinal, step_of(end));
      position = end;
    }
  }

  Job& job_;
  const tile_plan& plan_;
  const tree& scratch_;
  flattened heads_;
  walk_type walk_;
  tile_arrays<Job> arrays_;
  bit_map edges_;
  offset_index<Job::reverse, threads> index_;
  offset_window window_{};
  offset_watch<typename Job::lines_type, tile_traits<Job>::warps> watch_;
};

}  // namespace upsweep::detail
