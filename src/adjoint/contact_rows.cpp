#include "src/adjoint/contact_rows.h"

#include "src/adjoint/friction_slopes.h"

namespace slipstick {
namespace {

/// Redundant contacts would make the system singular. So each row gives by this part of what its nodes do.
constexpr double least_give = 1e-9;

/// Nearly redundant contacts between bodies can wedge, and then amplify without bound. This part prevents
/// that.
constexpr double stabilising_give = 0.03;

double compliance_of(const ContactSite& site, const Discretisation& mesh, double span) {
  double compliance = 0;
  site.for_each_node([&](int node, double weight) {
    const double damping = mesh.body_at(node).stiffness_damping;
    compliance += weight * weight / (mesh.mass[node] + span * (span + damping) * mesh.stiffness[node]);
  });
  return compliance;
}

}  // namespace

ContactRows::ContactRows(const Model& model, const Discretisation& mesh,
                         const ContactCoordinates& coordinates, const TapedPass& pass, double span,
                         bool is_stabilised) {
  std::vector<Contact> contacts;
  for (const TapedContact& taped : pass.contacts) {
    const Candidate& candidate = taped.candidate;
    frames.push_back(taped.frame());
    contacts.push_back({&candidate.site, frames.back()});
    regimes.emplace_back(candidate.site.key, taped.slides);
  }
  Contacts assembled = assemble(contacts, coordinates, mesh.mass, pass.velocity, span);
  jacobian.swap(assembled.jacobian);

  std::vector<Eigen::Triplet<double>> holds;
  std::vector<Eigen::Triplet<double>> leans;
  std::vector<Vector2> scales;
  const double total_mass = mesh.mass.sum();
  for (int i = 0; i < std::ssize(contacts); ++i) {
    const TapedContact& taped = pass.contacts[i];
    const double compliance = compliance_of(taped.candidate.site, mesh, span);
    const double share =
        is_stabilised && taped.candidate.site.other_body != nobody ? stabilising_give : least_give;
    // The error of a solve tilts a sheet's contacts against each other by about the tolerance, and many of
    // them are redundant. So they give that much, but no more beside the mass that they may bear.
    const double sheet_give = taped.candidate.thickness > 0
                                  ? model.contact.solver.tolerance * std::min(compliance, 1 / total_mass)
                                  : 0;
    const auto add_row = [&](int axis, double own_give) {
      holds.emplace_back(scales.size(), 3 * i + axis, 1);
      scales.emplace_back(own_give + std::max(share * compliance, sheet_give), assembled.mass[i]);
    };
    const FrictionSlopes friction(model.contact, mesh, taped);
    for (int axis = 1; axis < 3 && taped.slides; ++axis) {
      if (axis == 1 || taped.friction.of(model.contact).anisotropy)
        leans.emplace_back(scales.size(), 3 * i + axis, -friction.lean.dot(frames[i].col(axis)));
    }
    add_row(0, 0);
    if (!taped.slides) {
      add_row(1, 0);
      add_row(2, 0);
      continue;
    }
    if (friction.rising != 0) add_row(1, 1 / (friction.rising * taped.normal_impulse()));
    if (friction.turning > 0) add_row(2, taped.speed / (friction.turning * taped.normal_impulse()));
  }
  holding.resize(std::ssize(scales), jacobian.rows());
  pushing.resize(holding.rows(), holding.cols());
  holding.setFromTriplets(holds.begin(), holds.end());
  leans.insert(leans.end(), holds.begin(), holds.end());
  pushing.setFromTriplets(leans.begin(), leans.end());
  held = holding * jacobian;
  pushed = pushing * jacobian;
  give.resize(holding.rows());
  mass.resize(holding.rows());
  for (Index row = 0; row < give.size(); ++row) {
    give[row] = scales[row][0];
    mass[row] = 1 / (1 / scales[row][1] + std::abs(give[row]));
  }
}

}  // namespace slipstick
