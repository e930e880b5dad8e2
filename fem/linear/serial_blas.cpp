#include "fem/linear/serial_blas.h"

#include <mutex>

// Declared here because clang-tidy has no omp.h, and cblas.h may belong to another BLAS.
extern "C" {
int omp_get_max_active_levels();
void omp_set_max_active_levels(int levels);
int openblas_get_num_threads();
void openblas_set_num_threads(int threads);
// NOLINTNEXTLINE(readability-identifier-naming): OpenBLAS's name. Its serial build has none.
[[gnu::weak]] int blas_thread_shutdown_();
}

namespace slipstick {
namespace {

// OpenBLAS's setting belongs to the process, and OpenMP's to the thread.
std::mutex guard;
int users = 0;
int blas_threads = 1;

}  // namespace

void dismiss_blas_threads() {
  openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

SerialBlas::SerialBlas() : openmp_levels_(omp_get_max_active_levels()) {
  omp_set_max_active_levels(0);
  const std::scoped_lock lock(guard);
  if (users++ > 0) return;
  blas_threads = openblas_get_num_threads();
  if (blas_threads != 1) openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  omp_set_max_active_levels(openmp_levels_);
  const std::scoped_lock lock(guard);
  if (--users == 0 && blas_threads != 1) openblas_set_num_threads(blas_threads);
}

}  // namespace slipstick
