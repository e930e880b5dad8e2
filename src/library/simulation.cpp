#include <fmt/core.h>
#include <slipstick/simulation.h>

#include "src/library/scene_source.h"
#include "src/scene/value.h"
#include "src/studies/run.h"

namespace slipstick {

struct Simulation::Parts {
  explicit Parts(SceneSpec scene) : stepper(std::move(scene)) {}

  std::vector<std::string> body_names() const {
    std::vector<std::string> names;
    for (const Body& body : stepper.mesh().bodies) names.push_back(body.name);
    return names;
  }

  const Body& body(const std::string& name) const {
    const auto found = std::ranges::find(stepper.mesh().bodies, name, &Body::name);
    if (found != stepper.mesh().bodies.end()) return *found;
    throw InputError(stepper.model().source, fmt::format("'{}' is no solid or cloth", name),
                     suggest(name, body_names()));
  }

  Stepper stepper;
  Notes notes = check_run(stepper);
  Columns columns = history_columns(stepper.model(), stepper.state());
  StepReport report = empty_report(stepper.model());
  Row row = history_row(stepper.model(), stepper.state(), report);
  Tally tally;
};

Simulation::Simulation(const Scene& scene) : parts_(std::make_unique<Parts>(scene.source_->parse())) {}
Simulation::~Simulation() = default;
Simulation::Simulation(Simulation&& other) noexcept = default;
Simulation& Simulation::operator=(Simulation&& other) noexcept = default;

StepResult Simulation::step() {
  Stepper& stepper = parts_->stepper;
  const StepReport& report = parts_->report = stepper.step();
  parts_->tally.add(stepper.model(), stepper.state(), report);
  parts_->row = history_row(stepper.model(), stepper.state(), report);
  return {report.converged, report.residual, report.iterations};
}

double Simulation::time() const { return parts_->stepper.state().time; }
bool Simulation::is_finished() const { return parts_->stepper.is_finished(); }
std::vector<std::string> Simulation::bodies() const { return parts_->body_names(); }

Points Simulation::positions(const std::string& body) const {
  const Body& found = parts_->body(body);
  return found.part(parts_->stepper.mesh().rest) + found.part(parts_->stepper.state().displacement);
}

Points Simulation::velocities(const std::string& body) const {
  return parts_->body(body).part(parts_->stepper.state().velocity);
}

Eigen::MatrixXi Simulation::elements(const std::string& body) const {
  const Body& found = parts_->body(body);
  const int* nodes = found.is_cloth() ? found.surface.front().data() : found.tets.front().data();
  return Eigen::MatrixXi::Map(nodes, found.is_cloth() ? 3 : 4, static_cast<Index>(found.element_count()))
             .array() -
         found.first_node;
}

std::vector<ContactPoint> Simulation::contacts() const {
  const Model& model = parts_->stepper.model();
  const State& state = parts_->stepper.state();
  std::vector<ContactPoint> points;
  for (const ActiveContact& contact : parts_->report.contacts) {
    const ContactSite& site = contact.site;
    points.push_back(
        {model.body(site.body).name,
         site.obstacle() != nobody ? model.obstacles[site.obstacle()].name : model.body(site.other_body).name,
         site.mean(state.mesh->rest) + site.mean(state.displacement), contact.normal, contact.force,
         contact.slip_speed, contact.sliding});
  }
  return points;
}

std::vector<std::string> Simulation::columns() const { return parts_->columns; }

double Simulation::value(const std::string& column) const {
  return parts_->row[find_column(parts_->columns, column, parts_->stepper.model().source)];
}

std::vector<std::string> Simulation::warnings() const {
  Notes notes = parts_->notes;
  std::ranges::move(doubts(parts_->stepper.model(), parts_->stepper.state(), parts_->tally),
                    std::back_inserter(notes));
  return notes;
}

}  // namespace slipstick
