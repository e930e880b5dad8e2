#pragma once

#include <chrono>
#include <string>

namespace slipstick::cli {

/// A bar with the time left, on standard error if that is a terminal. It erases itself at the end.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted) : is_visible_(wanted && has_terminal()) {}
  ~ProgressBar() { erase(); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// `done` runs up to 1. It need not start at 0. A new label starts a new estimate.
  void show(const std::string& label, double done);

  /// Makes room for a message.
  void erase() const;

 private:
  using Clock = std::chrono::steady_clock;

  static bool has_terminal();

  std::string label_;
  bool is_visible_;
  double first_done_ = 0;
  Clock::time_point start_;
  Clock::time_point drawn_;
};

}  // namespace slipstick::cli
