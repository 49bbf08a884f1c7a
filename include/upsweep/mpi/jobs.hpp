// The jobs that a rank derives from the caller's.
#pragma once

#include <upsweep/core/contiguous.hpp>
#include <upsweep/mpi/partial.hpp>

namespace upsweep::detail::distributed {

template <class Job>
inline constexpr verb verb_of =
    !Job::has_out ? verb::reduce : (Job::exclusive ? verb::exclusive_scan : verb::inclusive_scan);

/// The same scan of the same arrays, with other lines, init and totals.
template <class Job, class Lines, class Init, class Totals>
auto job_with(const Job& job, Lines lines, Init init, Totals totals) {
  using derived =
      scan_job<verb_of<Job>, Job::reverse, typename Job::accumulator, typename Job::in_type,
               typename Job::out_type, Lines, typename Job::op_type, decltype(job.transform), Init,
               Totals, decltype(job.projection)>;
  return derived{job.in, job.out, lines, job.op, job.transform, init, totals, job.projection};
}

template <class Access, class Job>
struct carried_reader {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE carried<Job> operator()(index_t offset) {
    return distributed::as_carried<Job>(Access::input_at(job, offset));
  }

  Job job;
};

/// The rank's piece as if nothing came before it, in `carried` values. A reduce if `out` is absent.
template <class Access, class Job, class Out>
auto job_within_piece(const Job& job, Out out, carried<Job>* totals) {
  const auto job_of = [&](auto in, auto transform) {
    constexpr verb own_verb = is_present<Out> ? verb_of<Job> : verb::reduce;
    using derived =
        scan_job<own_verb, Job::reverse, carried<Job>, decltype(in), Out, typename Job::lines_type,
                 typename Job::op_type, decltype(transform), absent, carried<Job>*>;
    return derived{in, out, job.lines, job.op, transform, {}, totals, {}};
  };
  // A zip's items initialise the accumulator's members, which a wide stretch lacks.
  if constexpr (Job::keeps_range && is_zip<typename Job::in_type>) {
    return job_of(upsweep::from_index(carried_reader<Access, Job>{job}), absent{});
  } else {
    return job_of(job.in, job.transform);
  }
}

template <class Access, class Reader>
struct shifted_reader {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE decltype(auto) operator()(index_t i) {
    return Access::read(reader, first + i);
  }

  Reader reader;
  index_t first;
};

template <class Access, class Writer>
struct shifted_writer {
  UPSWEEP_UNCHECKED
  template <class Value>
  UPSWEEP_HOST_DEVICE void operator()(index_t i, const Value& value) {
    Access::write(writer, first + i, value);
  }

  Writer writer;
  index_t first;
};

template <class Access, class Array>
auto shifted(Array array, index_t first);

template <class Access, class Arrays, int... Indices>
auto shifted_zip(const Arrays& arrays, index_t first, index_list<Indices...> /*indices*/) {
  return detail::zip_as<value_of<Arrays>>(
      distributed::shifted<Access>(detail::array_at<Indices>(arrays), first)...);
}

/// The array from item `first` on. Whatever is not an array stays as it is.
template <class Access, class Array>
auto shifted(Array array, [[maybe_unused]] index_t first) {
  if constexpr (is_zip<Array>) {
    return distributed::shifted_zip<Access>(array, first, indices_below<array_count<Array>>{});
  } else if constexpr (is_index_reader<Array>) {
    return index_reader<shifted_reader<Access, Array>, value_of<Array>>{{array, first}};
  } else if constexpr (is_index_writer<Array>) {
    return upsweep::to_index(shifted_writer<Access, Array>{array, first});
  } else if constexpr (is_indexable<Array>) {
    return array + first;
  } else {
    return array;
  }
}

/// The same scan of the items from `first` on, as these lines. The job has no numbered lines.
template <class Access, class Job, class Lines>
auto job_from(const Job& job, index_t first, Lines lines) {
  auto in = distributed::shifted<Access>(job.in, first);
  auto out = distributed::shifted<Access>(job.out, first);
  using derived = scan_job<verb_of<Job>, Job::reverse, typename Job::accumulator, decltype(in),
                           decltype(out), Lines, typename Job::op_type, decltype(job.transform),
                           decltype(job.init), absent, decltype(job.projection)>;
  return derived{in, out, lines, job.op, job.transform, job.init, {}, job.projection};
}

}  // namespace upsweep::detail::distributed
