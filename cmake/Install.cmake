# The package that find_package(slipstick) reads.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/slipstick)

write_basic_package_version_file(slipstickConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT slipstick NAMESPACE slipstick:: FILE Targets.cmake DESTINATION ${package_folder})
install(FILES
  cmake/slipstickConfig.cmake
  cmake/Dependencies.cmake
  ${PROJECT_BINARY_DIR}/slipstickConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE README.md TYPE DOC)
