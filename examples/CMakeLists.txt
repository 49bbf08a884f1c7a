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
