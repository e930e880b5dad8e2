// Solves one FCLIB problem in Siconos. Usage: siconos_solve PROBLEM.hdf5 gauss-seidel|newton TOLERANCE
// Prints the CPU seconds of the solve and the natural-map residual over the norm of q.

#include <FrictionContactProblem.h>
#include <Friction_cst.h>
#include <NonSmoothDrivers.h>
#include <NumericsMatrix.h>
#include <SolverOptions.h>
#include <SparseBlockMatrix.h>

#include <ctime>
#include <iostream>

#include "fem/linear/serial_blas.h"
#include "src/fclib/fclib.h"

namespace {

/// Siconos's Gauss–Seidel is fastest on 3 × 3 blocks, and its Newton on compressed columns.
NumericsMatrix* to_siconos(const slipstick::SparseRows& compliance, bool in_blocks) {
  const auto size = static_cast<int>(compliance.rows());
  NumericsMatrix* matrix = NM_create(NM_SPARSE, size, size);
  NM_triplet_alloc(matrix, compliance.nonZeros());
  for (int row = 0; row < size; ++row) {
    for (slipstick::SparseRows::InnerIterator entry(compliance, row); entry; ++entry) {
      NM_entry(matrix, row, entry.index(), entry.value());
    }
  }
  if (!in_blocks) return matrix;
  SparseBlockStructuredMatrix* blocks = SBM_new();
  SBM_from_csparse(3, NM_csc(matrix), blocks);
  return NM_new_SBM(size, size, blocks);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  slipstick::dismiss_blas_threads();
  slipstick::Notes notes;
  slipstick::LocalProblem local = slipstick::read_fclib(argv[1], notes);
  const bool is_newton = std::string(argv[2]) == "newton";
  const double tolerance = std::stod(argv[3]);
  FrictionContactProblem* problem = frictionContactProblem_new_with_data(
      3, static_cast<int>(local.friction.size()), to_siconos(local.compliance, !is_newton),
      local.free_velocity.data(), local.friction.data());
  SolverOptions* options =
      solver_options_create(is_newton ? SICONOS_FRICTION_3D_NSN_AC : SICONOS_FRICTION_3D_NSGS);
  options->dparam[SICONOS_DPARAM_TOL] = tolerance;
  options->iparam[SICONOS_IPARAM_MAX_ITER] = is_newton ? 200 : 100'000;

  slipstick::Vector impulses = slipstick::Vector::Zero(local.free_velocity.size());
  slipstick::Vector velocities = impulses;
  const std::clock_t start = std::clock();
  fc3d_driver(problem, impulses.data(), velocities.data(), options);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::cout << '\n' << seconds << ' ' << local.natural_map(impulses) / local.free_velocity.norm() << '\n';
}
