# What the tests, examples and benchmark share. None of it reaches a user of upsweep::upsweep.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)

find_package(OpenMP REQUIRED COMPONENTS CXX)

find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
if(CMAKE_CUDA_COMPILER)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # "native" is an error on a machine with no GPU, where the code should still compile.
    execute_process(COMMAND nvidia-smi --list-gpus RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
    endif()
  endif()
  enable_language(CUDA)
elseif(UPSWEEP_BENCH)
  message(FATAL_ERROR "The benchmark needs nvcc. Put it on PATH, or name it in CUDACXX.")
else()
  message(STATUS "nvcc was not found, so only the CPU parts are built")
endif()

add_library(upsweep_warnings INTERFACE)
target_compile_options(upsweep_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
