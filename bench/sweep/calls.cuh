// A sum with any verb, options and types, on any layout, and the proof of its output.
//
// Each input is the difference of two small random numbers, which belong to its step and the one
// before. So no sum rounds, and a segment's total follows from its two ends.
#pragma once

#include "draws.cuh"

namespace bench::sweep {

enum class verb { inclusive, exclusive, reduce, recurrence, expand };
inline constexpr std::array verb_names{"sum", "exclusive sum", "reduce", "recurrence", "expand"};

enum option : unsigned {
  reversed = 1,
  with_init = 2,
  with_init_from = 4,
  with_totals = 8,
  /// The inputs and results are both negated.
  projected = 16,
  /// A second input and output hold the negatives of the first.
  zipped = 32,
  in_order = 64
};
inline constexpr std::array option_names{"reverse", "init", "init_from", "totals",
                                         "project", "zip",  "sequential"};

template <class T>
std::string type_name() {
  if (std::is_same_v<T, bool>) return "bool";
  return (std::is_integral_v<T> ? "i"
          : sizeof(T) == 2      ? "bf"
                                : "f") +
         std::to_string(8 * sizeof(T));
}

/// Converts among numbers and halves, which have no conversions to every integer.
template <class To, class From>
__device__ To number_as(From value) {
  return static_cast<To>(static_cast<upsweep::accumulator_t<From, To>>(value));
}

struct negate {
  template <class T>
  __device__ T operator()(T item) const {
    return -item;
  }
};

template <class T>
struct two_sums {
  __device__ two_sums operator+(two_sums other) const {
    return {first + other.first, second + other.second};
  }

  T first;
  T second;
};

/// Shape is `line`, `rows`, `columns` or `axis`. Marks is `offsets`, `flags`, `keys`, or Shape.
template <class In, class Out, form Shape, form Marks, verb Verb, unsigned Options = 0>
struct call {
  using state = upsweep::accumulator_t<In, Out>;

  static constexpr form shape = Shape;
  static constexpr form marks = Marks;
  static constexpr int arrays = (Options & zipped) != 0 ? 2 : 1;
  static constexpr bool has_in = Verb != verb::expand;
  static constexpr bool has_out = Verb != verb::reduce;
  static constexpr bool has_starts = (Options & with_init_from) != 0 || Verb == verb::expand;
  static constexpr bool has_totals = (Options & with_totals) != 0 || Verb == verb::reduce;
  static constexpr bool is_sequential = (Options & in_order) != 0;
  static constexpr int item_bytes =
      arrays * ((has_in ? sizeof(In) : 0) * (Verb == verb::recurrence ? 2 : 1) +
                (has_out ? sizeof(Out) : 0));
  static constexpr int init = 5;

  static std::string name() {
    std::string text = type_name<In>();
    if (!std::is_same_v<In, Out>) text += " to " + type_name<Out>();
    text += std::string(" ") + verb_names[static_cast<std::size_t>(Verb)];
    if (Marks != Shape && Shape != form::line) {
      text += std::string(" along ") + form_names[static_cast<std::size_t>(Shape)];
    }
    for (std::size_t bit = 0; bit < option_names.size(); ++bit) {
      if ((Options >> bit & 1) != 0) text += std::string(", ") + option_names[bit];
    }
    return text;
  }

  static trial prepare(const draw& drawn) {
    owners owned;
    call made{drawn.size, Marks == Shape ? numbered_steps{} : draw_steps(drawn, owned)};
    const std::int64_t n = drawn.size.items();
    const std::int64_t lines = made.lines();
    made.in = allocate<In>(owned, 2 * n, drawn.in_shift);
    made.out = allocate<Out>(owned, arrays * n, drawn.out_shift);
    made.starts = allocate<state>(owned, has_starts ? lines : 0, drawn.in_shift);
    made.totals = allocate<state>(owned, has_totals ? lines : 0, drawn.out_shift);
    require_for_all(std::max(n, lines), "input", [=] __device__(std::int64_t i) {
      made.fill(i);
      return true;
    });

    const std::int64_t mark_bytes = Marks == form::offsets ? 4 * std::int64_t{made.steps.segments}
                                    : Marks == form::flags ? drawn.size.length
                                    : Marks == form::keys  ? 4 * drawn.size.length
                                                           : 0;
    const std::int64_t line_bytes = ((has_starts ? 1 : 0) + (has_totals ? 1 : 0)) * sizeof(state);
    const auto is_right = [=] __device__(std::int64_t i) {
      return has_out ? made.is_item_right(i) : made.is_total_right(i);
    };
    return {[made, owned](upsweep::gpu& gpu) { made.run(gpu); },
            {},
            copy_moving(n * item_bytes + lines * line_bytes + mark_bytes),
            [=](const std::string& who, const action& run) {
              check(cudaMemsetAsync(made.out, 0xa5, arrays * n * sizeof(Out), stream()));
              if (has_totals)
                check(cudaMemsetAsync(made.totals, 0xa5, lines * sizeof(state), stream()));
              run();
              require_for_all(has_out ? n : lines, who, is_right);
            }};
  }

  __host__ __device__ std::int64_t lines() const {
    return size.outer * steps.segments * size.inner;
  }

  void run(upsweep::gpu& gpu) const {
    const In* const items = in;
    const In* const second = in + size.items();
    const auto with_options = [&]([[maybe_unused]] auto... options) {
      if constexpr (Verb == verb::expand) {
        upsweep::expand(gpu, starts, out, layout());
      } else if constexpr (Verb == verb::reduce) {
        upsweep::reduce(gpu, items, totals, layout(), options...);
      } else if constexpr (Verb == verb::recurrence) {
        upsweep::linear_recurrence(gpu, second, items, out, layout(), options...);
      } else if constexpr (arrays == 2) {
        scan(gpu, upsweep::zip(items, second), upsweep::zip(out, out + size.items()), layout(),
             upsweep::accumulate_as<two_sums<state>>, options...);
      } else {
        scan(gpu, items, out, layout(), options...);
      }
    };
    std::apply(
        with_options,
        std::tuple_cat(
            given_if<reversed>(upsweep::reverse), given_if<with_init>(upsweep::init(state{init})),
            given_if<with_init_from>(upsweep::init_from(starts)),
            given_if<with_totals>(upsweep::totals(totals)), given_if<in_order>(upsweep::sequential),
            given_if<projected>(upsweep::transform(negate{}), upsweep::project(negate{}),
                                upsweep::accumulate_as<state>)));
  }

  template <unsigned Option, class... Arguments>
  static auto given_if([[maybe_unused]] Arguments... arguments) {
    if constexpr ((Options & Option) != 0) {
      return std::tuple{arguments...};
    } else {
      return std::tuple{};
    }
  }

  template <class... Arguments>
  static void scan(upsweep::gpu& gpu, Arguments... arguments) {
    if constexpr (Verb == verb::exclusive) {
      upsweep::exclusive_scan(gpu, arguments...);
    } else {
      upsweep::inclusive_scan(gpu, arguments...);
    }
  }

  auto layout() const {
    const auto whole = std::get<static_cast<std::size_t>(Shape)>(
        std::tuple{size.length, upsweep::rows{size.outer, size.length},
                   upsweep::columns{size.length, size.inner},
                   upsweep::axis{size.outer, size.length, size.inner}});
    if constexpr (Marks == form::offsets) {
      return upsweep::by_offsets(whole, steps.offsets, steps.segments);
    } else if constexpr (Marks == form::flags) {
      return upsweep::by_flags(whole, steps.flags);
    } else if constexpr (Marks == form::keys) {
      return upsweep::by_keys(whole, steps.numbers);
    } else {
      return whole;
    }
  }

  __device__ static int level_at(std::int64_t i) { return static_cast<int>(random_bits(i) % 8); }

  __device__ state start_of(std::int64_t line) const {
    return has_starts ? starts[line] : (Options & with_init) != 0 ? init : 0;
  }

  __device__ void fill(std::int64_t i) const {
    if (has_starts && i < lines()) starts[i] = static_cast<state>(level_at(~i));
    if (i >= size.items()) return;
    const int item = level_at(i) - level_at(i - size.inner);
    in[i] = number_as<In>(item);
    in[size.items() + i] = number_as<In>(arrays == 2 ? -item : level_at(~i) % 2 * 2 - 1);
  }

  __device__ bool is_total_right(std::int64_t line) const {
    const std::int64_t segment = line / size.inner % steps.segments;
    const std::int64_t above_first =
        (line / size.inner / steps.segments * size.length - 1) * size.inner + line % size.inner;
    const std::int64_t begin = Marks == Shape ? 0 : steps.offsets[segment];
    const std::int64_t end = Marks == Shape ? size.length : steps.offsets[segment + 1];
    const int sum =
        level_at(above_first + end * size.inner) - level_at(above_first + begin * size.inner);
    return totals[line] == static_cast<state>(start_of(line) + sum);
  }

  __device__ bool is_item_right(std::int64_t i) const {
    constexpr int ahead = (Options & reversed) != 0 ? -1 : 1;
    const std::int64_t step = i / size.inner % size.length;
    const auto segment_at = [&](std::int64_t at) {
      return at < 0 || at >= size.length ? -1 : Marks == Shape ? 0 : steps.numbers[at];
    };
    const auto item_at = [&](std::int64_t at) { return number_as<state>(in[at]); };
    const std::int64_t line =
        (i / size.inner / size.length * steps.segments + segment_at(step)) * size.inner +
        i % size.inner;
    const std::int64_t previous = i - ahead * size.inner;
    state before = start_of(line);
    if (Verb != verb::expand && segment_at(step - ahead) == segment_at(step)) {
      before = number_as<state>(out[previous]) + (Verb == verb::exclusive ? item_at(previous) : 0);
    }
    const state factor = Verb == verb::recurrence ? item_at(size.items() + i) : 1;
    const auto through = static_cast<state>(factor * before + (has_in ? item_at(i) : 0));
    const bool ends_line = segment_at(step + ahead) != segment_at(step);
    return number_as<state>(out[i]) == (Verb == verb::exclusive ? before : through) &&
           (arrays == 1 || number_as<state>(out[size.items() + i]) == -through) &&
           (!has_totals || !ends_line || totals[line] == through);
  }

  volume size;
  numbered_steps steps;
  /// A zip's second input, or a recurrence's factors, follow the items.
  In* in = nullptr;
  Out* out = nullptr;
  state* starts = nullptr;
  state* totals = nullptr;
};

}  // namespace bench::sweep
