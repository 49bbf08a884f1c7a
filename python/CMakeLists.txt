# upsweep._core. scikit-build-core runs this through pyproject.toml.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A file for each lane, so that they build at once. The slowest come first.
set(sources)
foreach(lane float double complex<float> complex<double> __half __nv_bfloat16 std::uint32_t
             std::uint64_t std::uint16_t std::uint8_t)
  list(LENGTH sources number)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/loops_${number}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "loops.hpp"
namespace upsweep::detail::python {
template struct loops<@lane@>;
}
]])
  list(APPEND sources "${source}")
endforeach()

# Apart from the module, which nanobind compiles for size.
add_library(python_places STATIC ${sources} src/in_xla.cpp src/on_cpu.cpp src/on_gpu.cpp)
target_include_directories(python_places PUBLIC src src/driver upsweep/_kernels)
target_link_libraries(python_places PUBLIC upsweep::upsweep OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_target_properties(python_places PROPERTIES POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden)

nanobind_add_module(_core STABLE_ABI NB_DOMAIN upsweep src/module.cpp)
target_link_libraries(_core PRIVATE python_places)
target_compile_definitions(_core PRIVATE UPSWEEP_VERSION="${PROJECT_VERSION}")

install(TARGETS _core DESTINATION upsweep)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include" DESTINATION upsweep)
