#include "src/run/paced_run.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

namespace slipstick {

PacedRun::PacedRun(SceneSpec scene, double rate, bool starts_paused)
    : running_(std::move(scene)),

      period_(rate > 0 ? 1 / rate : running_.model().time.step),
      is_paused_(starts_paused) {
  if (!(rate >= 0))
    throw InputError(running_.model().source, fmt::format("the rate is {}", rate),
                     "Give steps a second, or 0 for real time.");
  show("");
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_pace(stop); });
}

void PacedRun::show(std::string failure) {
  const State& state = running_.state();
  shown_.post(std::make_shared<const Shown>(Shown{take_snapshot(running_.model(), state, state.contacts),
                                                  running_.warnings(), std::move(failure), late_steps_}));
}

bool PacedRun::take_step() try {
  running_.drag(grip_.newest());
  running_.step();
  show("");
  return true;
} catch (const std::exception& error) {
  show(error.what());
  return false;
}

void PacedRun::keep_pace(const std::stop_token& stop) {
  using Seconds = std::chrono::duration<double>;
  const auto now = [] { return Seconds(std::chrono::steady_clock::now().time_since_epoch()); };
  // It looks at its flags this often while it waits.
  constexpr Seconds nap{0.002};
  // After a delay it catches up, but not by more than this.
  constexpr Seconds most_behind{0.1};
  for (Seconds due = now(); !stop.stop_requested();) {
    if (is_paused_ ? steps_owed_ == 0 : now() < due) {
      if (is_paused_) due = now() + nap;
      std::this_thread::sleep_for(std::min(nap, due - now()));
      continue;
    }
    if (steps_owed_ > 0) --steps_owed_;
    if (!take_step()) return;
    due = std::max(due + Seconds(period_), now() - most_behind);
    if (is_paused_) due = now();
    late_steps_ += now() - due > Seconds(period_) ? 1 : 0;
  }
}

}  // namespace slipstick
