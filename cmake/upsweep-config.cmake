# Only upsweep::mpi needs MPI, so the package is found without it.
if(CMAKE_CXX_COMPILER_LOADED)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/upsweep-targets.cmake")
