// The generic loops for products and recurrences that keep range. Where the carry is not yet known,
// they only work out what the items come to. Later they read them again, and scan on from the
// carry.
#pragma once

#include <upsweep/cpu/patch_scanner.hpp>
#include <upsweep/cpu/piece_scanner.hpp>

namespace upsweep::detail::host {

/// The items in a `quick_stretch`. So few seldom leave the range of a double.
inline constexpr index_t quick_items = 48;

/// The stretch of `count` items, `stride` apart, of which `quick` has seen all.
template <class Job>
typename Job::stretch checked_stretch(Job& job,
                                      const quick_stretch<typename Job::accumulator>& quick,
                                      index_t offset, index_t stride, index_t count) {
  using stretch = typename Job::stretch;
  if (quick.stayed_in_range()) return quick.stretch();
  stretch total = stretch::of(host::input_at(job, offset));
  for (index_t i = 1; i < count; ++i) {
    total = total.then(stretch::of(host::input_at(job, offset + i * stride)));
  }
  return total;
}

/// An open piece is cut into four parts that advance together, since each alone would wait for its
/// last multiplication at every item. The few items that are left over follow the last part.
template <class Job>
class stretch_piece_scanner : public piece_scanner<Job> {
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;
  using quick = quick_stretch<accumulator>;
  static constexpr index_t stride = Job::reverse ? -1 : 1;
  static constexpr int parts = 4;

 public:
  explicit stretch_piece_scanner(Job& job) : piece_scanner<Job>(job), job_(job) {}

  /// A recurrence waits so long at each item that two passes in parts are quicker than one without,
  /// unless its items are slow to convert.
  accumulator scan_from_head(piece fresh) {
    if constexpr (is_affine<accumulator> && std::is_floating_point_v<typename Job::result>) {
      if (fresh.count > 4 * parts * quick_items) {
        const stretch first = stretch::of(host::start_line(job_, fresh.line, fresh.at));
        fresh.at = fresh.at.plus(stride);
        --fresh.count;
        // This scanner may be holding the parts of an open piece.
        stretch_piece_scanner rest(job_);
        rest.scan_open(fresh);
        return rest.finish_open(fresh, first);
      }
    }
    return piece_scanner<Job>::scan_from_head(fresh);
  }

  stretch scan_open(const piece open) {
    const index_t length = part_length(open);
    box<stretch> totals[parts];
    for (index_t done = 0; done < length; done += quick_items) {
      const auto at = [&](int part, index_t i) {
        return open.at.in + stride * (part * length + done + i);
      };
      auto folds =
          for_each_part([&](int part) { return quick(host::input_at(job_, at(part, 0))); });
      for (index_t i = 1; i < quick_items; ++i) {
        for_each_part([&](int part) {
          folds[part].append(host::input_at(job_, at(part, i)));
          return true;
        });
      }
      for_each_part([&](int part) {
        const stretch next =
            host::checked_stretch(job_, folds[part], at(part, 0), stride, quick_items);
        totals[part] = done == 0 ? next : (*totals[part]).then(next);
        return true;
      });
    }
    for (int part = 0; part < parts; ++part) {
      through_[part] = part == 0 ? *totals[0] : (*through_[part - 1]).then(*totals[part]);
    }
    box<stretch> total = through_[parts - 1];
    for (index_t i = parts * length; i < open.count; ++i) {
      const stretch next = stretch::of(host::input_at(job_, open.at.in + stride * i));
      total = i == 0 ? next : (*total).then(next);
    }
    return *total;
  }

  /// Returns the last running value.
  accumulator finish_open(const piece open, const stretch carry) {
    const index_t length = part_length(open);
    const auto advance = [&](const accumulator before, index_t i) {
      return host::advance(job_, before, open.at.plus(stride * i));
    };
    auto running = for_each_part([&](int part) {
      const bool is_first = part == 0 || length == 0;
      return host::convert<accumulator>(is_first ? carry : carry.then(*through_[part - 1]));
    });
    for (index_t i = 0; i < length; ++i) {
      running = for_each_part([&](int part) { return advance(running[part], part * length + i); });
    }
    accumulator last = running[parts - 1];
    for (index_t i = parts * length; i < open.count; ++i) last = advance(last, i);
    return last;
  }

 private:
  template <class T>
  struct each_part {
    T& operator[](int part) { return of[part]; }

    T of[parts];
  };

  static index_t part_length(const piece& open) {
    return open.count / (parts * quick_items) * quick_items;
  }

  /// Spelt out, so that the parts stay in registers.
  template <class Make>
  static auto for_each_part(Make make) {
    return each_part<decltype(make(0))>{{make(0), make(1), make(2), make(3)}};
  }

  Job& job_;
  /// From the start of the open piece to the end of each part.
  box<stretch> through_[parts];
};

template <class Job>
class stretch_patch_scanner : public patch_scanner<Job> {
  using accumulator = typename Job::accumulator;
  using stretch = typename Job::stretch;

 public:
  explicit stretch_patch_scanner(Job& job) : patch_scanner<Job>(job), job_(job) {}

  const box<stretch>* scan_open(const patch band) {
    totals_.resize(static_cast<std::size_t>(band.width));
    for (index_t done = 0; done < band.height; done += quick_items) {
      const index_t rows = min_of(quick_items, band.height - done);
      const index_t first = band.first.in + done * band.in_stride;
      folds_.clear();
      for (index_t i = 0; i < band.width; ++i) folds_.emplace_back(host::input_at(job_, first + i));
      for (index_t row = 1; row < rows; ++row) {
        for (index_t i = 0; i < band.width; ++i) {
          folds_[i].append(host::input_at(job_, first + row * band.in_stride + i));
        }
      }
      for (index_t i = 0; i < band.width; ++i) {
        const stretch next =
            host::checked_stretch(job_, folds_[i], first + i, band.in_stride, rows);
        totals_[i] = done == 0 ? next : (*totals_[i]).then(next);
      }
    }
    return totals_.data();
  }

  /// Returns each column's last running value.
  const box<accumulator>* finish_open(const patch band, const box<stretch>* carries) {
    box<accumulator>* const running = this->running_values(band.width);
    for (index_t i = 0; i < band.width; ++i) running[i] = host::convert<accumulator>(*carries[i]);
    this->scan_rows_from(0, band, running);
    return running;
  }

 private:
  Job& job_;
  std::vector<quick_stretch<accumulator>> folds_;
  std::vector<box<stretch>> totals_;
};

template <class Job>
using piece_scanner_for =
    std::conditional_t<Job::keeps_range, stretch_piece_scanner<Job>, piece_scanner<Job>>;

template <class Job>
using patch_scanner_for =
    std::conditional_t<Job::keeps_range, stretch_patch_scanner<Job>, patch_scanner<Job>>;

}  // namespace upsweep::detail::host
