add_library(upsweep_simd STATIC kernels.cpp)
target_include_directories(upsweep_simd PRIVATE . "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(upsweep_simd PRIVATE hwy::hwy)
target_compile_features(upsweep_simd PRIVATE cxx_std_17)
# Unoptimized, Highway's operations are calls, and slower than the generic loops.
# What is fused must not depend on the caller's flags.
target_compile_options(upsweep_simd PRIVATE -O2 -ffp-contract=off)
set_target_properties(upsweep_simd PROPERTIES
  EXPORT_NAME detail_simd POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

target_link_libraries(upsweep INTERFACE upsweep_simd)
target_compile_definitions(upsweep INTERFACE UPSWEEP_SIMD)
