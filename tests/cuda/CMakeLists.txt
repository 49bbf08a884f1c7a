upsweep_add_tests(cuda_host SOURCES host_test.cu)
upsweep_compile_only_without_gpu(cuda_host_tests)

list(APPEND gpu_suite ../suite/long_line_test.cpp errors_test.cu programs_test.cu thrust_test.cu
                      stress_test.cu)
list(APPEND in_kernel_suite own_kernels_test.cu large_block_test.cu)
upsweep_join_sources(gpu_suite cu)
upsweep_join_sources(in_kernel_suite cu)
set_source_files_properties(${gpu_suite} ${in_kernel_suite} PROPERTIES LANGUAGE CUDA)
# The second sets macros first, so it cannot be joined.
upsweep_add_gpu_tests(cuda SOURCES ${gpu_suite} types_test.cu)
upsweep_add_gpu_tests(cuda_kernels SOURCES ${in_kernel_suite})

upsweep_add_gpu_tests(cuda_debug SOURCES large_block_test.cu)
if(NOT gpu_suites_stay_unlinked)
  target_compile_options(cuda_debug_tests PRIVATE -G)
endif()
upsweep_add_gpu_tests(cuda_child SOURCES child_kernel_test.cu)
upsweep_add_gpu_tests(sm_75 SOURCES wrong_architecture_test.cu)
if(gpu_suites_stay_unlinked)
  target_compile_options(cuda_child_suite PRIVATE -rdc=true)
else()
  set_target_properties(cuda_child_tests PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  set_target_properties(sm_75_tests PROPERTIES CUDA_ARCHITECTURES 75-real)
endif()

upsweep_add_gpu_tests(cuda_libraries SOURCES two_libraries_test.cu LINK ${CMAKE_DL_LIBS})
foreach(architecture 80 90)
  if(gpu_suites_stay_unlinked)
    target_compile_definitions(cuda_libraries_suite PRIVATE LIBRARY_FOR_${architecture}="")
    continue()
  endif()
  set(library scan_library_${architecture})
  add_library(${library} MODULE scan_library.cu)
  target_link_libraries(${library} PRIVATE upsweep::upsweep upsweep_warnings)
  set_target_properties(${library} PROPERTIES CUDA_ARCHITECTURES ${architecture}-virtual)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # CUDA 12's defaults, under which the libraries' kernels have the same public names.
    target_compile_options(${library} PRIVATE -static-global-template-stub=false
                                              -device-entity-has-hidden-visibility=false)
  endif()
  add_dependencies(cuda_libraries_tests ${library})
  target_compile_definitions(cuda_libraries_tests PRIVATE
                             LIBRARY_FOR_${architecture}="$<TARGET_FILE:${library}>")
endforeach()

set(toolkit_headers ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
find_path(cccl_headers cuda/std/type_traits HINTS ${toolkit_headers} PATH_SUFFIXES cccl REQUIRED)
# NVIDIA's Python packages have only the name with the version.
string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
find_library(nvrtc NAMES nvrtc libnvrtc.so.${cuda_major} NAMES_PER_DIR HINTS ${toolkit_headers}
             PATH_SUFFIXES ../lib REQUIRED)
upsweep_add_tests(nvrtc SOURCES nvrtc_test.cu LINK "${nvrtc}")
target_compile_definitions(nvrtc_tests PRIVATE
  NVRTC_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/nvrtc_kernel.cu"
  UPSWEEP_INCLUDE="${PROJECT_SOURCE_DIR}/include" CCCL_INCLUDE="${cccl_headers}")
upsweep_compile_only_without_gpu(nvrtc_tests)

if(gpu_suites_stay_unlinked)
  # tests/headers builds in each of the modes below.
  upsweep_add_gpu_program(bits bits.cu)
  target_include_directories(bits PRIVATE ..)
  upsweep_add_skipped_test(cuda.build_modes_agree)
else()
  foreach(mode optimized debug relocatable several_architectures ptx_only)
    add_executable(bits_${mode} bits.cu)
    target_include_directories(bits_${mode} PRIVATE ..)
    target_link_libraries(bits_${mode} PRIVATE upsweep::upsweep upsweep_warnings)
    list(APPEND builds $<TARGET_FILE:bits_${mode}>)
  endforeach()
  target_compile_options(bits_debug PRIVATE -g -G -Xptxas=-Werror)
  set_target_properties(bits_relocatable PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
  set_target_properties(bits_several_architectures PROPERTIES CUDA_ARCHITECTURES "75;80;90")
  set_target_properties(bits_ptx_only PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  add_test(NAME cuda.build_modes_agree
           COMMAND sh "${PROJECT_SOURCE_DIR}/tests/same_bits.sh" ${builds})
  set_tests_properties(cuda.build_modes_agree PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()

function(add_register_test name)
  add_test(NAME cuda.registers.${name}
           COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++17 -cubin --resource-usage ${ARGN}
                   "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/registers.cu"
                   -o ${name}.cubin)
  set_tests_properties(cuda.registers.${name} PROPERTIES
                       FAIL_REGULAR_EXPRESSION "[Uu]sed (6[5-9]|[7-9][0-9]|[12][0-9][0-9]) registers")
endfunction()
add_register_test(optimized -arch=sm_90)
# The usual kernels must also leave nothing in local memory, which is several times slower.
add_register_test(usual -arch=sm_90 -DNDEBUG -DUSUAL)
set_tests_properties(cuda.registers.usual PROPERTIES FAIL_REGULAR_EXPRESSION "[1-9][0-9]* bytes stack")
add_register_test(without_assertions -arch=sm_75 -DNDEBUG)
add_register_test(debug -arch=sm_80 -G)
add_register_test(bounded_relocatable_debug -arch=sm_90 -DBOUNDED -G -rdc=true -dlink)
# It is long, and would else run alone at the end.
set_tests_properties(cuda.registers.bounded_relocatable_debug PROPERTIES COST 100)
