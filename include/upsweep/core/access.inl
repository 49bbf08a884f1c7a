// How a back end calls the caller's code: its arrays, conversions, operator and other functions.
//
// nvcc rejects a call to host code from a device function, but from a function that is marked for
// both sides it only warns, and leaves the call out. So this file is compiled twice: as host code
// into `host`, by cpu/access.hpp, and as device code into `device`, by warp/access.cuh. Each
// defines UPSWEEP_SIDE as the functions' specifier and `side` as its own namespace.
//
// There are no generic lambdas here, since NVRTC takes those for host code.

template <class To, class From>
UPSWEEP_SIDE To convert(const From& value) {
  if constexpr (is_wide_stretch<To> && !is_wide_stretch<From>) {
    return To::of(side::convert<typename To::operand>(value));
  } else if constexpr (is_wide_stretch<From> && !is_wide_stretch<To>) {
    return side::convert<To>(value.state());
  } else if constexpr (is_affine<To> && !is_affine<From>) {
    // The scale is never used, but the caller's `*` may see it.
    const auto state = side::convert<state_of<To>>(value);
    if constexpr (std::is_same_v<factor_of<To>, state_of<To>>) {
      return {state, state};
    } else if constexpr (std::is_default_constructible_v<factor_of<To>>) {
      return {factor_of<To>(), state};
    } else {
      return {*box<factor_of<To>>(), state};
    }
  } else if constexpr (is_affine<From> && !is_affine<To>) {
    return side::convert<To>(value.shift);
  } else if constexpr (is_number<To> && is_number<From>) {
    return detail::convert_number<To>(value);
  } else if constexpr (is_complex<To> && is_number<From>) {
    return detail::complex_from<To>(
        parts_type<To>{detail::convert_number<typename To::value_type>(value), 0});
  } else if constexpr (is_complex<To> && is_complex<From>) {
    return detail::complex_from<To>(detail::parts_of(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class T, class Op>
UPSWEEP_SIDE T identity([[maybe_unused]] const Op& op) {
  if constexpr (has_given_identity<Op>) {
    return side::convert<T>(op.identity);
  } else if constexpr (is_number<T>) {
    return number_identity<Op, T>();
  } else if constexpr (is_complex<T>) {
    return side::convert<T>(number_identity<Op, float>());
  } else {
    return T();
  }
}

template <class T, class Op>
UPSWEEP_SIDE T combine(Op& op, const T& earlier, const T& later);

template <class Factor, class State>
UPSWEEP_SIDE State multiply_add(const Factor& a, const State& h, const State& b) {
  if constexpr (!std::is_same_v<Factor, State>) {
    return static_cast<State>(a * h + b);
  } else if constexpr (std::is_floating_point_v<State>) {
    return multiply_add_reals(a, h, b);
  } else if constexpr (is_complex<State>) {
    return detail::complex_from<State>(
        detail::parts_of(a).times_plus(detail::parts_of(h), detail::parts_of(b)));
  } else {
    plus add;
    multiplies times;
    return side::combine(add, side::combine(times, a, h), b);
  }
}

/// A built-in operator on a struct is spelt out here, so that a host-only `operator+` is an error.
template <class T, class Op>
UPSWEEP_SIDE T combine([[maybe_unused]] Op& op, const T& earlier, const T& later) {
  using spelt_out = std::conditional_t<std::is_class_v<T> && !is_number<T>, Op, absent>;
  if constexpr (has_given_identity<Op>) {
    return side::combine(op.op, earlier, later);
  } else if constexpr (is_wide_stretch<T>) {
    return earlier.then(later);
  } else if constexpr (std::is_same_v<Op, compose_affine>) {
    const auto shift = side::multiply_add(later.scale, earlier.shift, later.shift);
    // Where stretches are wide, a map only ever follows a state. The product of the scales is then
    // not needed, and would be slow once subnormal.
    multiplies times;
    return {
        has_wide_stretches<Op, T> ? later.scale : side::combine(times, later.scale, earlier.scale),
        shift};
  } else if constexpr (is_host && std::is_floating_point_v<T> && std::is_same_v<Op, plus>) {
    // `operand_at` has rounded any product, so a sum's chain is spared `already_rounded`.
    return earlier + later;
  } else if constexpr (is_complex<T> && std::is_same_v<Op, plus>) {
    return detail::complex_from<T>(detail::parts_of(earlier).plus(detail::parts_of(later)));
  } else if constexpr (is_complex<T> && std::is_same_v<Op, multiplies>) {
    return detail::complex_from<T>(detail::parts_of(earlier).times(detail::parts_of(later)));
  } else if constexpr (std::is_same_v<spelt_out, plus>) {
    return static_cast<T>(earlier + later);
  } else if constexpr (std::is_same_v<spelt_out, multiplies>) {
    return static_cast<T>(earlier * later);
  } else if constexpr (std::is_same_v<spelt_out, minimum>) {
    return later < earlier ? later : earlier;
  } else if constexpr (std::is_same_v<spelt_out, maximum>) {
    return earlier < later ? later : earlier;
  } else if constexpr (std::is_same_v<spelt_out, bit_and>) {
    return static_cast<T>(earlier & later);
  } else if constexpr (std::is_same_v<spelt_out, bit_or>) {
    return static_cast<T>(earlier | later);
  } else if constexpr (std::is_same_v<spelt_out, bit_xor>) {
    return static_cast<T>(earlier ^ later);
  } else if constexpr (is_binary_operator<Op, T>()) {
    return side::convert<T>(op(earlier, later));
  } else {
    return earlier;
  }
}

/// The running value after one more item. Under `sequential` every product is rounded before it is
/// added, so that a GPU gives the bits of a host.
template <class Job, class T>
UPSWEEP_SIDE T fold_in(Job& job, const T& running, const T& item) {
  using op = typename Job::op_type;
  using state = state_of<T>;
  constexpr bool recurs = Job::in_order && std::is_same_v<op, compose_affine>;
  if constexpr (recurs && is_complex<state> && std::is_same_v<factor_of<T>, state>) {
    const auto kept = detail::parts_of(item.scale).times_unfused(detail::parts_of(running.shift));
    return {item.scale, detail::complex_from<state>(kept.plus(detail::parts_of(item.shift)))};
  } else if constexpr (recurs && is_real<state> && std::is_same_v<factor_of<T>, state>) {
    return {item.scale, plus{}(multiplies{}(item.scale, running.shift), item.shift)};
  } else if constexpr (recurs) {
    return {item.scale, side::multiply_add(item.scale, running.shift, item.shift)};
  } else if constexpr (Job::in_order && is_complex<T> && std::is_same_v<op, multiplies>) {
    return detail::complex_from<T>(detail::parts_of(running).times_unfused(detail::parts_of(item)));
  } else {
    return side::combine(job.op, running, item);
  }
}

// Inputs.

/// On the host this is a reference where the array gives one, since an item there may be costly or
/// impossible to copy.
template <class Array>
UPSWEEP_SIDE decltype(auto) read(Array& array, [[maybe_unused]] index_t offset) {
  using given = std::remove_const_t<Array>;
  if constexpr (is_repeated<given>) {
    return static_cast<value_of<given>>(array.value);
  } else if constexpr (is_index_reader<given> && is_present<value_of<given>>) {
    using item = value_of<given>;
    if constexpr (yields_state<std::decay_t<decltype(array.function(offset))>, item>()) {
      return side::convert<item>(array.function(offset));
    } else {
      return item(*box<item>());
    }
  } else if constexpr (is_index_reader<given>) {
    using item = decltype(array.function(offset));
    return static_cast<std::conditional_t<is_host, item, std::decay_t<item>>>(
        array.function(offset));
  } else if constexpr (is_host && std::is_lvalue_reference_v<decltype(array[offset])>) {
    return array[offset];
  } else {
    return static_cast<value_or<given, std::decay_t<decltype(array[offset])>>>(array[offset]);
  }
}

/// Converts to whichever member it initialises.
template <class Item>
struct as_member {
  template <class Member>
  UPSWEEP_SIDE operator Member() const {
    return side::convert<Member>(item);
  }

  const Item& item;
};

/// The constructors of `std::pair` are host code.
template <class Pair, class First, class Second>
UPSWEEP_SIDE Pair make_pair(const First& first, const Second& second) {
  Pair made = *box<Pair>();
  detail::overwrite(made.first, side::convert<typename Pair::first_type>(first));
  detail::overwrite(made.second, side::convert<typename Pair::second_type>(second));
  return made;
}

template <class Map, class Scale, class Shift>
UPSWEEP_SIDE Map make_map(const Scale& scale, const Shift& shift) {
  return {side::convert<factor_of<Map>>(scale), side::convert<state_of<Map>>(shift)};
}

/// What one item of each of the Arrays comes to without a transform.
template <class T, class Arrays, class... Items>
UPSWEEP_SIDE T make_from(const Items&... items) {
  if constexpr (!is_zip<Arrays> || (is_number<T> && sizeof...(Items) == 1)) {
    return side::convert<T>(items...);
  } else if constexpr (!is_zip_of_members<Arrays>) {
    return side::convert<T>(value_of<Arrays>(items...));
  } else if constexpr (is_complex<T>) {
    return detail::complex_from<T>(side::make_from<parts_type<T>, Arrays>(items...));
  } else if constexpr (is_affine<T>) {
    return side::make_map<T>(items...);
  } else if constexpr (is_pair<T>) {
    return side::make_pair<T>(items...);
  } else if constexpr (std::is_aggregate_v<T>) {
    return T{as_member<Items>{items}...};
  } else {
    return T(items...);
  }
}

/// Calls `f(first..., items...)`, or for a `thrust::zip_iterator` with the items as one tuple.
template <class Arrays, class F, class... First>
struct caller_with_items {
  template <class... Items>
  static constexpr bool can_call =
      is_present<std::conditional_t<is_zip<Arrays> && !is_zip_of_members<Arrays>,
                                    result_of<F, First..., value_of<Arrays>>,
                                    result_of<F, First..., Items...>>>;

  template <class... Items>
  UPSWEEP_SIDE static auto call(F& f, const First&... first, const Items&... items) {
    if constexpr (is_zip<Arrays> && !is_zip_of_members<Arrays>) {
      const value_of<Arrays> tuple(items...);
      return f(first..., tuple);
    } else {
      return f(first..., items...);
    }
  }
};

/// The operand for one item of each input.
template <class Job, class... Items>
UPSWEEP_SIDE typename Job::accumulator lift([[maybe_unused]] Job& job, const Items&... items) {
  using accumulator = typename Job::accumulator;
  using in = typename Job::in_type;
  if constexpr (!Job::has_transform) {
    return side::make_from<accumulator, in>(items...);
  } else if constexpr (is_transform<in, decltype(job.transform), Items...>()) {
    return side::convert<accumulator>(
        caller_with_items<in, decltype(job.transform)>::call(job.transform, items...));
  } else {
    return *box<accumulator>();
  }
}

template <class Job, int... Indices>
UPSWEEP_SIDE typename Job::accumulator input_at(Job& job, index_t offset,
                                                index_list<Indices...> /*arrays*/) {
  return side::lift(job, side::read(detail::array_at<Indices>(job.in), offset)...);
}

template <class Job>
UPSWEEP_SIDE typename Job::accumulator input_at(Job& job, index_t offset) {
  return side::input_at(job, offset, indices_of<typename Job::in_type>{});
}

template <class T, class Arrays, int... Indices>
UPSWEEP_SIDE T read_as(Arrays& arrays, index_t offset, index_list<Indices...> /*arrays*/) {
  return side::make_from<T, std::remove_const_t<Arrays>>(
      side::read(detail::array_at<Indices>(arrays), offset)...);
}

template <class Job>
UPSWEEP_SIDE typename Job::accumulator init_of(Job& job, [[maybe_unused]] index_t line) {
  using accumulator = typename Job::accumulator;
  if constexpr (Job::has_init_per_line) {
    return side::convert<accumulator>(side::read_as<typename Job::state>(
        job.init.iterator, line, indices_of<decltype(job.init.iterator)>{}));
  } else {
    return side::convert<accumulator>(job.init);
  }
}

// Outputs.

template <class Put, int... Indices, class... Members>
UPSWEEP_SIDE void put_each(Put& put, index_list<Indices...> /*arrays*/, const Members&... members) {
  (put(std::integral_constant<int, Indices>{}, members), ...);
}

template <class Put, int... Indices, class Tuple>
UPSWEEP_SIDE void put_tuple(Put& put, index_list<Indices...> arrays, const Tuple& tuple) {
  side::put_each(put, arrays, get<Indices>(tuple)...);
}

template <class Put, int... Indices, class Member>
UPSWEEP_SIDE void put_array(Put& put, index_list<Indices...> arrays, const Member* members) {
  side::put_each(put, arrays, members[Indices]...);
}

/// Calls `put(index, part)` with the part of `value` that belongs to each of the Arrays.
template <class Arrays, class Value, class Put>
UPSWEEP_SIDE void split(const Value& value, Put put) {
  constexpr int count = array_count<Arrays>;
  [[maybe_unused]] const indices_of<Arrays> arrays{};
  constexpr bool has_members = std::is_class_v<Value> && !is_number<Value>;
  if constexpr (!is_zip<Arrays> || (is_zip_of_members<Arrays> && count == 1 && !has_members)) {
    side::put_each(put, arrays, value);
  } else if constexpr (!is_zip_of_members<Arrays>) {
    side::put_tuple(put, arrays, side::convert<value_of<Arrays>>(value));
  } else if constexpr (is_complex<Value>) {
    side::split<Arrays>(detail::parts_of(value), put);
  } else if constexpr (!fills_zip<Value, count>()) {
    return;
  } else if constexpr (is_pair<Value>) {
    side::put_each(put, arrays, value.first, value.second);
  } else if constexpr (wraps_array<Value, indices_of<Arrays>>) {
    const auto& [wrapped] = value;
    side::put_array(put, arrays, &wrapped[0]);
  } else if constexpr (count == 1) {
    const auto& [a] = value;
    side::put_each(put, arrays, a);
  } else if constexpr (count == 2) {
    const auto& [a, b] = value;
    side::put_each(put, arrays, a, b);
  } else if constexpr (count == 3) {
    const auto& [a, b, c] = value;
    side::put_each(put, arrays, a, b, c);
  } else if constexpr (count == 4) {
    const auto& [a, b, c, d] = value;
    side::put_each(put, arrays, a, b, c, d);
  } else if constexpr (count == 5) {
    const auto& [a, b, c, d, e] = value;
    side::put_each(put, arrays, a, b, c, d, e);
  } else if constexpr (count == 6) {
    const auto& [a, b, c, d, e, f] = value;
    side::put_each(put, arrays, a, b, c, d, e, f);
  } else if constexpr (count == 7) {
    const auto& [a, b, c, d, e, f, g] = value;
    side::put_each(put, arrays, a, b, c, d, e, f, g);
  } else {
    const auto& [a, b, c, d, e, f, g, h] = value;
    side::put_each(put, arrays, a, b, c, d, e, f, g, h);
  }
}

template <class Target, class Value>
UPSWEEP_SIDE void assign(Target& target, const Value& value) {
  if constexpr (std::is_volatile_v<Target> || (is_host && std::is_move_assignable_v<Target>)) {
    target = side::convert<std::remove_volatile_t<Target>>(value);
  } else {
    detail::overwrite(target, side::convert<Target>(value));
  }
}

template <class Arrays, class Value>
UPSWEEP_SIDE void write(Arrays& arrays, index_t offset, const Value& value);

template <class Arrays>
struct part_writer {
  template <class Index, class Part>
  UPSWEEP_SIDE void operator()(Index /*array*/, const Part& part) const {
    side::write(detail::array_at<Index::value>(arrays), offset, part);
  }

  Arrays& arrays;
  index_t offset;
};

template <class From, class To, int... Indices>
UPSWEEP_SIDE void copy_items(From& from, index_t from_offset, To& to, index_t to_offset,
                             index_list<Indices...> /*arrays*/) {
  (side::write(detail::array_at<Indices>(to), to_offset,
               side::read(detail::array_at<Indices>(from), from_offset)),
   ...);
}

template <class Arrays, class Value>
UPSWEEP_SIDE void write(Arrays& arrays, index_t offset, const Value& value) {
  if constexpr (is_affine<Value>) {
    side::write(arrays, offset, value.shift);
  } else if constexpr (is_looked_up<Arrays>) {
    side::copy_items(arrays.values, value, arrays.out, offset, indices_of<decltype(arrays.out)>{});
  } else if constexpr (is_zip<Arrays>) {
    side::split<Arrays>(value, part_writer<Arrays>{arrays, offset});
  } else if constexpr (is_index_writer<Arrays>) {
    arrays.function(offset, value);
  } else if constexpr (std::is_pointer_v<Arrays>) {
    side::assign(arrays[offset], value);
  } else {
    arrays[offset] = side::convert<value_or<Arrays, Value>>(value);
  }
}

/// What goes to `out` for a result, given the item's own inputs.
template <class Job, class Result, class... Items>
UPSWEEP_SIDE auto project([[maybe_unused]] Job& job, const Result& result,
                          [[maybe_unused]] const Items&... items) {
  using state = typename Job::state;
  using function = decltype(job.projection);
  using with_inputs = caller_with_items<typename Job::in_type, function, state>;
  const auto seen = side::convert<state>(result);
  if constexpr (!Job::has_projection) {
    return seen;
  } else if constexpr (with_inputs::template can_call<Items...>) {
    return with_inputs::call(job.projection, seen, items...);
  } else if constexpr (is_projection<function, state>()) {
    return job.projection(seen);
  } else {
    return *box<value_or<typename Job::out_type, state>>();
  }
}

template <class Job, class Result, int... Indices>
UPSWEEP_SIDE auto project_at(Job& job, index_t offset, const Result& result,
                             index_list<Indices...> /*arrays*/) {
  return side::project(job, result, side::read(detail::array_at<Indices>(job.in), offset)...);
}

/// Writes the output of the item at these offsets.
template <class Job, class Result>
UPSWEEP_SIDE void write_result(Job& job, [[maybe_unused]] index_t in_offset,
                               [[maybe_unused]] index_t out_offset,
                               [[maybe_unused]] const Result& result) {
  if constexpr (Job::has_projection) {
    side::write(job.out, out_offset,
                side::project_at(job, in_offset, result, indices_of<typename Job::in_type>{}));
  } else if constexpr (Job::has_out) {
    side::write(job.out, out_offset, result);
  }
}

template <class Job, class Total>
UPSWEEP_SIDE void write_total([[maybe_unused]] Job& job, [[maybe_unused]] index_t line,
                              [[maybe_unused]] const Total& total) {
  if constexpr (Job::has_totals) {
    side::write(job.totals, line, side::convert<typename Job::state>(total));
  }
}

/// What an exclusive scan without init gives first.
template <class Job>
UPSWEEP_SIDE typename Job::result first_result(const Job& job) {
  return side::identity<typename Job::result>(job.op);
}

/// An empty line totals its init, or else the identity. Failing both, it is left alone.
template <class Job>
UPSWEEP_SIDE void total_empty_line([[maybe_unused]] Job& job, [[maybe_unused]] index_t line) {
  if constexpr (Job::totals_empty_lines && Job::has_init) {
    side::write_total(job, line, side::init_of(job, line));
  } else if constexpr (Job::totals_empty_lines) {
    using total = value_or<typename Job::totals_type, typename Job::state>;
    side::write(job.totals, line, side::identity<total>(job.op));
  }
}

// Compaction. A record is a `list` with one item of each input.

template <class Job, int... Indices, class... Items>
UPSWEEP_SIDE auto make_record(index_list<Indices...> /*arrays*/, const Items&... items) {
  using in = typename Job::in_type;
  using out = typename Job::typed_by;
  return list<moved_as<Indices, in, out, Items>...>{
      {side::convert<moved_as<Indices, in, out, Items>>(items)}...};
}

template <class Job, int... Indices>
UPSWEEP_SIDE auto record_at(Job& job, index_t offset, index_list<Indices...> arrays) {
  return side::make_record<Job>(arrays, side::read(detail::array_at<Indices>(job.in), offset)...);
}

template <class Job, int... Indices, class... Items>
UPSWEEP_SIDE bool passes_predicate(
    [[maybe_unused]] Job& job,
    [[maybe_unused]] const list_entries<index_list<Indices...>, Items...>& record) {
  using caller = caller_with_items<typename Job::in_type, decltype(job.keep)>;
  if constexpr (is_predicate<caller::template can_call<Items...>>()) {
    return static_cast<bool>(caller::call(job.keep, detail::entry<Indices>(record)...));
  } else {
    return false;
  }
}

template <class Arrays, int... Indices, class... Items>
UPSWEEP_SIDE void write_record(Arrays& arrays, index_t offset,
                               const list_entries<index_list<Indices...>, Items...>& record) {
  (side::write(detail::array_at<Indices>(arrays), offset, detail::entry<Indices>(record)), ...);
}

// What a `numbering_job` writes about its segments.

/// Key may be `absent`.
template <class Job, class Key>
UPSWEEP_SIDE void write_head([[maybe_unused]] Job& job, [[maybe_unused]] index_t segment,
                             [[maybe_unused]] index_t index, [[maybe_unused]] const Key& key) {
  if constexpr (is_present<Key>) side::write(job.keys_to, segment, key);
  if constexpr (Job::writes_starts) side::write(job.starts_to, segment, index);
}

template <class Job>
UPSWEEP_SIDE void write_segment_count([[maybe_unused]] Job& job, [[maybe_unused]] index_t count) {
  if constexpr (is_present<decltype(job.count_to)>) side::write(job.count_to, 0, count);
  if constexpr (Job::writes_starts) {
    side::write(job.starts_to, count, job.lines.items());
  }
}

// Heads.

template <class Flags>
UPSWEEP_SIDE bool flag_at(Flags& flags, index_t index) {
  if constexpr (is_packed<Flags>) {
    using word = std::make_unsigned_t<value_of<decltype(flags.words)>>;
    constexpr unsigned word_bits = 8 * sizeof(word);
    const auto bit = static_cast<std::uint64_t>(index);
    return (static_cast<word>(side::read(flags.words, bit / word_bits)) >> bit % word_bits & 1) !=
           0;
  } else {
    return static_cast<bool>(side::read(flags, index));
  }
}

template <class Equal, class Key>
UPSWEEP_SIDE bool keys_match([[maybe_unused]] Equal& equal, const Key& lower, const Key& higher) {
  if constexpr (!std::is_same_v<Equal, equal_keys>) {
    return equal(lower, higher);
  } else if constexpr (is_half<Key>) {
    return detail::widen(lower) == detail::widen(higher);
  } else {
    return lower == higher;
  }
}

/// Whether the flag or key at `index`, which is not 0, is the lowest of a segment.
template <class Heads>
UPSWEEP_SIDE bool starts_segment(Heads& heads, index_t index) {
  if constexpr (has_flags<Heads>) {
    return side::flag_at(heads.flags, index);
  } else {
    return !side::keys_match(heads.equal, side::read(heads.keys, index - 1),
                             side::read(heads.keys, index));
  }
}

template <class Heads>
UPSWEEP_SIDE index_t offset_at(Heads& heads, index_t number) {
  return static_cast<index_t>(side::read(heads.offsets, number));
}

/// Puts the number that `up_to` points to in place of its capacity.
/// Each place begins with this.
template <class Lines>
UPSWEEP_SIDE void apply_bound([[maybe_unused]] Lines& lines) {
  if constexpr (is_bounded<Lines>) {
    const auto number = side::read(lines.bound, 0);
    if constexpr (has_offsets<Lines>) {
      lines.heads.segments = detail::clamped_size(number, lines.heads.segments);
    } else {
      lines.shape = detail::shape_of(detail::clamped_size(number, lines.shape.length));
    }
  }
}

/// The steps of each line that a scan covers, out of `length`. Bad offsets stay within those.
template <class Heads>
UPSWEEP_SIDE step_range covered_steps([[maybe_unused]] Heads& heads, index_t length) {
  if constexpr (has_offsets<Heads>) {
    if (heads.segments <= 0 || length <= 0) return {0, 0};
    const index_t first = clamped<index_t>(side::offset_at(heads, 0), 0, length);
    return {first, clamped(side::offset_at(heads, heads.segments), first, length) - first};
  } else {
    return {0, length};
  }
}

/// The same functions as a type, for code that is written once for both sides.
struct access {
  template <class Array>
  UPSWEEP_SIDE static decltype(auto) read(Array& array, index_t offset) {
    return side::read(array, offset);
  }

  template <class Arrays, class Value>
  UPSWEEP_SIDE static void write(Arrays& arrays, index_t offset, const Value& value) {
    side::write(arrays, offset, value);
  }

  template <class Job, class Result>
  UPSWEEP_SIDE static void write_result(Job& job, index_t in_offset, index_t out_offset,
                                        const Result& result) {
    side::write_result(job, in_offset, out_offset, result);
  }

  template <class T, class Op>
  UPSWEEP_SIDE static T identity(const Op& op) {
    return side::identity<T>(op);
  }

  template <class Job>
  UPSWEEP_SIDE static typename Job::accumulator input_at(Job& job, index_t offset) {
    return side::input_at(job, offset);
  }

  template <class Job>
  UPSWEEP_SIDE static typename Job::accumulator init_of(Job& job, index_t line) {
    return side::init_of(job, line);
  }

  template <class T, class Op>
  UPSWEEP_SIDE static T combine(Op& op, const T& earlier, const T& later) {
    return side::combine(op, earlier, later);
  }

  template <class Flags>
  UPSWEEP_SIDE static bool flag_at(Flags& flags, index_t index) {
    return side::flag_at(flags, index);
  }

  template <class Equal, class Key>
  UPSWEEP_SIDE static bool keys_match(Equal& equal, const Key& lower, const Key& higher) {
    return side::keys_match(equal, lower, higher);
  }
};
