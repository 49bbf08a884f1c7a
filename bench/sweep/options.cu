// The calls with options, other verbs or widening types for the layout SWEEP_FORM, on large shapes.

#include "calls.cuh"

namespace bench::sweep {

template <class Call>
draw draw_for(std::int64_t items, dice& roll) {
  for (;;) {
    draw drawn = draw_case(Call::shape, items, roll);
    drawn.padding = 0;
    if (Call::marks != Call::shape) {
      drawn.mean_segment = roll.size(1, std::min<std::int64_t>(drawn.size.length, 1 << 16));
      drawn.uneven = roll.below(4) == 0;
      if (Call::marks == form::offsets && drawn.mean_segment >= 8) {
        drawn.empties = static_cast<empty_segments>(roll.below(3));
      }
    }
    // The speed of `sequential` comes from the number of lines.
    if (!Call::is_sequential || drawn.size.outer * drawn.size.inner >= 8192) return drawn;
  }
}

template <class... Calls>
void add_calls(std::vector<benchmark_case>& cases, dice roll) {
  const auto add = [&](auto call) {
    using call_type = decltype(call);
    for (int turn = 0; turn < 3; ++turn) {
      const std::int64_t moved = roll.size(gibibyte / 8, 2 * gibibyte);
      const draw drawn =
          draw_for<call_type>(std::min(moved / call_type::item_bytes, gibibyte), roll);
      cases.push_back({"sweep",
                       std::string(form_names[static_cast<std::size_t>(call_type::marks)]) + ", " +
                           call_type::name() + ", " + drawn.describe(),
                       false, [=] { return call_type::prepare(drawn); }, moved / 2});
    }
  };
  (add(Calls{}), ...);
}

template <form Form>
void add_options(std::vector<benchmark_case>& cases) {
  using i8 = std::int8_t;
  using i32 = std::int32_t;
  using i64 = std::int64_t;
  using bf16 = __nv_bfloat16;
  constexpr bool has_marks = Form >= form::offsets;
  constexpr form shape = has_marks ? form::line : Form;
  // Flags and keys do not number their segments beforehand.
  constexpr unsigned start = Form > form::offsets ? with_init : with_init_from;
  const dice roll(static_cast<std::uint64_t>(Form) + 100);
  add_calls<call<bool, i64, shape, Form, verb::inclusive>,
            call<i8, i32, shape, Form, verb::exclusive, with_totals>,
            call<bf16, float, shape, Form, verb::inclusive, reversed | start>,
            call<i32, i32, shape, Form, verb::inclusive, zipped>,
            call<float, float, shape, Form, verb::reduce>,
            call<float, float, shape, Form, verb::recurrence, start | with_totals>>(cases, roll);
  const dice other(static_cast<std::uint64_t>(Form) + 200);
  if constexpr (has_marks) {
    add_calls<call<i32, i64, form::rows, Form, verb::exclusive>,
              call<bf16, bf16, form::columns, Form, verb::inclusive, reversed>,
              call<float, float, form::columns, Form, verb::recurrence>>(cases, other);
  } else if constexpr (Form == form::line) {
    add_calls<call<i32, i64, Form, Form, verb::exclusive, projected>,
              call<i32, i32, Form, form::offsets, verb::expand>,
              call<float, float, form::axis, form::offsets, verb::reduce>>(cases, other);
  } else {
    add_calls<call<i32, i64, Form, Form, verb::exclusive, projected>,
              call<float, float, Form, Form, verb::inclusive, in_order | with_init>>(cases, other);
  }
}

template void add_options<form::SWEEP_FORM>(std::vector<benchmark_case>& cases);

}  // namespace bench::sweep
