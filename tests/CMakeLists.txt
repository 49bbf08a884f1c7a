find_package(GTest REQUIRED)
include(GoogleTest)

if(UPSWEEP_THOROUGH)
  set(sanitizers -fsanitize=address,undefined)
else()
  # Checks on the stack and on each pointer would double the compile time.
  set(sanitizers -fsanitize=address,bounds,shift,signed-integer-overflow,integer-divide-by-zero
                 -fno-sanitize-address-use-after-scope --param=asan-stack=0)
endif()
list(APPEND sanitizers -fno-sanitize-recover=all)
add_library(sanitized INTERFACE)
# Under the sanitizers -Og compiles much faster than -O1.
target_compile_options(sanitized INTERFACE ${sanitizers} -Og -g1)
target_link_options(sanitized INTERFACE ${sanitizers})

# upsweep_add_tests(name SOURCES ... [LINK ...]) registers each test as name.Suite.Test.
function(upsweep_add_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_tests ${arg_SOURCES})
  target_include_directories(${name}_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name}_tests PRIVATE ${arg_LINK} upsweep::upsweep upsweep_warnings
                                              GTest::gtest_main)
  set(discovery TEST_PREFIX "${name}." DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  # These need the GPU to themselves.
  set(alone "*.FullCard*:Timing.*")
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "-${alone}")
  gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER "${alone}" PROPERTIES RUN_SERIAL ON)
endfunction()

# Compiles a suite for a GPU that is not there. One skipped test, name.suite, stands for its tests.
function(upsweep_add_unlinked_suite name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  upsweep_add_gpu_program(${name}_suite ${arg_SOURCES})
  target_include_directories(${name}_suite PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name}_suite PRIVATE ${arg_LINK} GTest::gtest)
  upsweep_add_skipped_test(${name}.suite)
endfunction()

# For tests that all need a GPU.
function(upsweep_add_gpu_tests name)
  if(gpu_suites_stay_unlinked)
    upsweep_add_unlinked_suite(${name} ${ARGN})
  else()
    upsweep_add_tests(${name} ${ARGN})
    target_compile_options(${name}_tests PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
    upsweep_compile_only_without_gpu(${name}_tests)
  endif()
endfunction()

# Most of a test file's compile time goes on headers and kernels that others have too. So where
# there are few cores, this replaces the files in `list` with one that includes them.
function(upsweep_join_sources list extension)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  # For a whole suite's debug kernels, ptxas would take over 20 GB of memory.
  if(cores GREATER 4 OR (extension STREQUAL "cu" AND CMAKE_CUDA_FLAGS_RELEASE MATCHES " -G"))
    return()
  endif()
  foreach(file IN LISTS ${list})
    cmake_path(ABSOLUTE_PATH file)
    string(APPEND includes "#include \"${file}\"\n")
  endforeach()
  set(joined "${CMAKE_CURRENT_BINARY_DIR}/${list}.${extension}")
  file(CONFIGURE OUTPUT "${joined}" CONTENT "${includes}" @ONLY)
  set(${list} "${joined}" PARENT_SCOPE)
endfunction()

set(suite one_line rows columns flags_and_keys offsets shared_segments zip recurrence states compact
          types operators known_answers float_sums range narrowing iterators bad_input neighbours
          sequential runs expand)
list(TRANSFORM suite REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/suite/\\0_test.cpp")
set(gpu_suite ${suite} "${CMAKE_CURRENT_SOURCE_DIR}/suite/scratch_test.cpp"
              "${CMAKE_CURRENT_SOURCE_DIR}/suite/grouping_test.cpp"
              "${CMAKE_CURRENT_SOURCE_DIR}/suite/log_sums_test.cpp"
              "${CMAKE_CURRENT_SOURCE_DIR}/suite/pool_test.cpp"
              "${CMAKE_CURRENT_SOURCE_DIR}/suite/python_arrays_test.cpp")

set(in_kernel_suite warp block known_answers divisor every_place range segments grid float_sums
                    real_range arrays identity stress)
list(TRANSFORM in_kernel_suite REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/in_kernel/\\0_test.cpp")

upsweep_join_sources(suite cpp)
upsweep_add_tests(cpu SOURCES ${suite} LINK sanitized OpenMP::OpenMP_CXX)
target_compile_definitions(cpu_tests PRIVATE TEST_ON_CPU)

upsweep_add_tests(cpu_unsanitized SOURCES suite/long_line_test.cpp cpu/accuracy_test.cpp
                  LINK OpenMP::OpenMP_CXX)
target_compile_definitions(cpu_unsanitized_tests PRIVATE TEST_ON_CPU)
target_compile_options(cpu_unsanitized_tests PRIVATE -O2)

set(core_suite core/types_test.cpp core/overlap_test.cpp core/cpu_test.cpp)
upsweep_join_sources(core_suite cpp)
upsweep_add_tests(core SOURCES ${core_suite} LINK sanitized OpenMP::OpenMP_CXX)

upsweep_add_tests(cxx20 SOURCES core/cxx20_test.cpp)
target_compile_features(cxx20_tests PRIVATE cxx_std_20)

set(consume -P "${CMAKE_CURRENT_SOURCE_DIR}/packaging/consume.cmake")
foreach(way installed fetched)
  add_test(NAME packaging.${way}
           COMMAND "${CMAKE_COMMAND}" -Dway=${way} "-Dnvcc=${CMAKE_CUDA_COMPILER}" ${consume})
endforeach()
# It has the files of an installation, so nvcc would learn nothing more.
add_test(NAME packaging.archive COMMAND "${CMAKE_COMMAND}" -Dway=archive ${consume})

add_test(NAME contract_table
         COMMAND "${CMAKE_COMMAND}" -P "${CMAKE_CURRENT_SOURCE_DIR}/contract_table.cmake")

add_subdirectory(compile_errors)
add_subdirectory(cpu)
add_subdirectory(docs)
add_subdirectory(headers)
add_subdirectory(host_simt)
add_subdirectory(planted)
if(MPI_CXX_FOUND)
  add_subdirectory(mpi)
else()
  message(STATUS "MPI was not found, so its tests are left out")
endif()
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  add_subdirectory(layers)
  add_subdirectory(soak)
endif()
