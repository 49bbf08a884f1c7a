# Compiles the headers as a user without CMake does: with -Iinclude alone, and warnings as errors.

set(include "-I${PROJECT_SOURCE_DIR}/include")
set(host_compiler "${CMAKE_CXX_COMPILER}" ${include} -Wall -Wextra -Werror -fsyntax-only -x c++)
set(strictly ${include} --Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror -x cu)
set(nvcc "${CMAKE_CUDA_COMPILER}" ${strictly})
set(here "${CMAKE_CURRENT_SOURCE_DIR}")

# Compiles a file that includes only `header`, with the command in ARGN.
function(add_alone_test name header)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  file(CONFIGURE OUTPUT "${source}" CONTENT "#include <upsweep/${header}>\n")
  add_test(NAME headers.alone.${name} COMMAND ${ARGN} "${source}")
endfunction()

add_alone_test(upsweep upsweep.hpp ${host_compiler} -std=c++20)
add_alone_test(cpu cpu.hpp ${host_compiler} -std=c++17)
add_alone_test(cudpp compat/cudpp/cudpp.h ${host_compiler} -std=c++17)
if(MPI_CXX_FOUND)
  list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_headers)
  add_alone_test(mpi mpi.hpp ${host_compiler} -std=c++17 ${mpi_headers})
endif()

add_test(NAME headers.windows_macros.host
         COMMAND ${host_compiler} -std=c++17 -fopenmp ${mpi_headers} "${here}/windows_macros.cu")

if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

foreach(header gpu.cuh warp.cuh block.cuh grid.cuh compat/cub.cuh)
  cmake_path(GET header STEM name)
  add_alone_test(${name} ${header} ${nvcc} -arch=sm_75 -std=c++17 -ptx)
endforeach()
add_alone_test(taskflow compat/taskflow/taskflow/cuda/algorithm/scan.hpp ${nvcc} -arch=sm_75 -std=c++17 -ptx)

# Each architecture gets machine code, in one standard and one mode. ptxas checks the same
# instructions whether or not it optimizes, so most leave that out.
function(add_architecture_test architecture standard)
  add_test(NAME headers.sm_${architecture}.cxx${standard}
           COMMAND ${nvcc} -arch=sm_${architecture} -std=c++${standard} ${ARGN}
                   "${here}/kernels.cu" -o sm_${architecture}.out)
endfunction()

if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  set(quickly --Ofast-compile=max)
endif()
add_architecture_test(75 17 -c ${quickly})
add_architecture_test(80 20 -cubin -rdc=true -dlink ${quickly})
add_architecture_test(90 17 -cubin)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  add_architecture_test(100 17 -cubin -G)
  add_architecture_test(120 20 -c ${quickly})
  foreach(ptx 90 120)
    add_test(NAME headers.sm_120.imports_nothing.from_compute_${ptx}
             COMMAND sh "${here}/imports_nothing.sh" imports_${ptx}.cubin ${nvcc} -std=c++17 -DNDEBUG
                     -arch=compute_${ptx} -code=sm_120 ${quickly} "${here}/kernels.cu")
  endforeach()
endif()

add_test(NAME headers.types_in_templates
         COMMAND ${nvcc} -arch=sm_75 -std=c++17 -c "${here}/types_in_templates.cu")

add_test(NAME headers.windows_macros.nvcc
         COMMAND ${nvcc} -arch=sm_75 -std=c++17 -ptx "${here}/windows_macros.cu")

find_program(clang clang++)
if(clang)
  add_test(NAME headers.clang
           COMMAND ${nvcc} "-ccbin=${clang}" -arch=sm_90 -std=c++17 -c ${quickly} "${here}/kernels.cu"
                   -o clang.o)
else()
  upsweep_add_skipped_test(headers.clang "Clang")
endif()

set(oldest "${PROJECT_SOURCE_DIR}/build/cuda-12.0")
if(NOT EXISTS "${oldest}/bin/nvcc")
  upsweep_add_skipped_test(headers.cuda_12_0 "scripts/install cuda-12.0")
  return()
endif()
set(oldest_nvcc "${oldest}/bin/nvcc" ${strictly} -std=c++17)
add_test(NAME headers.cuda_12_0.kernels
         COMMAND ${oldest_nvcc} -arch=sm_90 -c "${here}/kernels.cu" -o oldest_kernels.o)
add_test(NAME headers.cuda_12_0.layers
         COMMAND ${oldest_nvcc} -arch=sm_75 --extended-lambda -c "${here}/layers.cu" -o oldest_layers.o)
add_test(NAME headers.cuda_12_0.no_architecture
         COMMAND "${CMAKE_COMMAND}" "-Dexpected=upsweep: this GPU architecture is too old"
                 -P "${here}/../compile_errors/first_error.cmake" -- ${oldest_nvcc} -ptx
                 "${here}/kernels.cu")
add_test(NAME headers.cuda_12_0.nvrtc
         COMMAND python3 "${here}/run_nvrtc.py" "${oldest}/lib/libnvrtc.so.12"
                 "${here}/../cuda/nvrtc_kernel.cu" -std=c++17 -arch=sm_75 ${include}
                 "-I${oldest}/include")
add_test(NAME headers.cuda_12_0.nvrtc_without_toolkit
         COMMAND python3 "${here}/run_nvrtc.py" "${oldest}/lib/libnvrtc.so.12"
                 "${here}/../cuda/nvrtc_kernel.cu" -std=c++17 -arch=sm_75 ${include})
