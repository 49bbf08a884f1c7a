# The CUDPP tests go through the host compiler, as its callers do.
set(cudpp_suite cudpp_test.cpp cudpp_errors_test.cpp)
set_source_files_properties(${cudpp_suite} PROPERTIES COMPILE_OPTIONS -O0)
# CUB 3.0 draws this warning from GCC.
set_source_files_properties(cub_test.cu PROPERTIES COMPILE_OPTIONS
                            -Xcompiler=-Wno-maybe-uninitialized)
upsweep_add_tests(layers SOURCES ${cudpp_suite} host_test.cu
                  LINK upsweep::cudpp upsweep::taskflow upsweep::cub)
if(gpu_suites_stay_unlinked)
  upsweep_add_unlinked_suite(layers SOURCES taskflow_test.cu cub_test.cu
                             LINK upsweep::taskflow upsweep::cub)
  target_compile_definitions(layers_suite PRIVATE UPSWEEP_TASKFLOW_ALONE)
else()
  target_sources(layers_tests PRIVATE taskflow_test.cu cub_test.cu)
endif()
target_include_directories(layers_tests SYSTEM PRIVATE
                           "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES}>")
target_compile_options(layers_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
target_compile_definitions(layers_tests PRIVATE TEST_ON_CUDA UPSWEEP_TASKFLOW_ALONE)

upsweep_add_gpu_program(taskflow_program taskflow_program.cu)
target_include_directories(taskflow_program AFTER PRIVATE mock_taskflow)
target_link_libraries(taskflow_program PRIVATE upsweep::taskflow)
upsweep_add_gpu_program_test(layers.taskflow_program taskflow_program)

add_test(NAME packaging.cudpp
         COMMAND "${CMAKE_COMMAND}" -Dway=cudpp "-Dbuilt=${PROJECT_BINARY_DIR}"
                 -P "${PROJECT_SOURCE_DIR}/tests/packaging/consume.cmake")

if(gpu_suites_stay_unlinked)
  get_target_property(cudpp_jobs upsweep_cudpp SOURCES)
  list(FILTER cudpp_jobs INCLUDE REGEX "/jobs_")
  upsweep_join_sources(cudpp_jobs cu)
  set_property(TARGET upsweep_cudpp PROPERTY SOURCES cudpp.cu ${cudpp_jobs})
endif()
target_link_libraries(upsweep_cudpp PRIVATE upsweep_warnings)
upsweep_compile_only_without_gpu(layers_tests upsweep_cudpp)
