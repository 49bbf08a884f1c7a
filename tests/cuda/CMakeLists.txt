list(APPEND gpu_suite ../suite/long_line_test.cpp)
set_source_files_properties(${gpu_suite} PROPERTIES LANGUAGE CUDA)
upsweep_add_tests(cuda SOURCES ${gpu_suite} types_test.cu thrust_test.cu stress_test.cu
                               errors_test.cu)
target_compile_options(cuda_tests PRIVATE --extended-lambda)

set_source_files_properties(${in_kernel_suite} PROPERTIES LANGUAGE CUDA)
upsweep_add_tests(cuda_kernels SOURCES ${in_kernel_suite})

upsweep_add_tests(sm_75 SOURCES wrong_architecture_test.cu)
set_target_properties(sm_75_tests PROPERTIES CUDA_ARCHITECTURES 75-real)

foreach(mode optimized debug relocatable several_architectures ptx_only)
  add_executable(bits_${mode} bits.cu)
  target_include_directories(bits_${mode} PRIVATE ..)
  target_link_libraries(bits_${mode} PRIVATE upsweep::upsweep upsweep_warnings)
  list(APPEND builds $<TARGET_FILE:bits_${mode}>)
endforeach()
target_compile_options(bits_debug PRIVATE -g -G)
set_target_properties(bits_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
set_target_properties(bits_several_architectures PROPERTIES CUDA_ARCHITECTURES "75;80;90")
set_target_properties(bits_ptx_only PROPERTIES CUDA_ARCHITECTURES 75-virtual)
add_test(NAME cuda.build_modes_agree COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/same_bits.sh" ${builds})
set_tests_properties(cuda.build_modes_agree PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
