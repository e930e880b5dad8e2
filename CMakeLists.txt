cmake_minimum_required(VERSION 3.25)
project(slipstick VERSION 0.1.0 LANGUAGES C CXX)

option(SLIPSTICK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SLIPSTICK_PYTHON "Build the Python package, which needs nanobind" OFF)
option(SLIPSTICK_BY_FOLDER "Compile each folder as one unit, which halves a full build" ON)
option(SLIPSTICK_SANITIZE "Check addresses and undefined behaviour; with Clang, build the fuzzers too" OFF)
option(SLIPSTICK_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Layers)

if(SLIPSTICK_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

add_subdirectory(geometry)
add_subdirectory(fem)
add_subdirectory(contact)
add_subdirectory(src)
add_subdirectory(experiments/benchmarks)
include(Install)

if(SLIPSTICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
