#include <fmt/format.h>
#include <slipstick/background.h>

#include "src/library/queries.h"
#include "src/library/scene_source.h"
#include "src/run/paced_run.h"

namespace slipstick {

struct Frame::Parts {
  std::shared_ptr<const PacedRun::Shown> shown;

  const State& state() const { return shown->snapshot.state; }
  const Body& body(const std::string& name) const { return find_body(*state().mesh, name, "frame"); }
};

long Frame::step() const { return parts_->state().step; }
double Frame::time() const { return parts_->state().time; }
std::vector<std::string> Frame::bodies() const { return names_of_bodies(*parts_->state().mesh); }

Points Frame::positions(const std::string& body) const {
  return parts_->body(body).part(parts_->state().mesh->rest) +
         parts_->body(body).part(parts_->state().displacement);
}

Points Frame::velocities(const std::string& body) const {
  return parts_->body(body).part(parts_->state().velocity);
}
Eigen::MatrixXi Frame::elements(const std::string& body) const { return element_table(parts_->body(body)); }
std::vector<std::string> Frame::warnings() const { return parts_->shown->warnings; }
std::string Frame::failure() const { return parts_->shown->failure; }
long Frame::late_steps() const { return parts_->shown->late_steps; }

struct BackgroundSimulation::Parts : PacedRun {
  using PacedRun::PacedRun;
  std::optional<Grip> grip;
};

BackgroundSimulation::BackgroundSimulation(const Scene& scene, double rate)
    : parts_(std::make_unique<Parts>(scene.source_->parse(), rate, false)) {}
BackgroundSimulation::~BackgroundSimulation() = default;
BackgroundSimulation::BackgroundSimulation(BackgroundSimulation&& other) noexcept = default;
BackgroundSimulation& BackgroundSimulation::operator=(BackgroundSimulation&& other) noexcept = default;

Frame BackgroundSimulation::newest() {
  return Frame(std::make_shared<const Frame::Parts>(Frame::Parts{parts_->newest()}));
}

void BackgroundSimulation::grab(const Frame& frame, const std::string& body, Index vertex) {
  const Body& found = frame.parts_->body(body);
  const State& state = frame.parts_->state();
  if (state.mesh->bodies.size() != parts_->newest()->snapshot.state.mesh->bodies.size())
    throw InputError("grab", "the frame is of another scene", "Take one from newest().");
  if (vertex < 0 || vertex >= found.node_count)
    throw InputError("grab", fmt::format("'{}' has no vertex {}", body, vertex),
                     fmt::format("It has {}, from 0.", found.node_count));
  parts_->grip = grip_at(state, found.first_node + vertex);
  parts_->set_grip(parts_->grip);
}

void BackgroundSimulation::drag_to(const Vector3& target) {
  std::optional<Grip>& grip = parts_->grip;
  if (!grip) throw InputError("drag_to", "nothing is grabbed", "Call grab() first.");
  if (!target.allFinite()) throw InputError("drag_to", "the target is not finite", "Check what computed it.");
  grip->target = target;
  parts_->set_grip(grip);
}

void BackgroundSimulation::release() { parts_->set_grip(parts_->grip = std::nullopt); }
void BackgroundSimulation::set_paused(bool is_paused) { parts_->set_paused(is_paused); }
void BackgroundSimulation::step_once() { parts_->step_once(); }

}  // namespace slipstick
