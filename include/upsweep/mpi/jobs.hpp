// The jobs that a rank derives from the caller's.
#pragma once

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
               Totals, typename Job::factors_type>;
  return derived{job.in, job.out, lines, job.op, job.transform, init, totals, job.factors};
}

template <class Access, class Job>
struct step_reader {
  UPSWEEP_UNCHECKED
  UPSWEEP_HOST_DEVICE carried<Job> operator()(index_t offset) {
    return distributed::as_carried<Job>(Access::input_at(job, offset));
  }

  Job job;
};

template <class Access, class Job>
auto carried_input(const Job& job) {
  if constexpr (Job::is_recurrence) {
    return upsweep::from_index(step_reader<Access, Job>{job});
  } else {
    return job.in;
  }
}

/// The rank's piece as if nothing came before it, in `carried` values. A reduce if `out` is absent.
template <class Access, class Job, class Out>
auto job_within_piece(const Job& job, Out out, carried<Job>* totals) {
  auto in = distributed::carried_input<Access>(job);
  constexpr verb own_verb = is_present<Out> ? verb_of<Job> : verb::reduce;
  using derived =
      scan_job<own_verb, Job::reverse, carried<Job>, decltype(in), Out, typename Job::lines_type,
               typename Job::op_type, decltype(job.transform), absent, carried<Job>*>;
  return derived{in, out, job.lines, job.op, job.transform, {}, totals, {}};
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

/// The array from item `first` on. Whatever is not an array stays as it is.
template <class Access, class Array>
auto shifted(Array array, [[maybe_unused]] index_t first) {
  if constexpr (is_index_reader<Array>) {
    return upsweep::from_index(shifted_reader<Access, Array>{array, first});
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
  auto factors = distributed::shifted<Access>(job.factors, first);
  using derived = scan_job<verb_of<Job>, Job::reverse, typename Job::accumulator, decltype(in),
                           decltype(out), Lines, typename Job::op_type, decltype(job.transform),
                           decltype(job.init), absent, decltype(factors)>;
  return derived{in, out, lines, job.op, job.transform, job.init, {}, factors};
}

}  // namespace upsweep::detail::distributed
