execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS extensions.cpp module.cpp simulations.cpp studies.cpp)
# Its own sources are not held to our warnings or to clang-tidy.
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(_core PROPERTIES UNITY_BUILD ${SLIPSTICK_BY_FOLDER})
set(SLIPSTICK_BUILT "" CACHE PATH "A finished build of this commit, whose libraries the package then links")
set(core slipstick_core)
if(SLIPSTICK_BUILT)
  include(${SLIPSTICK_BUILT}/BuiltLibraries.cmake)
  # That build has MPI. This object takes the place of the one that calls it, and the linker then drops MPI.
  find_package(MPI REQUIRED COMPONENTS C)
  add_library(without_mpi OBJECT ../studies/ranks_none.cpp)
  target_link_libraries(without_mpi PRIVATE built::core)
  set(core without_mpi built::core)
  set_target_properties(slipstick PROPERTIES LINK_LIBRARIES "")
  target_link_libraries(slipstick PRIVATE without_mpi built::cli)
endif()
target_link_libraries(_core PRIVATE ${core} nlohmann_json::nlohmann_json TBB::tbb)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core DESTINATION slipstick COMPONENT python)
  install(TARGETS slipstick DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  return()
endif()

# PYTHONPATH=build/python finds the package without installing it.
set(package ${PROJECT_BINARY_DIR}/python/slipstick)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/slipstick slipstick/*.py* slipstick/py.typed)
foreach(name IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/slipstick/${name} ${package}/${name} SYMBOLIC)
endforeach()
