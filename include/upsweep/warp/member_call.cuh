// One call of a member of `warp` or `block`: from the caller's items and options to a team's scan.
#pragma once

#include <upsweep/core/call.hpp>
#include <upsweep/core/layouts.hpp>
#include <upsweep/warp/items.cuh>
#include <upsweep/warp/team.cuh>

namespace upsweep::detail {

/// One call of a member. In and Out are the item types that decide the accumulator.
template <verb Verb, int Count, class In, class Out, class... Arguments>
struct member_call {
  using total_type = std::remove_pointer_t<picked<role::total, absent*, Arguments...>>;
  using heads_type = picked<role::heads, absent, Arguments...>;
  static constexpr bool returns_result = Verb == verb::reduce || Count == 1;
  /// Device code can see that the caller's own operator widens, as the built-in sum is known to.
  static constexpr bool promotes =
      returns_result && outgrows<picked<role::op, plus, Arguments...>, Out>();
  using types = call_types<Verb, In, std::conditional_t<promotes, promoted<Out>, Out>,
                           std::remove_volatile_t<total_type>, returns_result, Arguments...>;
  using accumulator = typename types::accumulator;
  using op_type = typename types::op;
  using stretch = stretch_for<op_type, accumulator>;

  static constexpr bool reverse = has<role::reverse, Arguments...>;
  static constexpr bool segmented = is_present<heads_type>;
  static constexpr bool has_init = has<role::init, Arguments...>;
  static constexpr bool has_valid = has<role::valid, Arguments...>;
  static constexpr bool wants_total = Verb == verb::reduce || is_present<total_type>;
  using items_type = thread_items<accumulator, Count, segmented>;

  UPSWEEP_HOST_DEVICE static constexpr bool obeys_rules() {
    UPSWEEP_RULE(
        "a member takes an item or an array of items, so for memory call "
        "upsweep::inclusive_scan(block, in, out, layout).",
        !std::is_array_v<In> && !(std::is_pointer_v<In> && std::is_same_v<op_type, plus>));
    if (!types::obeys_rules() || !suits_a_kernel<Arguments...>()) return false;
    UPSWEEP_RULE(
        "totals(pointer) is for a call with a layout, so for a member of warp or "
        "block write upsweep::total(variable).",
        !has<role::totals, Arguments...>);
    UPSWEEP_RULE(
        "init_from is for a call with a layout, so for a member of warp or block "
        "write upsweep::init(value).",
        !is_per_line<picked<role::init, absent, Arguments...>>);
    UPSWEEP_RULE(
        "a member of warp or block takes no transform or project, so apply the function to the "
        "items yourself.",
        !has<role::transform, Arguments...> && !has<role::projection, Arguments...>);
    UPSWEEP_RULE("total writes to its variable, so pass one that is not const.",
                 !std::is_const_v<total_type>);
    UPSWEEP_RULE(
        "head is for one item a thread, so for an array pass "
        "upsweep::heads(bit_mask).",
        !std::is_same_v<heads_type, one_flag> || Count == 1);
    UPSWEEP_RULE(
        "heads takes an integer with a bit for each item, so for one bool pass "
        "upsweep::head(flag).",
        is_one_of<heads_type, absent, one_flag> ||
            (std::is_integral_v<heads_type> && !std::is_same_v<heads_type, bool>));
    UPSWEEP_RULE("heads covers at most 64 items a thread, so scan them in several rounds.",
                 !segmented || Count <= 64);
    UPSWEEP_RULE(
        "valid takes the number of items in the whole warp or block, so pass an "
        "integer.",
        std::is_integral_v<picked<role::valid, int, Arguments...>> &&
            !std::is_same_v<picked<role::valid, int, Arguments...>, bool>);
    UPSWEEP_RULE(
        "with flags and total, an exclusive or reverse scan starts its segments "
        "from the operator's identity, so add upsweep::identity(value).",
        !segmented || !is_present<total_type> || has_identity<op_type, accumulator> ||
            !(Verb == verb::exclusive_scan || reverse));
    return true;
  }

  /// Scans `items` in place, and leaves the total in `result` if there is one.
  template <class Team, class Item>
  UPSWEEP_DEVICE static void run(const Team& team, Item* items, box<accumulator>& result,
                                 Arguments... arguments) {
    static_assert(Verb == verb::reduce || !std::is_const_v<Item>,
                  "upsweep: an array is scanned in place, so pass one that is not const.");
    if constexpr (types::deduces_accumulator) {
      using given_op = typename types::given_op;
      require_harmless_operand<given_op, accumulator, In, !returns_result>();
      require_harmless_operator<given_op, accumulator, returns_result>();
    }
    auto op = device::operator_of<types>(arguments...);
    auto init = device::start_value<accumulator>(pick<role::init>(absent{}, arguments...));
    const int all_items = team.size() * Count;
    const int count =
        has_valid ? detail::clamped_size(pick<role::valid>(0, arguments...), all_items) : all_items;
    if (has_valid && count == 0) return give_empty_total(op, init, result, arguments...);

    // This thread's items, in scan order.
    const int held = has_valid ? clamped(count - team.index() * Count, 0, Count) : Count;
    const active_ranks active = team.lowest(divide_up<unsigned>(count, Count), held > 0);
    items_type own;
    own.begin = reverse ? Count - held : 0;
    own.end = own.begin + held;
    UPSWEEP_UNROLL(Count)
    for (int step = 0; step < Count; ++step) {
      if (own.holds(step)) own.values[step] = device::convert<accumulator>(items[index_of(step)]);
    }
    const bool ends_closed = mark_heads(team, own, pick<role::heads>(absent{}, arguments...));

    using carry_type = std::conditional_t<
        Verb == verb::reduce, no_carry,
        std::conditional_t<Verb == verb::inclusive_scan && Count == 1, joining_carry<stretch>,
                           carry<accumulator, op_type, Team::template levels<decltype(init)>>>>;
    const auto scanned = team.template scan<segmented, carry_type, wants_total>(
        own.summarize(op), active, as_stretch(init), op);
    if constexpr (wants_total) result = device::convert<accumulator>(*scanned.total);

    if constexpr (std::is_same_v<carry_type, joining_carry<stretch>>) {
      if (held > 0) device::assign(items[0], *scanned.before.result);
    } else if constexpr (Verb != verb::reduce) {
      own.join(scanned.before, op);
      write_back(own, team.rank() == active.begin, op, init, items);
    }

    if constexpr (wants_total) {
      if (ends_closed && has_identity<op_type, accumulator>) {
        give_empty_total(op, absent{}, result, arguments...);
      } else {
        give_total(*result, arguments...);
      }
    }
  }

 private:
  UPSWEEP_DEVICE static int index_of(int step) { return reverse ? Count - 1 - step : step; }

  template <class Init>
  UPSWEEP_DEVICE static auto as_stretch(const Init& init) {
    return device::convert<std::conditional_t<has_init, stretch, Init>>(init);
  }

  /// A flag marks a segment's lowest index. In reverse that is where the segment ends, so the head
  /// is the item below it. Returns whether the team's last item ends a segment in that way.
  template <class Team>
  UPSWEEP_DEVICE static bool mark_heads([[maybe_unused]] const Team& team,
                                        [[maybe_unused]] items_type& own,
                                        [[maybe_unused]] heads_type given) {
    using mask = typename items_type::mask;
    if constexpr (segmented) {
      mask flags = steps_below<mask>(own.end - own.begin);
      if constexpr (std::is_same_v<heads_type, one_flag>) {
        flags &= given.is_set ? 1 : 0;
      } else {
        flags &= static_cast<mask>(static_cast<std::make_unsigned_t<heads_type>>(given));
      }
      own.heads = flags;
      if constexpr (reverse) {
        const other_flags others = team.exchange_flags((flags & 1) != 0);
        own.heads =
            simt::reverse_bits(flags >> 1) >> (mask_bits<mask> - Count) | (others.next ? 1 : 0);
        return others.lowest;
      }
    }
    return false;
  }

  template <class Item, class Init>
  UPSWEEP_DEVICE static void write_back(const items_type& own, bool is_first_thread,
                                        const op_type& op, const Init& init, Item* items) {
    // A plain sum of words carries a zero to its first item, which then needs no test.
    constexpr bool always_has_carry = has_init || items_type::template scans_once<op_type>;
    const bool is_first = !always_has_carry && is_first_thread;
    UPSWEEP_UNROLL(Count)
    for (int step = 0; step < Count; ++step) {
      if (!own.holds(step)) continue;
      const bool stands_alone = own.is_head(step) || (is_first && step == own.begin);
      device::assign(items[index_of(step)],
                     output<std::remove_cv_t<Item>>(op, init, stands_alone, own.previous(step),
                                                    *own.values[step]));
    }
  }

  template <class Item, class Init>
  UPSWEEP_DEVICE static Item output([[maybe_unused]] const op_type& op,
                                    [[maybe_unused]] const Init& init,
                                    [[maybe_unused]] bool stands_alone, const accumulator& previous,
                                    const accumulator& through) {
    if constexpr (Verb == verb::exclusive_scan && has_identity<op_type, Item>) {
      if (stands_alone) return device::identity<Item>(op);
    } else if constexpr (Verb == verb::exclusive_scan && has_init) {
      if (stands_alone) return device::convert<Item>(init);
    }
    return device::convert<Item>(Verb == verb::exclusive_scan ? previous : through);
  }

  template <class Value>
  UPSWEEP_DEVICE static void give_total([[maybe_unused]] const Value& value,
                                        [[maybe_unused]] Arguments... arguments) {
    if constexpr (is_present<total_type>) {
      device::assign(*pick<role::total>(absent{}, arguments...), value);
    }
  }

  template <class Init>
  UPSWEEP_DEVICE static void give_empty_total([[maybe_unused]] const op_type& op,
                                              [[maybe_unused]] const Init& init,
                                              [[maybe_unused]] box<accumulator>& result,
                                              [[maybe_unused]] Arguments... arguments) {
    using variable =
        std::conditional_t<is_present<total_type>, std::remove_cv_t<total_type>, accumulator>;
    if constexpr (is_present<Init>) {
      result = init;
      give_total(init, arguments...);
    } else if constexpr (has_identity<op_type, accumulator> && has_identity<op_type, variable>) {
      result = device::identity<accumulator>(op);
      give_total(device::identity<variable>(op), arguments...);
    }
  }
};

}  // namespace upsweep::detail
