#include "src/cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace slipstick::cli {
namespace {

constexpr const char* erase_line = "\r\x1b[K";

std::string describe_wait(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

bool ProgressBar::has_terminal() { return isatty(STDERR_FILENO) != 0; }

void ProgressBar::erase() const {
  if (is_visible_) std::fputs(erase_line, stderr);
}

void ProgressBar::show(const std::string& label, double done) {
  if (!is_visible_) return;
  const Clock::time_point now = Clock::now();
  if (label != label_) {
    label_ = label;
    first_done_ = done;
    start_ = now;
  } else if (now - drawn_ < std::chrono::milliseconds(100)) {
    return;
  }
  drawn_ = now;
  constexpr int width = 30;
  std::string line = fmt::format("{} [{:<{}}] {:3.0f}%", label_, std::string(std::lround(width * done), '#'),
                                 width, 100 * done);
  if (done > first_done_) {
    const double spent = std::chrono::duration<double>(now - start_).count();
    line += fmt::format("  {} left", describe_wait(spent * (1 - done) / (done - first_done_)));
  }
  // A line that wraps cannot be erased.
  std::fprintf(stderr, "%s%s", erase_line, line.substr(0, terminal_width() - 1).c_str());
}

}  // namespace slipstick::cli
