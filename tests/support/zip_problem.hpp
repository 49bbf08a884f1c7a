// Scans of several arrays on random data, in any place, and what a plain loop makes of them.
#pragma once

#include "random_layouts.hpp"
#include "recipe.hpp"

namespace test {

using word = std::uint32_t;

/// As `affine`, but an aggregate. A default one is the sum's identity.
struct word_map {
  TEST_CALLABLE word_map operator+(const word_map& then) const {
    return {scale * then.scale, then.scale * shift + then.shift};
  }

  word scale;
  word shift;
};

// A form names its arrays' types, gives the loop's `lift` and `outputs`, and makes the same call's
// `in`, `out` and options from pointers. `first` is the offset that those begin at.

/// Neither a transform nor a projection. In place, each output is the other input.
struct plain_members {
  using inputs = std::tuple<word, word>;
  using outputs = std::tuple<word, word>;

  static word_map lift(std::int64_t /*offset*/, word a, word b) { return {a, b}; }
  static outputs project(word_map result, word /*a*/, word /*b*/) {
    return {result.scale, result.shift};
  }

  UPSWEEP_UNCHECKED
  template <class Scan>
  TEST_CALLABLE static void call(Scan scan, std::int64_t /*first*/, const word* a, const word* b,
                                 word* scales, word* shifts) {
    scan(upsweep::zip(a, b), upsweep::zip(scales, shifts));
  }
};

/// Items of four sizes, a function of the index, and a projection that takes the inputs.
struct mixed_sizes {
  using triple = fields<std::uint8_t, 3>;
  using inputs = std::tuple<std::uint8_t, std::uint64_t, triple>;
  using outputs = std::tuple<std::uint16_t, triple, std::uint64_t>;

  struct lifting {
    TEST_CALLABLE word_map operator()(std::uint8_t a, word hash, std::uint64_t b, triple c) const {
      return {2U * a + 1 + 512U * c.at[2], hash + static_cast<word>(b >> 20) + c.at[0]};
    }
  };

  struct projected {
    word low;
    triple bytes;
    std::uint64_t both;
  };

  struct projection {
    TEST_CALLABLE projected operator()(word_map result, std::uint8_t a, word /*hash*/,
                                       std::uint64_t b, triple c) const {
      return {
          result.scale, {{c.at[1], a, static_cast<std::uint8_t>(result.shift)}}, b + result.shift};
    }
  };

  struct hash_from {
    TEST_CALLABLE word operator()(std::int64_t i) const { return hash_of_index{}(first + i); }
    std::int64_t first;
  };

  static word_map lift(std::int64_t offset, std::uint8_t a, std::uint64_t b, triple c) {
    return lifting{}(a, hash_of_index{}(offset), b, c);
  }

  static outputs project(word_map result, std::uint8_t a, std::uint64_t b, triple c) {
    const projected all = projection{}(result, a, 0, b, c);
    return {static_cast<std::uint16_t>(all.low), all.bytes, all.both};
  }

  UPSWEEP_UNCHECKED
  template <class Scan>
  TEST_CALLABLE static void call(Scan scan, std::int64_t first, const std::uint8_t* a,
                                 const std::uint64_t* b, const triple* c, std::uint16_t* low,
                                 triple* bytes, std::uint64_t* both) {
    scan(upsweep::zip(a, upsweep::from_index(hash_from{first}), b, c),
         upsweep::zip(low, bytes, both), upsweep::transform(lifting{}),
         upsweep::project(projection{}));
  }
};

/// Too much for a tile to hold, and an output that has no type.
struct bulky_items {
  using quad = fields<word, 4>;
  using large = fields<word, 11>;
  using inputs = std::tuple<quad, large>;
  using outputs = std::tuple<quad, word>;

  struct lifting {
    TEST_CALLABLE word_map operator()(const quad& a, const large& b) const {
      return {a.at[3] | 1, b.at[10]};
    }
  };

  struct projected {
    quad all;
    word shift;
  };

  struct projection {
    TEST_CALLABLE projected operator()(word_map result, const quad& a, const large& b) const {
      return {{{result.scale, result.shift, a.at[0], b.at[0]}}, result.shift};
    }
  };

  struct writer {
    TEST_CALLABLE void operator()(std::int64_t i, word value) const { words[i] = value; }
    word* words;
  };

  static word_map lift(std::int64_t /*offset*/, const quad& a, const large& b) {
    return lifting{}(a, b);
  }

  static outputs project(word_map result, const quad& a, const large& b) {
    return {projection{}(result, a, b).all, result.shift};
  }

  UPSWEEP_UNCHECKED
  template <class Scan>
  TEST_CALLABLE static void call(Scan scan, std::int64_t /*first*/, const quad* a, const large* b,
                                 quad* all, word* shifts) {
    scan(upsweep::zip(a, b), upsweep::zip(all, upsweep::to_index(writer{shifts})),
         upsweep::transform(lifting{}), upsweep::project(projection{}));
  }
};

/// The verb and options that Features describe. Inits and totals are zips too.
template <unsigned Features, class Where, class Layout>
struct zip_scan {
  UPSWEEP_UNCHECKED
  template <unsigned Left = Features, class In, class Out, class... Options>
  TEST_CALLABLE void operator()(In in, [[maybe_unused]] Out out, Options... options) const {
    if constexpr ((Left & reversed) != 0) {
      operator()<Left & ~reversed>(in, out, options..., std::decay_t<decltype(upsweep::reverse)>{});
    } else if constexpr ((Left & in_order) != 0) {
      operator()<Left & ~in_order>(in, out, options...,
                                   std::decay_t<decltype(upsweep::sequential)>{});
    } else if constexpr ((Left & with_inits) != 0) {
      operator()<Left & ~with_inits>(in, out, options...,
                                     upsweep::init_from(upsweep::zip(inits[0], inits[1])));
    } else if constexpr ((Left & with_totals) != 0) {
      operator()<Left & ~with_totals>(in, out, options...,
                                      upsweep::totals(upsweep::zip(totals[0], totals[1])));
    } else if constexpr (Left == reduces) {
      upsweep::reduce(where, in, upsweep::zip(totals[0], totals[1]), layout, as_maps{}, options...);
    } else if constexpr (Left == exclusive) {
      upsweep::exclusive_scan(where, in, out, layout, as_maps{}, options...);
    } else {
      upsweep::inclusive_scan(where, in, out, layout, as_maps{}, options...);
    }
  }

  using as_maps = std::decay_t<decltype(upsweep::accumulate_as<word_map>)>;

  Where where;
  Layout layout;
  const word* inits[2];
  word* totals[2];
};

template <unsigned Features, class Form, class Inputs = typename Form::inputs,
          class Outputs = typename Form::outputs>
class zip_problem;

template <unsigned Features, class Form, class... In, class... Out>
class zip_problem<Features, Form, std::tuple<In...>, std::tuple<Out...>> {
 public:
  zip_problem(const listed_lines& listed, random_bits& bits)
      : in_place_(bits() % 3 == 0),
        in_{random_buffer<In>(listed.in_items, bits)...},
        out_(outputs(listed, bits, std::index_sequence_for<Out...>{})),
        inits_{random_buffer<word>(listed.lines.size(), bits),
               random_buffer<word>(listed.lines.size(), bits)},
        totals_{in_place_ ? inits_[1] : random_buffer<word>(listed.lines.size(), bits),
                in_place_ ? inits_[0] : random_buffer<word>(listed.lines.size(), bits)},
        expected_(read_all(out_)),
        expected_totals_{totals_[0].read(), totals_[1].read()} {
    const auto items = read_all(in_);
    const std::vector<word> inits[] = {inits_[0].read(), inits_[1].read()};
    for (std::size_t number = 0; number < listed.lines.size(); ++number) {
      std::vector<word_map> init;
      if (has(with_inits)) init.push_back({inits[0][number], inits[1][number]});
      solve(listed.lines[number], number, init, items);
    }
  }

  /// Calls `use(pointers...)` with the inputs and outputs from these offsets on.
  template <class Use>
  void with_arrays(std::int64_t in_start, std::int64_t out_start, Use use) const {
    std::apply(
        [&](const auto&... in) {
          std::apply(
              [&](const auto&... out) { use(in.data() + in_start..., out.data() + out_start...); },
              out_);
        },
        in_);
  }

  template <class Where, class Layout>
  zip_scan<Features, Where, Layout> scan_on(Where where, Layout layout) const {
    return {where,
            layout,
            {inits_[0].data(), inits_[1].data()},
            {totals_[0].data(), totals_[1].data()}};
  }

  template <class Where, class Layout>
  void submit(Where& where, Layout layout, std::int64_t in_start = 0,
              std::int64_t out_start = 0) const {
    with_arrays(in_start, out_start, [&](auto... arrays) {
      Form::call(scan_on<Where&>(where, layout), in_start, arrays...);
    });
  }

  const std::tuple<buffer<Out>...>& outputs() const { return out_; }

  void expect_solved() const {
    expect_outputs(std::index_sequence_for<Out...>{});
    for (const int i : {0, 1}) {
      EXPECT_TRUE(same_bits(totals_[i].read(), expected_totals_[i])) << "in the totals";
    }
  }

 private:
  static constexpr bool has(unsigned features) { return (Features & features) != 0; }

  template <class T>
  static buffer<T> random_buffer(std::int64_t count, random_bits& bits) {
    return buffer<T>(random_items<T>(count, bits), random_placement(bits).in_shift);
  }

  template <class... T>
  static std::tuple<std::vector<T>...> read_all(const std::tuple<buffer<T>...>& arrays) {
    return std::apply([](const auto&... each) { return std::tuple(each.read()...); }, arrays);
  }

  /// In place, an output is the last input of its type that no earlier output has taken.
  template <std::size_t... J>
  std::tuple<buffer<Out>...> outputs(const listed_lines& listed, random_bits& bits,
                                     std::index_sequence<J...> /*indices*/) const {
    std::vector<const void*> taken;
    const auto make = [&](auto fresh) {
      const auto take = [&](const auto& input) {
        if constexpr (std::is_same_v<std::decay_t<decltype(input)>, decltype(fresh)>) {
          if (std::count(taken.begin(), taken.end(), input.data()) == 0) fresh = input;
        }
      };
      if (in_place_ && listed.in_items == listed.out_items) {
        std::apply([&](const auto&... input) { (take(input), ...); }, in_);
      }
      taken.push_back(fresh.data());
      return fresh;
    };
    return {
        make(buffer<Out>(poisoned<Out>(listed.out_items), random_placement(bits).out_shift))...};
  }

  void solve(const std::vector<item_place>& line, std::size_t number,
             const std::vector<word_map>& init, const std::tuple<std::vector<In>...>& items) {
    const auto with_items = [&](std::int64_t i, auto first, auto use) {
      return std::apply([&](const auto&... in) { return use(first, in[line[i].in]...); }, items);
    };
    serial_scan<word_map>(
        {1, static_cast<std::int64_t>(line.size())}, has(reversed), init,
        [&](std::int64_t i) { return with_items(i, line[i].in, Form::lift); }, std::plus<>{},
        [&](std::int64_t i, const std::optional<word_map>& before, const word_map& through) {
          if (has(reduces)) return;
          const word_map result = has(exclusive) ? before.value_or(word_map{}) : through;
          std::apply([&](auto&... out) { return std::tie(out[line[i].out]...); }, expected_) =
              with_items(i, result, Form::project);
        },
        [&](std::int64_t /*row*/, const std::optional<word_map>& total) {
          if (!has(reduces | with_totals)) return;
          expected_totals_[0][number] = total.value_or(word_map{}).scale;
          expected_totals_[1][number] = total.value_or(word_map{}).shift;
        });
  }

  template <std::size_t... J>
  void expect_outputs(std::index_sequence<J...> /*indices*/) const {
    const auto expect = [](const auto& actual, const auto& expected, std::size_t number) {
      EXPECT_TRUE(same_bits(actual.read(), expected)) << "in output " << number;
    };
    (expect(std::get<J>(out_), std::get<J>(expected_), J), ...);
  }

  bool in_place_;
  std::tuple<buffer<In>...> in_;
  std::tuple<buffer<Out>...> out_;
  buffer<word> inits_[2];
  buffer<word> totals_[2];
  std::tuple<std::vector<Out>...> expected_;
  std::vector<word> expected_totals_[2];
};

}  // namespace test
