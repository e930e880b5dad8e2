#include "contact/solvers/pause.h"

#include "contact/solvers/outer_iteration.h"

namespace slipstick {
namespace {

/// In steps.
constexpr double longest_pause = 32;

}  // namespace

Pause::Pause(Owner owner) : place_(outer_memory_size + 2 * owner) {}

void Pause::recall(const ContactProblem& problem) {
  if (problem.pass > 0) return;
  const bool is_stored = problem.memory.size() >= place_ + 2;
  steps_left_ = is_stored ? std::max(0.0, problem.memory[place_] - 1) : 0;
  length_ = is_stored ? problem.memory[place_ + 1] : 0;
}

void Pause::count(const ContactProblem& problem, bool is_spent) {
  if (is_spent) {
    steps_left_ = length_ = std::min(2 * length_ + 2, longest_pause);
  } else if (problem.pass == 0) {
    length_ = std::max(0.0, length_ - 1);
  }
}

void Pause::store(Vector& memory) const {
  if (length_ == 0) return;
  // Without a record of its own, the outer iteration takes its factorisation to be too old.
  if (memory.size() < outer_memory_size) memory = Vector::Constant(outer_memory_size, INFINITY);
  memory.conservativeResizeLike(Vector::Zero(std::max(memory.size(), place_ + 2)));
  memory.segment<2>(place_) << steps_left_, length_;
}

}  // namespace slipstick
