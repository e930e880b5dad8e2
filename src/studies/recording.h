#pragma once

#include <deque>

#include "src/run/running_scene.h"

namespace slipstick {

/// A run that can be played backwards in bounded memory, by checkpointing (Griewank and Walther 2000). Half
/// of that holds the latest steps' tapes and half holds earlier states, from which the other tapes are
/// computed again. Beside that it keeps each change of the controls. A copy shares what it holds.
class Recording {
 public:
  /// It starts from the stepper's present state. One tape and three states are kept whatever `bytes` is.
  Recording(RunningScene& running, double bytes) : running_(running), half_(bytes / 2) {}

  const StepReport& step();

  /// Gives up the latest step that is left. `go_on` is asked before each step that has to be taken again, and
  /// if it refuses, the tape is null.
  std::shared_ptr<const Tape> pop(const std::function<bool()>& go_on);

  /// Whether `pop` would take steps, and so change the running scene.
  bool must_repeat() const { return tapes_.empty(); }

  /// The step after the latest that is left. `cut` gives up the steps from a number on.
  long end() const { return end_; }
  void cut(long end);

  long repeated_steps() const { return repeated_steps_; }

 private:
  const StepReport& take_step();
  void keep_state();

  RunningScene& running_;
  double half_;
  std::deque<std::shared_ptr<const Tape>> tapes_;
  double tape_bytes_ = 0;
  double bytes_since_state_ = 0;
  std::vector<std::shared_ptr<const State>> states_;
  std::map<long, std::shared_ptr<const Controls>> controls_;  ///< By the first step that has them.
  long end_ = 0;
  long repeated_steps_ = 0;
};

}  // namespace slipstick
