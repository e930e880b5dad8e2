# VTK's package needs a C compiler.
enable_language(C)
set(SLIPSTICK_MPI @SLIPSTICK_MPI@)
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Targets.cmake)
