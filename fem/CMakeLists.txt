slipstick_layer(fem
  assembly/free_coordinates.cpp
  assembly/node_matrix.cpp
  cloth/nearby_kernels.cpp
  cloth/sheet.cpp
  cloth/shell.cpp
  cloth/shell_hessian.cpp
  cloth/shell_kernels.cpp
  cloth/shell_nearby.cpp
  cloth/springs.cpp
  linear/cholesky.cpp
  linear/dense_lu.cpp
  linear/serial_blas.cpp
  linear/sparse_lu.cpp
  linear/triangular_kernels.cpp
  loads/surface_loads.cpp
  materials/models.cpp
  materials/stress_kernels.cpp
  materials/tangents.cpp
  modes/modes.cpp
  solids/solid.cpp
  solids/solid_hessian.cpp
  solids/tet_kernels.cpp
  terms/term_sum.cpp)
target_link_libraries(slipstick_fem
  PUBLIC slipstick_geometry
  PRIVATE hwy::hwy TBB::tbb Spectra::Spectra imported::cholmod imported::umfpack imported::openblas $<LINK_ONLY:OpenMP::OpenMP_CXX>)
