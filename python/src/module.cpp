// upsweep._core. The Python side has checked the arguments' types, shapes and devices, and
// _core.pyi has the contracts.

#include <nanobind/nanobind.h>
#include <nanobind/stl/variant.h>

#include "calls.hpp"
#include "dlpack_view.hpp"

namespace upsweep::python {
namespace {

namespace nb = nanobind;

template <class Call>
void run(const Call& call, int device, [[maybe_unused]] std::uintptr_t stream,
         [[maybe_unused]] nb::handle allocate) {
  if (device == host_memory) return run_on_cpu(call);
#if UPSWEEP_PYTHON_GPU
  const auto from_python = [allocate](std::size_t bytes) {
    const nb::gil_scoped_acquire with_gil;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(allocate(bytes)));
  };
  run_on_gpu(call, {device, stream, from_python});
#else
  detail::fail("this build has no GPU part, so reinstall it where nvcc is on PATH");
#endif
}

void raise_earlier_errors([[maybe_unused]] int device) {
#if UPSWEEP_PYTHON_GPU
  if (device != host_memory) throw_if_offsets_were_bad(device);
#endif
}

std::size_t scratch_bytes([[maybe_unused]] index_t outer, [[maybe_unused]] index_t length,
                          [[maybe_unused]] index_t inner, [[maybe_unused]] bool is_float,
                          [[maybe_unused]] int item_bytes, [[maybe_unused]] bool has_marks) {
#if UPSWEEP_PYTHON_GPU
  const item_type result{is_float ? item_kind::real : item_kind::unsigned_integer, item_bytes};
  return most_scratch_bytes({outer, length, inner}, result, has_marks);
#else
  return 0;
#endif
}

bool scan(operation op, const dlpack_view& in, const dlpack_view& out, int axis, bool exclusive,
          bool reverse, bool sequential, marking kind, const dlpack_view* marks,
          std::uintptr_t stream, nb::handle allocate) {
  raise_earlier_errors(out.device);
  const index_t length = in.dimensions.at(axis).size;
  if (marks != nullptr && kind == marking::offsets && marks->device == host_memory) {
    validate_offsets(*marks, length);
  }
  if (out.is_empty()) return true;
  if (length == 0 || !has_kernel(op, in.type, out.type)) return false;
  const bool in_place = in.data == out.data && in.is_laid_out_as(out);
  if (!in_place && in.may_overlap(out)) return false;

  const bool includes_initial = out.dimensions.at(axis).size > length;
  const view body = out.narrowed(axis, includes_initial && !reverse ? 1 : 0, length);
  const std::optional<strided_layout> layout = layout_of(in, body, axis);
  if (!layout || (marks != nullptr && !std::holds_alternative<rows>(*layout))) return false;

  if (includes_initial) {
    // An exclusive scan of single items writes the identity, whatever it reads.
    const view edge = out.narrowed(axis, reverse ? length : 0, 1);
    const std::optional<strided_layout> items = layout_of(edge, edge, axis);
    if (!items) return false;
    run(scan_call{op, out.type, out.type, edge.data, edge.data, *items, true, false, false, {}},
        out.device, stream, allocate);
  }
  scan_call call{op,      in.type,   out.type, in.data,    body.data,
                 *layout, exclusive, reverse,  sequential, {}};
  if (marks != nullptr) call.marks = segment_marks{kind, marks};
  run(call, out.device, stream, allocate);
  return true;
}

void recur(const dlpack_view* a, constant_factor factor, const dlpack_view& b, const dlpack_view& h,
           const dlpack_view* initial, int axis, bool reverse, bool sequential,
           std::uintptr_t stream, nb::handle allocate) {
  raise_earlier_errors(h.device);
  if (h.is_empty()) return;
  const std::optional<strided_layout> layout = layout_of(h, h, axis);
  if (!layout) detail::fail("the states of a recurrence are not dense");
  const auto data_of = [](const view* array) { return array != nullptr ? array->data : nullptr; };
  run(recurrence_call{h.type, data_of(a), factor, b.data, h.data, data_of(initial), *layout,
                      reverse, sequential},
      h.device, stream, allocate);
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    PyErr_SetString(failure.cuda_status() == 0 ? PyExc_ValueError : PyExc_RuntimeError,
                    failure.what());
  }
}

void bind_view(nb::module_& core) {
  const auto comparing = [](bool (view::*test)(const view&) const) {
    return
        [test](const dlpack_view& self, const dlpack_view& other) { return (self.*test)(other); };
  };
  // A keyword or a default would put every call on nanobind's slower path.
  nb::class_<dlpack_view>(core, "View")
      .def(nb::init<const dlpack_view::any_array&>())
      .def("take_as_bfloat16", [](dlpack_view& self) { self.type.kind = item_kind::brain_real; })
      .def("address",
           [](const dlpack_view& self) { return reinterpret_cast<std::uintptr_t>(self.data); })
      .def("is_dense", &view::is_dense)
      .def("may_repeat_items", &view::may_repeat_items)
      .def("is_laid_out_as", comparing(&view::is_laid_out_as))
      .def("may_overlap", comparing(&view::may_overlap));
}

void bind(nb::module_& core) {
  core.attr("version") = UPSWEEP_VERSION;
  core.attr("has_gpu") = UPSWEEP_PYTHON_GPU != 0;
  // A traceback that is kept until exit holds views, which is no fault to print.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  bind_view(core);
  nb::enum_<operation>(core, "Operation")
      .value("sum", operation::sum)
      .value("product", operation::product)
      .value("maximum", operation::maximum)
      .value("minimum", operation::minimum)
      .value("log_sum_exp", operation::log_sum_exp);
  nb::enum_<marking>(core, "Marking")
      .value("offsets", marking::offsets)
      .value("flags", marking::flags)
      .value("keys", marking::keys);

  const nb::call_guard<nb::gil_scoped_release> without_gil;
  const nb::arg plain;
  core.def("scan", scan, plain, plain, plain, plain, plain, plain, plain, plain, nb::arg().none(),
           plain, plain, without_gil);
  core.def("recur", recur, nb::arg().none(), plain, plain, plain, nb::arg().none(), plain, plain,
           plain, plain, plain, without_gil);
  core.def(
      "validate_offsets",
      [](const dlpack_view& offsets, index_t items) { validate_offsets(offsets, items); },
      without_gil);
  core.def("raise_earlier_errors", raise_earlier_errors);
  core.def("scratch_bytes", scratch_bytes);
}

}  // namespace
}  // namespace upsweep::python

NB_MODULE(_core, core) { upsweep::python::bind(core); }
