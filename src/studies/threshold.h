#pragma once

#include "src/results/summary.h"
#include "src/studies/observer.h"

namespace slipstick {

struct ThresholdSearch {
  SceneText scene;
  std::vector<std::string> overrides;
  std::string range;      ///< KEY=LOW:HIGH
  std::string condition;  ///< On the columns of a sweep's row. If empty, the outcomes are what changes.
  std::filesystem::path folder;
};

struct Threshold {
  Status status = Status::ok;
  std::string key;
  Vector2 bracket;
  std::array<std::string, 2> verdicts;  ///< At the bracket's ends: outcomes, or "true" and "false".
  int runs = 0;
};

/// Bisects to 1e-4 of the range for a place where the verdict changes from that at the low end, and writes
/// the runs to threshold.csv. Throws InputError if both ends agree, and SimulationError if a run fails.
Threshold find_threshold(const ThresholdSearch& search, const Observer& observer);

}  // namespace slipstick
