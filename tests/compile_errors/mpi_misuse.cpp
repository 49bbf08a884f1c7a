// Calls that must not compile. A macro selects one, and its comment gives the expected message.

#include <string>

#include <upsweep/mpi.hpp>

using namespace upsweep;

void misuse([[maybe_unused]] mpi<cpu>& world, [[maybe_unused]] int* ints,
            [[maybe_unused]] std::string* strings) {
#if defined(MPI_COMPACT)  // compact does not span ranks
  compact(world, ints, ints, 4, ints, ints);
#elif defined(MPI_STRING_KEYS)      // keys pass between ranks by bytes
  inclusive_scan(world, ints, ints, by_keys(4, strings));
#elif defined(MPI_SHARED_SEGMENTS)  // segments of rows, columns or an axis do not span ranks
  inclusive_scan(world, ints, ints, by_flags(columns{2, 2}, ints));
#elif defined(MPI_SEQUENTIAL)       // sequential would make each rank wait
  inclusive_scan(world, ints, ints, 4, sequential);
#elif defined(MPI_EXPAND)           // and nor do partition and expand
  expand(world, ints, ints, by_offsets(4, ints, 1));
#elif defined(MPI_REDUCE_BY_KEYS)   // are not numbered across ranks
  reduce(world, ints, ints, by_keys(4, ints));
#elif defined(MPI_SEGMENTS_UP_TO)   // a call across ranks waits anyway
  reduce(world, ints, ints, by_offsets(4, ints, up_to(1, ints)));
#endif
}
