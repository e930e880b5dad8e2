#pragma once

#include <functional>
#include <string>

#include "src/results/plot_format.h"

namespace slipstick {

/// How a front follows a study of several runs.
struct Observer {
  std::function<void(const std::string&)> warn;

  /// Gets the name of the work in hand and how much of it is done. Returning false interrupts the study.
  std::function<bool(const std::string& work, double done)> progress;

  PlotFormat plots = PlotFormat::png;
};

}  // namespace slipstick
