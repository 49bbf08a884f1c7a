# upsweep::mpi. It exists even without MPI, and then only a target that links it fails to configure.

find_package(MPI QUIET COMPONENTS CXX)

add_library(upsweep_mpi INTERFACE)
add_library(upsweep::mpi ALIAS upsweep_mpi)
set_target_properties(upsweep_mpi PROPERTIES EXPORT_NAME mpi)
target_link_libraries(upsweep_mpi INTERFACE upsweep MPI::MPI_CXX)
