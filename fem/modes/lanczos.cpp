#include "fem/modes/lanczos.h"

#include <array>
#include <mutex>
#include <vector>

#include "fem/linear/serial_blas.h"

// ARPACK's C interface. Its header has C's complex types, which C++ compilers do not all accept.
extern "C" {
void dsaupd_c(int* ido, const char* bmat, int n, const char* which, int nev, double tol, double* resid,
              int ncv, double* v, int ldv, int* iparam, int* ipntr, double* workd, double* workl, int lworkl,
              int* info);
void dseupd_c(int rvec, const char* howmny, const int* select, double* d, double* z, int ldz, double sigma,
              const char* bmat, int n, const char* which, int nev, double tol, double* resid, int ncv,
              double* v, int ldv, int* iparam, int* ipntr, double* workd, double* workl, int lworkl,
              int* info);
}

namespace slipstick {

std::optional<Eigenpairs> largest_eigenpairs(const std::function<Vector(const Vector&)>& apply, Vector start,
                                             int count, int basis) {
  // Relative to each eigenvalue. It leaves the frequencies with every digit that is printed.
  constexpr double tolerance = 1e-10;
  // Shift and invert needs a few restarts, so this many mean that it has failed.
  constexpr int most_restarts = 1000;

  // ARPACK keeps its state in static variables.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const SerialBlas serial;

  const int n = static_cast<int>(start.size());
  const int work_size = basis * (basis + 8);
  Matrix lanczos_vectors(n, basis);
  Vector exchange(3 * start.size());
  Vector work(work_size);
  // Exact shifts, the limit, and the standard eigenproblem.
  std::array<int, 11> parameters{1, 0, most_restarts, 1, 0, 0, 1};
  std::array<int, 14> places{};
  int status = 1;  // The start is given.
  for (int request = 0;;) {
    dsaupd_c(&request, "I", n, "LA", count, tolerance, start.data(), basis, lanczos_vectors.data(), n,
             parameters.data(), places.data(), exchange.data(), work.data(), work_size, &status);
    if (std::abs(request) != 1) break;
    exchange.segment(places[1] - 1, n) = apply(exchange.segment(places[0] - 1, n));
  }
  if (status != 0) return std::nullopt;

  Eigenpairs pairs{Vector(count), Matrix(n, count)};
  std::vector<int> selection(basis);
  dseupd_c(1, "A", selection.data(), pairs.values.data(), pairs.vectors.data(), n, 0, "I", n, "LA", count,
           tolerance, start.data(), basis, lanczos_vectors.data(), n, parameters.data(), places.data(),
           exchange.data(), work.data(), work_size, &status);
  const int converged = parameters[4];
  return status == 0 && converged >= count ? std::optional(std::move(pairs)) : std::nullopt;
}

}  // namespace slipstick
