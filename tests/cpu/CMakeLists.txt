upsweep_add_tests(threads SOURCES threads_test.cpp LINK OpenMP::OpenMP_CXX)
target_compile_definitions(threads_tests PRIVATE TEST_ON_CPU)
target_compile_options(threads_tests PRIVATE -fsanitize=thread -Og -g1)
target_link_options(threads_tests PRIVATE -fsanitize=thread)

if(NOT hwy_FOUND)
  return()
endif()

# The linker prefers this copy of the kernels, whose accesses ThreadSanitizer sees.
target_sources(threads_tests PRIVATE "${PROJECT_SOURCE_DIR}/src/simd/kernels.cpp")
# Only one instruction set runs, and AVX2's is the same source as AVX-512's.
set_source_files_properties("${PROJECT_SOURCE_DIR}/src/simd/kernels.cpp" PROPERTIES
                            COMPILE_DEFINITIONS HWY_BROKEN_TARGETS=HWY_AVX3)
target_include_directories(threads_tests PRIVATE "${PROJECT_SOURCE_DIR}/src/simd")
target_link_libraries(threads_tests PRIVATE hwy::hwy)

upsweep_add_tests(simd SOURCES kernels_test.cpp vector_scans_test.cpp
                  LINK sanitized OpenMP::OpenMP_CXX hwy::hwy)
target_compile_definitions(simd_tests PRIVATE TEST_ON_CPU)
set_source_files_properties(kernels_test.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
