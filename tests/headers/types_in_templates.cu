// Compiled only. Inside a template, nvcc hands the host's compiler each `decltype` spelt out as the
// library spelt it, and GCC rejects some spellings.

#include <upsweep/upsweep.hpp>

template <class T, class... Named>
void accept(const Named&... /*values*/) {}

struct same {
  __host__ __device__ int operator()(std::int64_t i) const { return static_cast<int>(i); }
};

template <class T>
void name_each_type(int* items, short* keys, bool* flags) {
  const auto offsets = upsweep::by_offsets(short{8}, items, 2);
  const auto flagged = upsweep::by_flags(8U, flags);
  const auto keyed = upsweep::by_keys(8, keys);
  const auto rows = upsweep::by_flags(upsweep::rows{2, 4}, upsweep::bits(items));
  const auto bounded = upsweep::by_keys(upsweep::up_to(8, items), keys);
  const auto zip = upsweep::zip(items, upsweep::from_index(same{}));
  const auto inits = upsweep::init_from(items);
  accept<T, decltype(offsets), decltype(flagged), decltype(keyed), decltype(rows),
         decltype(bounded), decltype(zip), decltype(inits)>(offsets, flagged, keyed, rows, bounded,
                                                            zip, inits);
}

template void name_each_type<int>(int*, short*, bool*);
