add_subdirectory(cpu)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

set(UPSWEEP_CCCL "" CACHE PATH "A CCCL checkout or include folder to benchmark against")

# Apart from the cases, so that a change to Upsweep does not recompile CUB.
add_library(bench_peers STATIC peers_one_line.cu peers_rows.cu peers_axes.cu peers_segments.cu
                               peers_arrays.cu peers_compact.cu peers_runs.cu peers_in_kernel.cu
                               timing.cu)
target_link_libraries(bench_peers PRIVATE upsweep_warnings)
target_compile_options(bench_peers PRIVATE --extended-lambda)

set(sweep_scans)
foreach(form line rows columns axis offsets flags keys)
  foreach(part peers scans options)
    file(CONFIGURE OUTPUT sweep_${part}_${form}.cu CONTENT
         "#define SWEEP_FORM ${form}\n#include \"${CMAKE_CURRENT_SOURCE_DIR}/sweep/${part}.cu\"\n")
  endforeach()
  target_sources(bench_peers PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/sweep_peers_${form}.cu")
  list(APPEND sweep_scans "${CMAKE_CURRENT_BINARY_DIR}/sweep_scans_${form}.cu"
                          "${CMAKE_CURRENT_BINARY_DIR}/sweep_options_${form}.cu")
endforeach()

if(UPSWEEP_CCCL)
  find_path(cub_folder cub/version.cuh PATHS "${UPSWEEP_CCCL}" PATH_SUFFIXES cub include include/cccl
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
  target_include_directories(bench_peers BEFORE PRIVATE
    "${cub_folder}" "${UPSWEEP_CCCL}/thrust" "${UPSWEEP_CCCL}/libcudacxx/include")
endif()

add_library(bench_cases STATIC cases_one_line.cu cases_rows.cu cases_axes.cu cases_products.cu
                               cases_segments.cu cases_arrays.cu cases_packed.cu
                               cases_sequential.cu cases_compact.cu cases_runs.cu cases_in_kernel.cu
                               cases_taskflow_layer.cu cases_cub_layer.cu cases_cudpp_layer.cu
                               cases_awkward.cu sweep/cases.cu sweep/draws.cu ${sweep_scans})
target_link_libraries(bench_cases PUBLIC upsweep::upsweep bench_peers upsweep_warnings
                                  PRIVATE upsweep::taskflow upsweep::cub upsweep::cudpp)
target_compile_definitions(bench_cases PRIVATE UPSWEEP_TASKFLOW_ALONE)
target_compile_options(bench_cases PRIVATE --extended-lambda)

add_executable(upsweep_bench main.cu)
target_link_libraries(upsweep_bench PRIVATE bench_cases)

add_executable(upsweep_tune tune.cu)
target_link_libraries(upsweep_tune PRIVATE bench_cases)

if(MPI_CXX_FOUND)
  add_executable(upsweep_mpi_bench mpi.cu)
  target_link_libraries(upsweep_mpi_bench PRIVATE upsweep::mpi upsweep_warnings)
endif()
