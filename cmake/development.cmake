# What the tests, examples and benchmark share. None of it reaches a user of upsweep::upsweep.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)

find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(upsweep_warnings INTERFACE)
target_compile_options(upsweep_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")

option(UPSWEEP_THOROUGH "Use every sanitizer check, and test every kind of MPI call everywhere" OFF)
if(no_gpu AND NOT UPSWEEP_THOROUGH)
  set(gpu_suites_stay_unlinked ON)
endif()

# With no GPU to run them, these targets only have to compile, which is far quicker unoptimized.
# Those that are not linked stop at PTX, which instantiates every kernel in under half the time.
function(upsweep_compile_only_without_gpu)
  if(NOT no_gpu)
    return()
  endif()
  set_target_properties(${ARGN} PROPERTIES CUDA_ARCHITECTURES 90-virtual)
  foreach(target IN LISTS ARGN)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "OBJECT_LIBRARY" AND gpu_suites_stay_unlinked)
      set_target_properties(${target} PROPERTIES CUDA_PTX_COMPILATION ON)
    endif()
  endforeach()
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS
                 "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0;--Ofast-compile=max>")
  endif()
endfunction()
