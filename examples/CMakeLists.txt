add_executable(file_demo file_demo.cpp)
target_link_libraries(file_demo PRIVATE upsweep::upsweep upsweep_warnings OpenMP::OpenMP_CXX)
if(CMAKE_CUDA_COMPILER)
  set_source_files_properties(file_demo.cpp PROPERTIES LANGUAGE CUDA)
  target_compile_options(file_demo PRIVATE "-Xcompiler=${OpenMP_CXX_FLAGS}")
  upsweep_compile_only_without_gpu(file_demo)
endif()

if(UPSWEEP_TESTS)
  add_test(NAME demo COMMAND "${CMAKE_COMMAND}" "-Ddemo=$<TARGET_FILE:file_demo>"
                             -P "${PROJECT_SOURCE_DIR}/tests/demo.cmake")
endif()

if(CMAKE_CUDA_COMPILER)
  foreach(example tile_codec packer small_blocks top_p summed_area_table row_pointers
                  discounted_returns group_totals running_statistics packed_sequences
                  spiking_neurons run_length_codec csv_index)
    upsweep_add_gpu_program(${example} ${example}.cu)
    if(UPSWEEP_TESTS)
      upsweep_add_gpu_program_test(example.${example} ${example})
    endif()
  endforeach()
endif()

if(MPI_CXX_FOUND)
  add_executable(global_offsets global_offsets.cpp)
  target_link_libraries(global_offsets PRIVATE upsweep::mpi upsweep_warnings)
  if(UPSWEEP_TESTS)
    upsweep_add_mpi_test(example.global_offsets 4 global_offsets)
  endif()
endif()
