set_source_files_properties(${gpu_suite} PROPERTIES LANGUAGE CUDA)
upsweep_add_tests(cuda SOURCES ${gpu_suite})
