// Takes one gradient on one thread by the iterative adjoint, and again by Eigen's SparseLU.
// Usage: adjoint_solves SCENE A,B [KEY=VALUE...]
// Prints the seconds of the forward and the backward pass, those of each solver, and the greatest relative
// difference of a derivative.

#include <fmt/format.h>
#include <tbb/global_control.h>

#include <Eigen/SparseLU>

#include "fem/linear/serial_blas.h"
#include "src/studies/gradient.h"
#include "src/studies/grid.h"

int main(int argc, char** argv) try {
  using namespace slipstick;
  if (argc < 3) return 2;
  dismiss_blas_threads();
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const Observer silent{{}, [](const std::string& /*work*/, double /*done*/) { return true; }};
  GradientRequest request{{find_scene(argv[1]), {argv + 3, argv + argc}},
                          split_outside_brackets(argv[2], ',')};
  const Gradient iterative = find_gradient(request, silent).value_or(Gradient{});

  // It orders the matrix again only when its size or its number of entries has changed.
  Eigen::SparseLU<SparseMatrix> lu;
  Index entries = 0;
  request.adjoint.direct = [&](const SparseMatrix& matrix, const Vector& right_side) -> Vector {
    if (std::exchange(entries, matrix.nonZeros()) != matrix.nonZeros() || lu.rows() != matrix.rows())
      lu.analyzePattern(matrix);
    lu.factorize(matrix);
    return lu.solve(right_side);
  };
  const Gradient direct = find_gradient(request, silent).value_or(Gradient{});
  fmt::print("{} {} {} {} {}\n", iterative.forward_seconds, iterative.backward_seconds,
             iterative.counts.seconds, direct.counts.seconds,
             (iterative.slopes - direct.slopes).cwiseQuotient(direct.slopes).cwiseAbs().maxCoeff());
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
