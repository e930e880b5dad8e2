#pragma once

#include <slipstick/types.h>

#include <cmath>
#include <random>

namespace slipstick::testing {

/// Seeded numbers that are the same with every standard library.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  double between(double low, double high) {
    return std::lerp(low, high, static_cast<double>(engine_() >> 11) * 0x1p-53);
  }

  /// Entries between −1 and 1.
  Matrix matrix(Index rows, Index columns) {
    Matrix values(rows, columns);
    for (double& value : values.reshaped()) value = between(-1, 1);
    return values;
  }

  Vector3 vector() { return matrix(3, 1); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace slipstick::testing
