# Compiles the headers as a user without CMake does: with -Iinclude alone, and warnings as errors.

set(include "-I${PROJECT_SOURCE_DIR}/include")
set(host_compiler "${CMAKE_CXX_COMPILER}" ${include} -Wall -Wextra -Werror -fsyntax-only -x c++)
set(nvcc "${CMAKE_CUDA_COMPILER}" ${include} --Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror
         -x cu)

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

if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

foreach(header gpu.cuh warp.cuh block.cuh grid.cuh compat/cub.cuh)
  cmake_path(GET header STEM name)
  add_alone_test(${name} ${header} ${nvcc} -std=c++17 -ptx)
endforeach()
add_alone_test(taskflow compat/taskflow/taskflow/cuda/algorithm/scan.hpp ${nvcc} -std=c++17 -ptx)

# Each architecture gets machine code, in one standard and one mode. ptxas checks the same
# instructions whether or not it optimizes, so most leave that out.
function(add_architecture_test architecture standard)
  add_test(NAME headers.sm_${architecture}.cxx${standard}
           COMMAND ${nvcc} -arch=sm_${architecture} -std=c++${standard} ${ARGN}
                   "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" -o sm_${architecture}.out)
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
endif()
