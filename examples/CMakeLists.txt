add_executable(file_demo file_demo.cpp)
target_link_libraries(file_demo PRIVATE upsweep::upsweep upsweep_warnings OpenMP::OpenMP_CXX)
if(CMAKE_CUDA_COMPILER)
  set_source_files_properties(file_demo.cpp PROPERTIES LANGUAGE CUDA)
  target_compile_options(file_demo PRIVATE "-Xcompiler=${OpenMP_CXX_FLAGS}")
endif()

if(UPSWEEP_TESTS)
  add_test(NAME demo COMMAND "${CMAKE_COMMAND}" "-Ddemo=$<TARGET_FILE:file_demo>"
                             -P "${PROJECT_SOURCE_DIR}/tests/demo.cmake")
endif()

if(CMAKE_CUDA_COMPILER)
  foreach(example tile_codec packer small_blocks top_p summed_area_table row_pointers
                  discounted_returns group_totals)
    add_executable(${example} ${example}.cu)
    target_link_libraries(${example} PRIVATE upsweep::upsweep upsweep_warnings)
    target_compile_options(${example} PRIVATE --extended-lambda)
    if(UPSWEEP_TESTS)
      add_test(NAME example.${example} COMMAND ${example})
      set_tests_properties(example.${example} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
  endforeach()
endif()
