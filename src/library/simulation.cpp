#include <slipstick/simulation.h>

#include "src/library/queries.h"
#include "src/library/scene_source.h"
#include "src/library/steering.h"

namespace slipstick {

struct Simulation::Parts : RunningScene {
  using RunningScene::RunningScene;

  const Body& body(const std::string& name) const { return find_body(mesh(), name, model().source); }
};

Simulation::Simulation(const Scene& scene) : parts_(std::make_unique<Parts>(scene.source_->parse())) {}
Simulation::~Simulation() = default;
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;

StepResult Simulation::step() { return result_of(parts_->step()); }
double Simulation::time() const { return parts_->state().time; }
bool Simulation::is_finished() const { return parts_->is_finished(); }
std::string Simulation::solver() const { return parts_->report().solver; }
std::vector<std::string> Simulation::bodies() const { return names_of_bodies(parts_->mesh()); }

Points Simulation::positions(const std::string& body) const {
  const Points all = vertex_positions(parts_->mesh(), parts_->state().displacement);
  return parts_->body(body).part(all);
}

Points Simulation::velocities(const std::string& body) const {
  const Points all = converted(parts_->mesh(), parts_->state().velocity);
  return parts_->body(body).part(all);
}

Eigen::MatrixXi Simulation::elements(const std::string& body) const {
  return element_table(parts_->body(body));
}
std::vector<ContactPoint> Simulation::contacts() const { return contact_points(*parts_); }
std::vector<std::string> Simulation::columns() const { return parts_->columns(); }
double Simulation::value(const std::string& column) const { return column_value(*parts_, column); }
std::vector<std::string> Simulation::warnings() const { return parts_->warnings(); }

std::vector<int> Simulation::pin_vertices(const std::string& pin) const {
  return slipstick::pin_vertices(*parts_, pin);
}

void Simulation::set_forces(const std::string& body, const Points& forces) {
  set_body_forces(*parts_, body, forces);
}

void Simulation::set_pin_targets(const std::string& pin, const Points& positions) {
  slipstick::set_pin_targets(*parts_, pin, positions);
}

void Simulation::set_state(const std::string& body, const Points& positions, const Points& velocities) {
  set_body_state(*parts_, body, positions, velocities);
}

}  // namespace slipstick
