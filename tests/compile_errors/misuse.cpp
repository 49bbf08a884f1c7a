// Calls that must not compile. A macro selects one, and its comment gives the expected message.

#include <complex>
#include <string>

#include <upsweep/upsweep.hpp>

using namespace upsweep;

struct large {
  char bytes[1025];
};

struct alignas(256) overaligned {
  char bytes[256];
};

struct pair {
  int first;
  int second;
};

struct overloaded {
  void operator()(long /*index*/, int /*sum*/) const {}
  void operator()(long /*index*/, unsigned /*sum*/) const {}
  void operator()(long /*index*/, long /*sum*/) const {}
};

void misuse([[maybe_unused]] int* ints, [[maybe_unused]] unsigned* naturals,
            [[maybe_unused]] pair* pairs, [[maybe_unused]] large* larges,
            [[maybe_unused]] std::string* strings) {
  const cpu where;
  [[maybe_unused]] const auto first = [](auto a, auto /*b*/) { return a; };
  [[maybe_unused]] const auto one = [](auto /*index*/) { return 1; };
  const auto half = [](auto /*item*/) { return 0.5; };
#if defined(NO_PLACE)  // says where to run
  inclusive_scan(0, ints, ints, 4);
#elif defined(ITERATOR_AS_LAYOUT)               // the fourth argument is the layout
  inclusive_scan(where, ints, ints + 4, ints);
#elif defined(INIT_FROM_BY_KEYS)                // init_from needs segments that are numbered
  inclusive_scan(where, ints, ints, by_keys(4, naturals), init_from(ints));
#elif defined(TOTALS_OF_ROWS_BY_KEYS)           // number the segments of one line only
  reduce(where, ints, ints, by_keys(rows{2, 2}, naturals));
#elif defined(COUNT_OF_OFFSETS)                 // describe the segments of one line
  reduce(where, ints, ints, by_offsets(4, ints, 1), count_to(naturals));
#elif defined(KEYS_OF_FLAGS)                    // keys_to needs upsweep::by_keys
  reduce(where, ints, ints, by_flags(4, ints), keys_to(naturals));
#elif defined(CONTAINER_FOR_KEYS)               // keys_to takes a non-const pointer
  reduce(where, ints, ints, by_keys(4, ints), keys_to(*strings));
#elif defined(COUNT_BY_VALUE)                   // write whole numbers, so pass a pointer
  reduce(where, ints, ints, by_keys(4, ints), count_to(3));
#elif defined(EXPAND_BY_FLAGS)                  // expand needs to know where each value goes
  expand(where, ints, ints, by_flags(4, ints));
#elif defined(EXPAND_INTO_A_ZIP)                // needs one to go to
  expand(where, ints, zip(ints, ints), by_offsets(4, ints, 1));
#elif defined(UP_TO_AS_ITEMS_OF_OFFSETS)        // give by_offsets the capacity
  expand(where, ints, ints, by_offsets(up_to(4, ints), ints, 1));
#elif defined(TOO_FEW_REJECTED)                 // needs one to go to
  partition(where, zip(ints, ints), zip(ints, ints), ints, 4, naturals, naturals);
#elif defined(PARTITION_OF_STRINGS)             // so move their indices instead
  partition(where, strings, strings, strings, 4, naturals, naturals);
#elif defined(OVERALIGNED_PARTITION)            // aligned to at most 128 bytes
  overaligned* const items = nullptr;
  partition(where, items, items, items, 4, naturals, naturals);
#elif defined(REAL_COUNT)                       // the count is a whole number
  compact(where, ints, ints, 4, naturals, static_cast<float*>(nullptr));
#elif defined(RECURRENCE_OPERATOR)              // takes no operator
  linear_recurrence(where, ints, ints, ints, 4, maximum{});
#elif defined(RECURRENCE_TRANSFORM)             // has two inputs
  linear_recurrence(where, ints, ints, ints, 4, transform(one));
#elif defined(TRUNCATED_FACTOR)                 // a floating-point a would be truncated
  linear_recurrence(where, 0.5, ints, ints, 4, accumulate_as<int>);
#elif defined(BARE_FUNCTION_AS_A)               // a is a pointer, an iterator
  linear_recurrence(where, one, ints, ints, 4);
#elif defined(RECURRENCE_WITHOUT_PRODUCT)       // needs a . a, a . h and h . h
  linear_recurrence(where, pairs, pairs, pairs, 4);
#elif defined(COMPLEX_FACTOR_OF_A_REAL)         // a is complex and the state is real
  linear_recurrence(where, std::complex<float>(), ints, ints, 4, accumulate_as<float>);
#elif defined(COMPUTED_FACTOR_OF_ANOTHER_TYPE)  // from_index must return what converts to the state
  linear_recurrence(where, from_index([](long /*i*/) { return pair{}; }), ints, ints, 4);
#elif defined(ZIP_WITHOUT_ACCUMULATOR)          // with zip or project, nothing shows
  inclusive_scan(where, zip(ints, ints), pairs, 4, first);
#elif defined(TOO_MANY_ZIPPED_INPUTS)           // in is a zip, so give it an array for each
  inclusive_scan(where, zip(ints, ints, ints), pairs, 4, first, accumulate_as<pair>);
#elif defined(TOO_FEW_ZIPPED_OUTPUTS)           // out is a zip, so give it an array for each
  inclusive_scan(where, pairs, zip(ints), 4, first, accumulate_as<pair>);
#elif defined(TOO_FEW_ZIPPED_TOTALS)            // totals is a zip
  inclusive_scan(where, pairs, pairs, 4, first, accumulate_as<pair>, totals(zip(ints)));
#elif defined(TRANSFORM_OF_ONE_OF_A_ZIP)        // the transform must take one item of each
  inclusive_scan(where, zip(ints, ints), ints, 4, transform(one), accumulate_as<int>);
#elif defined(PROJECTION_OF_TOO_FEW)            // must return a member for each
  inclusive_scan(where, ints, zip(ints, naturals), 4, project(one), accumulate_as<int>);
#elif defined(PROJECTION_OF_ONE_INPUT)          // must take a result, alone or followed
  inclusive_scan(where, zip(ints, ints), ints, 4, first, project(first), accumulate_as<pair>);
#elif defined(PROJECTED_REDUCE)                 // totals are not projected
  reduce(where, ints, ints, 4, project(one), accumulate_as<int>);
#elif defined(NINE_ZIPPED)                      // a zip has one to eight arrays
  reduce(where, zip(ints, ints, ints, ints, ints, ints, ints, ints, ints), ints, 4,
         accumulate_as<int>);
#elif defined(KEYS_WITHOUT_EQUALITY)            // these keys have no ==
  inclusive_scan(where, ints, ints, by_keys(4, larges));
#elif defined(CONTAINER_AS_KEEP)                // for a container, pass its begin
  compact(where, ints, ints, 4, *strings, naturals);
#elif defined(BINARY_PREDICATE)                 // the predicate must take one item
  compact(where, ints, ints, 4, first, naturals);
#elif defined(COMPACT_ROWS)                     // compact and partition work on one line
  compact(where, ints, ints, rows{2, 2}, one, naturals);
#elif defined(NUMBER_AS_KEEP)                   // keep is a predicate on items
  compact(where, ints, ints, 4, true, naturals);
#elif defined(REAL_SIZE)                        // a size must be an integer
  inclusive_scan(where, ints, ints, rows{2, 1e3});
#elif defined(LENGTH_BY_VALUE)                  // up_to takes a pointer
  inclusive_scan(where, ints, ints, up_to(4, 3));
#elif defined(CONST_OUTPUT)                     // must be a non-const pointer
  inclusive_scan(where, ints, static_cast<const int*>(ints), 4);
#elif defined(BARE_INIT)                        // so write upsweep::init
  exclusive_scan(where, ints, ints, 4, 0);
#elif defined(TWO_INITS)                        // give one upsweep::init
  exclusive_scan(where, ints, ints, 4, init(0), init_from(ints));
#elif defined(TWO_REVERSES)                     // an option appears twice
  exclusive_scan(where, ints, ints, 4, reverse, reverse);
#elif defined(NO_IDENTITY)                      // has no first output
  exclusive_scan(where, ints, ints, 4, first);
#elif defined(REAL_INIT)                        // would be truncated
  inclusive_scan(where, ints, ints, 4, init(0.5));
#elif defined(NO_TYPE)                          // has a type to accumulate in
  inclusive_scan(where, from_index(one), to_index(first), 4);
#elif defined(MIXED_SIGNS)                      // order signed and unsigned integers differently
  inclusive_scan(where, ints, naturals, 4, maximum{});
#elif defined(INTEGER_LOG_ADD_EXP)              // log_add_exp needs floating point
  inclusive_scan(where, ints, ints, 4, log_add_exp{});
#elif defined(REDUCE_WITH_TOTALS)               // reduce writes its totals to out
  reduce(where, ints, ints, 4, totals(ints));
#elif defined(TOO_LARGE)                        // is over 1 KiB
  inclusive_scan(where, larges, larges, 4, first);
#elif defined(NOT_COPYABLE_BY_BYTES)            // safe to copy by bytes
  inclusive_scan(where, strings, strings, 4);
#elif defined(CONTAINER_AS_OUTPUT)              // for a container, pass its begin
  inclusive_scan(where, ints, *strings, 4);
#elif defined(UNARY_OPERATOR)                   // must take two accumulators
  inclusive_scan(where, ints, ints, 4, one);
#elif defined(WIDER_CALLBACK)                   // to_index takes a wider type
  inclusive_scan(where, ints, to_index([](auto /*index*/, const long& /*sum*/) {}), 4);
#elif defined(WIDER_TOTALS_CALLBACK)            // to_index takes a wider type
  reduce(where, ints, to_index([](long /*index*/, double /*product*/) {}), 4, multiplies{});
#elif defined(REAL_TRANSFORM)                   // has values that the accumulator cannot hold
  inclusive_scan(where, ints, ints, 4, transform(half));
#elif defined(REAL_FROM_INDEX)                  // has values that the accumulator cannot hold
  inclusive_scan(where, from_index(half), ints, 4);
#elif defined(REAL_FACTORS_FROM_INDEX)          // has values that the accumulator cannot hold
  linear_recurrence(where, from_index(half), ints, ints, 4);
#elif defined(WIDER_INITS)                      // has values that the accumulator cannot hold
  inclusive_scan(where, ints, ints, 4, minimum{}, init_from(static_cast<const long*>(nullptr)));
#elif defined(SIGNED_FROM_INDEX)                // has values that the accumulator cannot hold
  inclusive_scan(where, from_index(one), naturals, 4, maximum{});
#elif defined(INTEGERS_THROUGH_FLOAT)           // has values that the accumulator cannot hold
  linear_recurrence(where, 0.5F, ints, ints, 4);
#elif defined(INTEGERS_THROUGH_FLOAT_TO_INDEX)  // has values that the accumulator cannot hold
  linear_recurrence(where, 0.5F, ints, to_index([](long /*index*/, int /*state*/) {}), 4);
#elif defined(WIDER_REAL_FACTORS)               // has values that the accumulator cannot hold
  inclusive_scan(where, from_index(half), static_cast<float*>(nullptr), 4, multiplies{});
#elif defined(REAL_OPERATOR)                    // the operator returns values
  inclusive_scan(where, ints, ints, 4, [](double a, double b) { return a * b / 2; });
#elif defined(WIDER_OPERATOR)                   // the operator returns values
  inclusive_scan(where, strings->data(), to_index(first), 4, [](int a, int b) { return a + b; });
#elif defined(COMPACT_TRUNCATED_ITEMS)          // would be given reals truncated
  compact(where, from_index(half), ints, 4, one, naturals);
#elif defined(IDENTITY_ON_THE_HOST)             // identity is for scans inside a kernel
  exclusive_scan(where, ints, ints, 4, first, identity(0));
#else
  inclusive_scan(where, ints, ints, 4, transform(half), accumulate_as<int>);
  inclusive_scan(where, ints, to_index([](long /*index*/, short /*sum*/) {}), 4);
  inclusive_scan(where, ints, to_index([](long /*index*/, long /*first*/) {}), 4, first);
  inclusive_scan(where, strings->data(), strings->data(), 4, [](int a, int b) { return a + b; });
  inclusive_scan(where, ints, to_index(overloaded{}), 4);
  inclusive_scan(where, strings->data(), to_index(first), 4, [](char a, char b) { return a ^ b; });
  linear_recurrence(where, from_index(one), naturals, naturals, 4);
  inclusive_scan(where, ints, naturals, 4, [](auto a, auto b) { return a + b; });
  inclusive_scan(where, ints, naturals, 4, maximum{}, accumulate_as<long>);
#endif
}
