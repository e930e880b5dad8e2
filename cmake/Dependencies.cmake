# Every library that Slipstick links. The installed package reads this file too.

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(spectra REQUIRED)
find_package(muparser REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C)
find_package(VTK REQUIRED COMPONENTS CommonCore CommonDataModel IOXML)

# For the libraries that ship no CMake package.
function(slipstick_import target header library)
  if(TARGET ${target})
    return()
  endif()
  find_path(SLIPSTICK_${library}_INCLUDE ${header} PATH_SUFFIXES suitesparse openblas REQUIRED)
  find_library(SLIPSTICK_${library}_LIBRARY ${library} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${SLIPSTICK_${library}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${SLIPSTICK_${library}_INCLUDE})
endfunction()

slipstick_import(imported::cholmod cholmod.h cholmod)
slipstick_import(imported::umfpack umfpack.h umfpack)
slipstick_import(imported::openblas cblas.h openblas)
slipstick_import(imported::lz4 lz4.h lz4)
slipstick_import(imported::nlopt nlopt.hpp nlopt_cxx)
slipstick_import(imported::tetgen tetgen.h tet)
