upsweep_add_tests(threads SOURCES threads_test.cpp LINK OpenMP::OpenMP_CXX)
target_compile_definitions(threads_tests PRIVATE TEST_ON_CPU)
target_compile_options(threads_tests PRIVATE -fsanitize=thread -Og -g1)
target_link_options(threads_tests PRIVATE -fsanitize=thread)

foreach(mode debug native)
  add_executable(cpu_bits_${mode} bits.cpp)
  target_include_directories(cpu_bits_${mode} PRIVATE ..)
  target_link_libraries(cpu_bits_${mode} PRIVATE upsweep::upsweep upsweep_warnings)
endforeach()
target_compile_options(cpu_bits_debug PRIVATE -O0)
target_compile_options(cpu_bits_native PRIVATE -O3 -march=native -ffp-contract=fast)
add_test(NAME cpu.build_modes_agree
         COMMAND sh "${PROJECT_SOURCE_DIR}/tests/same_bits.sh" $<TARGET_FILE:cpu_bits_debug>
                 $<TARGET_FILE:cpu_bits_native>)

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
