#pragma once

#include <cstdlib>

#include "src/realtime/core/gpu_devices.h"

namespace slipstick::testing {

/// Whether the tests of this real-time device are skipped, for want of a driver. CI installs PoCL, which runs
/// the OpenCL kernels without a GPU, so there a missing OpenCL device is a failure.
inline bool is_unavailable(const std::string& device) {
  if (device == "cuda") return particles::cuda_backend.list().devices.empty();
  return device == "opencl" && std::getenv("CI") == nullptr &&
         particles::opencl_backend.list().devices.empty();
}

}  // namespace slipstick::testing
