# `make soak` runs it. It is no ctest, since it wants the GPU to itself for half a minute.
upsweep_add_gpu_program(soak main.cu)
target_include_directories(soak PRIVATE ..)
if(NOT gpu_suites_stay_unlinked)
  find_package(Threads REQUIRED)
  target_link_libraries(soak PRIVATE Threads::Threads)
endif()
