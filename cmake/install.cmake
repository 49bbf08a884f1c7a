include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_DATADIR}/cmake/upsweep")

install(DIRECTORY include/upsweep TYPE INCLUDE)
install(TARGETS upsweep EXPORT upsweep INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS upsweep_cub upsweep_mpi EXPORT upsweep)
install(TARGETS upsweep_taskflow EXPORT upsweep
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/upsweep/compat/taskflow")
set(portability ARCH_INDEPENDENT)
if(hwy_FOUND)
  install(TARGETS upsweep_simd EXPORT upsweep)
  set(portability "")
endif()
if(UPSWEEP_CUDPP)
  install(TARGETS upsweep_cudpp EXPORT upsweep
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/upsweep/compat/cudpp")
  set(portability "")
endif()
install(EXPORT upsweep NAMESPACE upsweep:: FILE upsweep-targets.cmake DESTINATION "${package_folder}")
configure_file(cmake/upsweep-config.cmake.in upsweep-config.cmake @ONLY)

# Every release keeps working for programs written against an earlier one.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/upsweep-config-version.cmake"
                                 COMPATIBILITY AnyNewerVersion ${portability})
install(FILES "${PROJECT_BINARY_DIR}/upsweep-config.cmake"
              "${PROJECT_BINARY_DIR}/upsweep-config-version.cmake" DESTINATION "${package_folder}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "upsweep-${PROJECT_VERSION}")
  include(CPack)
endif()
