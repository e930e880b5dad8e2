#pragma once

namespace slipstick {

/// Turns off OpenBLAS's and CHOLMOD's own threads while it lives. On small matrices they multiply the CPU
/// time, and they make results depend on the number of cores. A host program gets its settings back.
class SerialBlas {
 public:
  SerialBlas();
  ~SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;

 private:
  int openmp_levels_;
};

/// For a program that makes no other use of OpenBLAS: ends the threads that it starts when it is loaded,
/// each of which would spin for a tenth of a second.
void dismiss_blas_threads();

}  // namespace slipstick
