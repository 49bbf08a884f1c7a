# Enables CUDA for the parts that are compiled. `no_gpu` is true where none of them can run.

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
  if(UPSWEEP_TESTS)
    # So that its installation is tested too.
    set(UPSWEEP_CUDPP ON)
  endif()
elseif(UPSWEEP_CUDPP)
  message(FATAL_ERROR "upsweep::cudpp needs nvcc. Put it on PATH, or name it in CUDACXX.")
else()
  message(STATUS "nvcc was not found, so only the CPU parts are built")
endif()
