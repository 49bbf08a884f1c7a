option(UPSWEEP_MPI_EVERY_COMBINATION "Test more kinds of MPI call, which is slow to compile" OFF)

add_library(mpi_test_main OBJECT main.cpp)
target_include_directories(mpi_test_main PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(mpi_test_main PUBLIC upsweep::mpi upsweep_warnings GTest::gtest)
# Open MPI's old C++ bindings are slow to compile.
target_compile_definitions(mpi_test_main PUBLIC OMPI_SKIP_MPICXX
                           $<$<BOOL:${UPSWEEP_MPI_EVERY_COMBINATION}>:TEST_EVERY_COMBINATION>)
target_compile_options(mpi_test_main PRIVATE -O0)

# Starting the ranks takes longer than most tests do, so one run has them all.
function(add_runs back_end)
  target_link_libraries(mpi_${back_end}_tests PRIVATE mpi_test_main)
  foreach(ranks 1 2 3 5)
    upsweep_add_mpi_test(mpi.${back_end}.${ranks}_ranks ${ranks} mpi_${back_end}_tests)
  endforeach()
endfunction()

set(on_gpu layouts_test.cpp float_sums_test.cpp calls_test.cpp)
set(on_cpu ${on_gpu} host_test.cpp)
upsweep_join_sources(on_cpu cpp)
add_executable(mpi_cpu_tests ${on_cpu})
target_link_libraries(mpi_cpu_tests PRIVATE sanitized OpenMP::OpenMP_CXX)
target_compile_definitions(mpi_cpu_tests PRIVATE TEST_ON_CPU)
add_runs(cpu)

if(UPSWEEP_MPI_EVERY_COMBINATION)
  add_executable(mpi_stand_in_tests ${on_gpu})
  target_link_libraries(mpi_stand_in_tests PRIVATE host_simt sanitized)
  add_runs(stand_in)
endif()

if(CMAKE_CUDA_COMPILER)
  add_executable(mpi_cuda_tests on_cuda.cu)
  target_compile_options(mpi_cuda_tests PRIVATE --extended-lambda)
  upsweep_compile_only_without_gpu(mpi_cuda_tests)
  add_runs(cuda)
endif()
