#include "src/step/step_report.h"

#include <algorithm>

namespace slipstick {
namespace {

std::vector<Wrench> mean_of(const std::vector<Wrench>& first, const std::vector<Wrench>& second,
                            double share) {
  std::vector<Wrench> mean;
  mean.reserve(first.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    mean.push_back({(1 - share) * first[i].force + share * second[i].force,
                    (1 - share) * first[i].torque + share * second[i].torque});
  }
  return mean;
}

}  // namespace

StepReport empty_report(const Model& model) {
  return {.obstacles = std::vector<Wrench>(model.obstacles.size()),
          .pins = std::vector<Wrench>(model.pins.size()),
          .rigids = std::vector<Wrench>(model.rigids.size())};
}

StepReport join_parts(const StepReport& first, const StepReport& second, double share) {
  StepReport whole{
      .obstacles = mean_of(first.obstacles, second.obstacles, share),
      .pins = mean_of(first.pins, second.pins, share),
      .rigids = mean_of(first.rigids, second.rigids, share),
      .penetration = first.penetration,
      .residual = std::max(first.residual, second.residual),
      .limit_error = std::max(first.limit_error, second.limit_error),
      .iterations = first.iterations + second.iterations,
      .inner_iterations = first.inner_iterations + second.inner_iterations,
      .held_nodes = std::max(first.held_nodes, second.held_nodes),
      .overrun_body = share == 1 ? second.overrun_body : std::max(first.overrun_body, second.overrun_body),
      .solver = second.solver,
      .converged = first.converged && second.converged,
      .halved = first.halved || second.halved,
      .used_fallback = first.used_fallback || second.used_fallback,
      .first_order = first.first_order || second.first_order,
      .snap = std::ranges::max(first.snap, second.snap, {}, &Snap::distance),
      .compression = greater_compression(first.compression, second.compression),
      .squeeze = first.squeeze};
  whole.squeeze.add(second.squeeze);
  whole.penetration.add(second.penetration);
  // A contact in both parts keeps its later state.
  whole.contacts = second.contacts;
  if (share == 1) return whole;
  for (ActiveContact& contact : whole.contacts) contact.force *= share;
  std::vector<ActiveContact> ended;
  for (ActiveContact contact : first.contacts) {
    contact.force *= 1 - share;
    ActiveContact* later = find_contact(whole.contacts, contact.site.key, contact.normal);
    if (later != nullptr && later->normal.dot(contact.normal) > 0.5) {
      later->force += contact.force;
    } else {
      ended.push_back(contact);
    }
  }
  whole.contacts.insert(whole.contacts.end(), ended.begin(), ended.end());
  std::ranges::stable_sort(whole.contacts, {}, [](const ActiveContact& contact) { return contact.site.key; });
  return whole;
}

Vector greater_compression(const Vector& one, const Vector& other) {
  if (one.size() == 0) return other;
  return other.size() == 0 ? one : one.cwiseMax(other);
}

}  // namespace slipstick
