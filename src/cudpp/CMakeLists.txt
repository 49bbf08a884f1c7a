# A parent project from before CMake 3.18 names its architectures in its flags.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES OFF)
endif()

# Shared, with the CUDA runtime inside, so that a project with no CUDA compiler can link it.
add_library(upsweep_cudpp SHARED cudpp.cu)
add_library(upsweep::cudpp ALIAS upsweep_cudpp)
target_include_directories(upsweep_cudpp PRIVATE . "${PROJECT_SOURCE_DIR}/include"
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/upsweep/compat/cudpp>)
target_compile_features(upsweep_cudpp PRIVATE cuda_std_17)
set_target_properties(upsweep_cudpp PROPERTIES
  EXPORT_NAME cudpp SOVERSION 1 CUDA_VISIBILITY_PRESET hidden CUDA_SEPARABLE_COMPILATION OFF
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# A file for each item type, so that they compile in parallel.
foreach(type std::uint8_t std::uint16_t std::uint32_t std::uint64_t float double)
  string(MAKE_C_IDENTIFIER "${type}" name)
  file(CONFIGURE OUTPUT jobs_${name}.cu @ONLY CONTENT [[
#include "jobs.cuh"
namespace upsweep::detail::cudpp {
template void run<@type@>(plan&, const call&);
}
]])
  target_sources(upsweep_cudpp PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/jobs_${name}.cu")
endforeach()
