// Calls inside a kernel that must not compile, selected as in misuse.cpp and built on the stand-in.

#include <upsweep/gpu.cuh>
#include <upsweep/warp.cuh>

using namespace upsweep;

void misuse(block<int> whole, grid<int> tiles, [[maybe_unused]] int* ints,
            [[maybe_unused]] int (&items)[4], [[maybe_unused]] int (&many)[65]) {
  const auto tile = tiles.claim(whole);
  int sum = whole.reduce(1);
  const int highest = tile.look_back(whole, 1U, maximum{})(sum);
  [[maybe_unused]] const auto add = [](int a, int b) { return a + b; };
#if defined(TOTALS_IN_A_MEMBER)  // write upsweep::total
  whole.inclusive_scan(1, totals(ints));
#elif defined(TOTAL_IN_A_RANGE)                   // write upsweep::totals
  inclusive_scan(whole, ints, ints, 4, total(sum));
#elif defined(INIT_FROM_IN_A_MEMBER)              // write upsweep::init
  whole.inclusive_scan(1, init_from(ints));
#elif defined(TRANSFORM_IN_A_MEMBER)              // takes no transform
  whole.inclusive_scan(1, transform([](int item) { return item; }));
#elif defined(HEAD_IN_A_RANGE)                    // give the flags or the length in the layout
  inclusive_scan(whole, ints, ints, 4, head(true));
#elif defined(HEAD_FOR_AN_ARRAY)                  // head is for one item a thread
  whole.inclusive_scan(items, head(true));
#elif defined(BOOL_AS_HEADS)                      // heads takes an integer
  whole.inclusive_scan(items, heads(true));
#elif defined(TOO_MANY_HEADS)                     // at most 64 items a thread
  whole.inclusive_scan(many, heads(1));
#elif defined(BOOL_AS_VALID)                      // valid takes the number of items
  whole.inclusive_scan(1, valid(true));
#elif defined(CONST_TOTAL)                        // total writes to its variable
  whole.inclusive_scan(1, total(std::as_const(sum)));
#elif defined(CONST_ARRAY)                        // an array is scanned in place
  whole.inclusive_scan(std::as_const(items));
#elif defined(SCRATCH_TOO_NARROW)                 // a larger type than its block_scratch holds
  whole.inclusive_scan(1.0);
#elif defined(TOO_MANY_THREADS)                   // a block has 1 to 1024 threads
  block_scratch<int, 1025> scratch;
#elif defined(ODD_GROUP)                          // a group has 1, 2, 4, 8, 16 or 32 lanes
  warp<25>{}.reduce(1);
#elif defined(REDUCE_BY_FLAGS)                    // a block does not number the segments
  reduce(whole, ints, ints, by_flags(4, ints));
#elif defined(COUNT_IN_A_RANGE)                   // starts_to are for a cpu or a gpu
  inclusive_scan(whole, ints, ints, by_flags(4, ints), count_to(ints));
#elif defined(REAL_TOTAL_IN_A_GRID)               // does not fit the grid's type
  tile.look_back(whole, 1.0F);
#elif defined(OPTION_IN_A_LOOK_BACK)              // takes an operator but no options
  tile.look_back(whole, 1, reverse);
#elif defined(GRID_OF_A_TEMPORARY)                // keep the gpu in a variable
  gpu{}.grid<int>(4);
#elif defined(POINTER_AS_AN_ITEM)                 // takes an item or an array of items
  whole.inclusive_scan(ints);
#elif defined(ARRAY_OF_ARRAYS)                    // takes an item or an array of items
  int square[2][2] = {};
  whole.inclusive_scan(square);
#elif defined(EXCLUSIVE_ROUNDS_WITHOUT_IDENTITY)  // so add upsweep::identity
  whole.exclusive_scan(1, add, head(true), init(sum), total(sum));
#elif defined(REVERSE_ROUNDS_WITHOUT_IDENTITY)    // so add upsweep::identity
  whole.inclusive_scan(1, add, head(true), reverse, total(sum));
#elif defined(SECOND_IDENTITY)                    // identity is for an operator that has none
  whole.exclusive_scan(1, maximum{}, identity(0));
#elif defined(REAL_IDENTITY)                      // init or identity would be truncated
  whole.exclusive_scan(1, add, identity(0.5));
#elif defined(WIDER_OPERATOR_IN_A_MEMBER)         // the operator returns values
  warp<>{}.inclusive_scan(1, [](long a, long b) { return a + b; });
#elif defined(REAL_TRANSFORM_IN_A_RANGE)          // has values that the accumulator cannot hold
  inclusive_scan(whole, ints, ints, 4, transform([](int item) { return item / 2.0; }));
#elif defined(REAL_RESULT_IN_A_GRID)              // would be truncated by this grid
  tile.look_back(whole, 1)(0.5F);
#elif defined(SEQUENTIAL_MEMBER)                  // sequential is for a cpu or a gpu
  warp<>{}.inclusive_scan(1.0F, sequential);
#elif defined(SEQUENTIAL_RANGE)                   // sequential is for a cpu or a gpu
  inclusive_scan(whole, ints, ints, 4, sequential);
#endif
  whole.inclusive_scan(items, init(highest), total(sum));
}
