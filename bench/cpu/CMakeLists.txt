add_executable(upsweep_cpu_bench main.cpp peers.cpp)
target_link_libraries(upsweep_cpu_bench PRIVATE upsweep::upsweep upsweep_warnings OpenMP::OpenMP_CXX)
# Upsweep picks its instruction set at run time, so the peers get theirs here. Aligned loops keep
# their speed from depending on where the linker puts them.
set_source_files_properties(peers.cpp PROPERTIES COMPILE_OPTIONS "-march=native;-falign-loops=64")

find_package(TBB CONFIG QUIET)
if(TBB_FOUND)
  target_link_libraries(upsweep_cpu_bench PRIVATE TBB::tbb)
else()
  message(STATUS "oneTBB was not found, so the CPU benchmark leaves it out")
endif()
