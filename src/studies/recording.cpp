#include "src/studies/recording.h"

namespace slipstick {
namespace {

double bytes_of(const State& state) {
  Index numbers = state.strain.size() + state.previous_strain.size() + state.method_memory.size();
  for (const Points* points :
       {&state.displacement, &state.velocity, &state.previous_displacement, &state.previous_velocity,
        &state.acceleration, &state.applied_force, &state.pin_force, &state.offsets.thickness_shares})
    numbers += points->size();
  for (const auto& at : state.linearisations) numbers += 2 * at->displacement.size() + at->strain_base.size();
  return static_cast<double>(sizeof(State) + sizeof(double) * numbers +
                             sizeof(ActiveContact) * state.contacts.size());
}

double bytes_of(const Tape& tape) {
  double bytes = 0;
  for (const TapedStep& step : tape) {
    bytes += bytes_of(step.before) + static_cast<double>(sizeof(double) * step.first_guess.size());
    for (const TapedPass& pass : step.passes)
      bytes += static_cast<double>(sizeof(double) * pass.velocity.size() +
                                   sizeof(TapedContact) * pass.contacts.capacity());
  }
  return bytes;
}

bool are_same_controls(const Controls& one, const Controls& other) {
  return one.force.size() == other.force.size() && one.force == other.force &&
         one.pin_targets == other.pin_targets;
}

}  // namespace

const StepReport& Recording::step() {
  const State& state = running_.state();
  if (controls_.empty() || !are_same_controls(*controls_.rbegin()->second, state.controls))
    controls_[state.step] = std::make_shared<const Controls>(state.controls);
  return take_step();
}

const StepReport& Recording::take_step() {
  if (states_.empty() || bytes_since_state_ > 0.9 * half_) keep_state();
  Tape tape;
  running_.step(&tape);
  end_ = running_.state().step;
  tape_bytes_ += bytes_of(tape);
  bytes_since_state_ += bytes_of(tape);
  tapes_.push_back(std::make_shared<const Tape>(std::move(tape)));
  for (; tapes_.size() > 1 && tape_bytes_ > half_; tapes_.pop_front())
    tape_bytes_ -= bytes_of(*tapes_.front());
  return running_.report();
}

// A state goes where it leaves the shortest gap for its age, so that the gaps grow towards the past.
void Recording::keep_state() {
  states_.push_back(std::make_shared<const State>(running_.state()));
  bytes_since_state_ = 0;
  if (states_.size() <= 3 || static_cast<double>(states_.size()) * bytes_of(*states_.back()) <= half_) return;
  const auto loss = [&](std::size_t k) {
    return static_cast<double>(states_[k + 1]->step - states_[k - 1]->step) /
           std::sqrt(states_.back()->step - states_[k]->step);
  };
  std::size_t spare = 1;
  for (std::size_t k = 2; k + 1 < states_.size(); ++k) spare = loss(k) < loss(spare) ? k : spare;
  states_.erase(states_.begin() + static_cast<std::ptrdiff_t>(spare));
}

void Recording::cut(long end) {
  for (; end_ > end && !tapes_.empty(); --end_, tapes_.pop_back()) tape_bytes_ -= bytes_of(*tapes_.back());
  end_ = end;
}

std::shared_ptr<const Tape> Recording::pop(const std::function<bool()>& go_on) {
  if (must_repeat()) {
    const long end = end_;
    std::erase_if(states_, [&](const auto& state) { return state->step >= end; });
    running_.restore(*states_.back());
    tape_bytes_ = bytes_since_state_ = 0;
    for (; running_.state().step < end; ++repeated_steps_) {
      if (!go_on()) return nullptr;
      const Controls& controls = *std::prev(controls_.upper_bound(running_.state().step))->second;
      if (!are_same_controls(controls, running_.state().controls)) running_.set_controls(controls);
      take_step();
    }
  }
  std::shared_ptr<const Tape> tape = tapes_.back();
  cut(end_ - 1);
  return tape;
}

}  // namespace slipstick
