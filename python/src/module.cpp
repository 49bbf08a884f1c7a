// upsweep._core. The Python side has checked every argument, and _core.pyi has the contracts.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "in_xla.hpp"
#include "on_cpu.hpp"
#include "on_gpu.hpp"

namespace upsweep::detail::python {
namespace {

namespace nb = nanobind;

using address = std::uintptr_t;
const nb::call_guard<nb::gil_scoped_release> without_gil;

void* at(address number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

/// The names are in the order of the enumerators.
template <class Enum>
Enum named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* const found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) fail("nothing is named ", std::string(name));
  return static_cast<Enum>(found - names.begin());
}

heads_kind heads_named(std::string_view name) {
  return named<heads_kind>(name, {"", "offsets", "flags", "keys"});
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    PyErr_SetString(failure.cuda_status() == 0 ? PyExc_ValueError : PyExc_RuntimeError,
                    failure.what());
  }
}

void bind_descriptions(nb::module_& core) {
  nb::class_<item_type>(core, "Item")
      .def("__init__", [](item_type* self, std::string_view kind, int bytes) {
        *self = {named<item_kind>(kind, {"bool", "int", "uint", "float", "bfloat", "complex"}),
                 bytes};
      });
  nb::class_<layout_sizes>(core, "Layout")
      .def("__init__",
           [](layout_sizes* self, std::string_view kind, std::string_view heads, index_t outer,
              index_t length, index_t inner, index_t pitch, index_t out_pitch, index_t segments) {
             *self = {named<form>(kind, {"line", "rows", "columns"}),
                      heads_named(heads),
                      {outer, length, inner, pitch, out_pitch},
                      outer * segments * inner,
                      segments};
           });
  nb::class_<segment_marks>(core, "Marks")
      .def("__init__", [](segment_marks* self, std::string_view kind, item_type type, address items,
                          const decltype(segment_marks::axes)& axes) {
        new (self) segment_marks{heads_named(kind), type, at(items), axes};
      });
  core.def("address_of_buffer", [](nb::handle array) {
    Py_buffer view;
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
    const auto first = reinterpret_cast<address>(view.buf);
    PyBuffer_Release(&view);
    return first;
  });
}

void bind_cpu(nb::module_& core) {
  core.def(
      "scan",
      [](const layout_sizes& layout, bool reverse, bool sequential, std::string_view op,
         item_type in_type, item_type out_type, address in, address out, bool exclusive,
         const std::optional<segment_marks>& marks) {
        run_on_cpu({{layout.shape, reverse, sequential},
                    named<operation>(op, {"sum", "product", "maximum", "minimum", "log_sum_exp"}),
                    in_type,
                    out_type,
                    at(in),
                    at(out),
                    exclusive},
                   marks ? &*marks : nullptr);
      },
      without_gil);
  core.def(
      "recur",
      [](const layout_sizes& layout, bool reverse, bool sequential, item_type type, address a,
         decltype(recurrence_call::factor) factor, address b, address h, address initial,
         address final, const std::optional<segment_marks>& marks) {
        run_on_cpu({{layout.shape, reverse, sequential},
                    type,
                    at(a),
                    factor,
                    at(b),
                    at(h),
                    at(initial),
                    at(final)},
                   marks ? &*marks : nullptr);
      },
      without_gil);
  core.def("validate_offsets", validate_offsets, without_gil);
  core.def("has_vector_kernels", has_vector_kernels);
}

void bind_gpu(nb::module_& core) {
  nb::class_<gpu_kernel>(core, "Kernel")
      .def("__init__", [](gpu_kernel* self, const nb::bytes& image, const nb::bytes& description,
                          int architecture) {
        const char* const code = image.c_str();
        const std::string_view figures(description.c_str(), description.size());
        const nb::gil_scoped_release released;
        new (self) gpu_kernel(code, figures, architecture);
      });
  nb::class_<gpu_launch>(core, "Launch")
      .def(nb::init<const gpu_kernel&, int, const layout_sizes&>())
      .def("needs_scratch", &gpu_launch::needs_scratch)
      .def(
          "run",
          [](const gpu_launch& self, const nb::bytes& arguments, address stream,
             nb::handle allocate) {
            const char* const bytes = arguments.c_str();
            const nb::gil_scoped_release released;
            self.run(bytes, static_cast<simt::stream>(at(stream)), [allocate](std::size_t size) {
              const nb::gil_scoped_acquire acquired;
              return at(nb::cast<address>(allocate(size)));
            });
          },
          nb::arg(), nb::arg(), nb::arg().none());
  core.def("scratch_bytes",
           nb::overload_cast<item_type, bool, const layout_sizes&>(most_scratch_bytes));
  core.def("scratch_bytes", nb::overload_cast<int, bool, const layout_sizes&>(most_scratch_bytes));
  core.def("raise_earlier_errors", throw_if_offsets_were_bad);
  core.def("architecture_of", simt::architecture_of);
  core.def("driver_version", driver_version);
}

/// Calls a function of upsweep._jax.handlers from one of XLA's threads.
template <class Use, class... Arguments>
auto call_handlers(const char* name, Use use, const Arguments&... arguments) {
  const nb::gil_scoped_acquire acquired;
  try {
    return use(nb::module_::import_("upsweep._jax.handlers").attr(name)(arguments...));
  } catch (const nb::python_error& failure) {
    throw std::runtime_error(nb::str(failure.value()).c_str());
  }
}

void bind_xla(nb::module_& core) {
  set_xla_callbacks({[](std::string_view call, const std::vector<address>& addresses) {
                       call_handlers("run_on_cpu", [](nb::handle /*none*/) {}, call, addresses);
                     },
                     [](std::string_view call, int device) {
                       const auto copied = [](nb::handle planned) {
                         const auto fixed = nb::cast<nb::bytes>(planned[1]);
                         return xla_launch{nb::cast<const gpu_launch&>(planned[0]),
                                           {fixed.c_str(), fixed.size()}};
                       };
                       return call_handlers("plan_for_gpu", copied, call, device);
                     }});
  const auto capsule = [](xla::handler* handler) {
    return nb::capsule(reinterpret_cast<void*>(handler));
  };
  core.attr("xla_on_cpu") = capsule(handle_on_cpu);
  core.attr("xla_on_gpu") = capsule(handle_on_gpu);
  core.attr("xla_on_gpu_or_record") = capsule(handle_on_gpu_or_record);
}

}  // namespace
}  // namespace upsweep::detail::python

NB_MODULE(_core, core) {
  using namespace upsweep::detail::python;
  core.attr("version") = UPSWEEP_VERSION;
  // The caches hold objects until exit, which is no fault to print.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(translate_error);
  bind_descriptions(core);
  bind_cpu(core);
  bind_gpu(core);
  bind_xla(core);
}
