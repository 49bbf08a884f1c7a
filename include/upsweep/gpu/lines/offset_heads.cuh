// The heads in one thread's run, with the ranks of their lines found from the offsets on demand.
#pragma once

#include <upsweep/gpu/lines/mapped_heads.cuh>

namespace upsweep::detail {

template <bool Reverse, class Walk>
class offset_heads : public mapped_heads<Reverse> {
 public:
  /// The run's lines are not before rank `low`.
  UPSWEEP_DEVICE offset_heads(const mapped_heads<Reverse>& heads, const Walk& walk, index_t low,
                              index_t position)
      : mapped_heads<Reverse>(heads), walk_(walk), low_(low), position_(position) {}

  UPSWEEP_DEVICE index_t first_rank() { return walk_.search(low_, position_); }

  UPSWEEP_DEVICE index_t last_rank() {
    if (last_rank_ < 0) last_rank_ = walk_.search(low_, position_ + greater(this->last(), 0));
    return last_rank_;
  }

  UPSWEEP_DEVICE index_t next_rank(index_t rank) {
    return walk_.next_rank(rank, walk_.start(rank + 1));
  }

  UPSWEEP_DEVICE index_t number(index_t rank) const { return walk_.number(rank); }

 private:
  Walk walk_;
  index_t low_;
  index_t position_;
  index_t last_rank_ = -1;
};

}  // namespace upsweep::detail
