# Only the Siconos benchmark builds this, and only where Siconos is installed.
find_path(SLIPSTICK_SICONOS_INCLUDE SiconosConfig.h PATH_SUFFIXES siconos)
find_library(SLIPSTICK_SICONOS_LIBRARY siconos_numerics)
if(SLIPSTICK_SICONOS_INCLUDE AND SLIPSTICK_SICONOS_LIBRARY)
  add_executable(siconos_solve EXCLUDE_FROM_ALL siconos_solve.cpp)
  target_include_directories(siconos_solve SYSTEM PRIVATE
    ${SLIPSTICK_SICONOS_INCLUDE} ${SLIPSTICK_SICONOS_INCLUDE}/numerics ${SLIPSTICK_cholmod_INCLUDE})
  target_link_libraries(siconos_solve PRIVATE slipstick_core ${SLIPSTICK_SICONOS_LIBRARY})
endif()

add_executable(ccd_queries EXCLUDE_FROM_ALL ccd_queries.cpp)
target_link_libraries(ccd_queries PRIVATE slipstick_geometry)
