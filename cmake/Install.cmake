# What is installed beside the program and the libraries, and the Debian package of it all.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/slipstick)

write_basic_package_version_file(slipstickConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT slipstick NAMESPACE slipstick:: FILE Targets.cmake DESTINATION ${package_folder})
# For a wheel that takes its libraries from this build.
export(EXPORT slipstick NAMESPACE built:: FILE ${PROJECT_BINARY_DIR}/BuiltLibraries.cmake)
configure_file(cmake/slipstickConfig.cmake configured/slipstickConfig.cmake @ONLY)
install(FILES
  ${PROJECT_BINARY_DIR}/configured/slipstickConfig.cmake
  cmake/Dependencies.cmake
  ${PROJECT_BINARY_DIR}/slipstickConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES LICENSE NOTICE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY src/scene/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/slipstick)

# A program that links the libraries needs the development packages of the launcher's list.
file(READ slipstick launcher)
string(REGEX MATCH "\npackages=\\([^)]*" listed "${launcher}")
string(REGEX MATCHALL "[a-z0-9.+-]+-dev" recommended "${listed}")
list(JOIN recommended ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Slipstick authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Soft bodies and cloth with dry friction")
set(CPACK_PACKAGE_DESCRIPTION "A simulator and a C++ library that compare contact methods on one problem and one residual.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ffmpeg, libgl1-mesa-dri, xvfb, opencl-icd")
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
