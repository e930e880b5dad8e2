#include "src/step/compression.h"

#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// Of the springs' impulses, this part counts as a load on their body. It keeps a scale for a body that has
/// no other load, and is the least at which the residual does not take the squeeze for a contradiction.
constexpr double counted_share = 2 / greatest_cancellation;

using Shear = Eigen::Matrix<double, 3, 2>;

/// The shear modulus over Young's. The thickness is taken to have no Poisson effect.
constexpr double shear_share = 0.5;

/// N/m, against the loss of half thickness.
double stiffness_at(const Discretisation& mesh, int node) {
  const Body& body = mesh.bodies[mesh.surfaces.part_of(node).body];
  return body.thickness_stiffness[node - body.first_node];
}

}  // namespace

Compression::Compression(const Model& model, const State& state, const SolverSpec& solver,
                         const StepTimes& times)
    : state_(state),
      mesh_(*state.mesh),
      times_(times),
      is_possible_(!model.cloths.empty() && !model.contact.releases_pinched &&
                   solver.method.compresses_cloth &&
                   (model.is_driven() || state.offsets.thickness_shares.minCoeff() < 1)) {}

void Compression::enlist(std::span<const Candidate> candidates, const Points& move) {
  std::vector<SqueezedNode> all;
  std::ranges::set_union(nodes_, find_squeezed(mesh_.surfaces, candidates, move), std::back_inserter(all), {},
                         &SqueezedNode::node, &SqueezedNode::node);
  nodes_ = std::move(all);
}

std::optional<Index> Compression::place_of(int node) const {
  const auto found = std::ranges::lower_bound(nodes_, node, {}, &SqueezedNode::node);
  if (found == nodes_.end() || found->node != node) return std::nullopt;
  return found - nodes_.begin();
}

template <class Visit>
void Compression::for_each_squeezed(const ContactSite& site, const Vector3& normal,
                                    const Visit& visit) const {
  const auto visit_at = [&](Index place, double share) {
    // The two faces shear in opposite directions.
    const Vector3& axis = nodes_[place].axis;
    visit(place, share,
          Shear((normal.dot(axis) > 0 ? share : -share) * frame_from_normal(axis).rightCols<2>()));
  };
  const auto squeezed_around = [&](int node) {
    return std::ranges::count_if(mesh_.surfaces.neighbours[node],
                                 [&](int other) { return place_of(other).has_value(); });
  };
  // Under a jaw's corner, a face may have a vertex with no squeezed neighbour. The others take its share.
  std::array<double, 2> unbacked{};
  bool is_backed = false;
  site.for_each_share([&](int node, double share, double side) {
    if (place_of(node) || squeezed_around(node) > 0) {
      is_backed = true;
    } else {
      unbacked[side > 0 ? 0 : 1] += share;
    }
  });
  if (!is_backed) return;
  site.for_each_share([&](int node, double share, double side) {
    share /= std::max(least_share, 1 - unbacked[side > 0 ? 0 : 1]);
    if (const std::optional<Index> place = place_of(node)) {
      visit_at(*place, share);
      return;
    }
    // An edge that runs out of a jaw is as thin at the rim as within. So a node beside the squeezed ones
    // follows them, and adds no stiffness.
    const auto count = static_cast<double>(squeezed_around(node));
    for (const int other : mesh_.surfaces.neighbours[node]) {
      if (const std::optional<Index> place = place_of(other)) visit_at(*place, share / count);
    }
  });
}

bool Compression::is_behind(const ContactSite& site) const {
  bool is_found = false;
  if (!nodes_.empty())
    for_each_squeezed(site, Vector3::Zero(), [&](const auto&... /*spring*/) { is_found = true; });
  return is_found;
}

Vector Compression::preload() const {
  Vector impulses = Vector::Zero(3 * std::ssize(nodes_));
  for (const ActiveContact& contact : state_.contacts) {
    const Vector3 friction = contact.force - contact.normal.dot(contact.force) * contact.normal;
    for_each_squeezed(contact.site, contact.normal, [&](Index place, double /*share*/, const Shear& shear) {
      impulses.segment<2>(3 * place + 1) += times_.impulse_span * shear.transpose() * friction;
    });
  }
  return impulses;
}

void Compression::couple(std::span<const Candidate* const> candidates, Contacts& contacts) {
  if (nodes_.empty()) return;
  Vector& masses = compliance_.masses;
  masses.resize(3 * std::ssize(nodes_));
  for (Index k = 0; k < std::ssize(nodes_); ++k) {
    masses.segment<3>(3 * k) = times_.span * times_.impulse_span * stiffness_at(mesh_, nodes_[k].node) *
                               Vector3(1, shear_share, shear_share);
  }
  std::vector<Eigen::Triplet<double>> entries;
  for (Index i = 0; i < contacts.size(); ++i) {
    const Candidate& candidate = *candidates[i];
    double borne = INFINITY;
    for_each_squeezed(candidate.site, candidate.normal, [&](Index place, double share, const Shear& shear) {
      Matrix3 block = Matrix3::Zero();
      block(0, 0) = share;
      block.bottomRightCorner<2, 2>() =
          frame_from_normal(candidate.normal).rightCols<2>().transpose() * shear;
      for (Index k = 0; k < block.size(); ++k)
        entries.emplace_back(3 * i + k % 3, 3 * place + k / 3, block(k));
      borne = std::min(borne, masses[3 * place]);
    });
    if (borne < INFINITY) contacts.weight[i] = std::max(contacts.weight[i], borne);
  }
  compliance_.coupling.resize(3 * contacts.size(), masses.size());
  compliance_.coupling.setFromTriplets(entries.begin(), entries.end());
  // A gap is measured from the whole thickness, but a slip from the shear that the step starts with.
  contacts.offset -= compliance_.coupling * preload().cwiseQuotient(masses);
}

Residual Compression::judge(BalanceSample sample, const Contacts& contacts,
                            std::span<const int> body_of_unknown, const Vector& velocity,
                            const Vector& impulses, const Projection& law) const {
  const Vector borne = compliance_.coupling.transpose() * impulses;
  Vector squares = Vector::Zero(sample.load.size());
  for (Index k = 0; k < borne.size(); ++k)
    squares[mesh_.surfaces.part_of(nodes_[k / 3].node).body] += borne[k] * borne[k];
  sample.load = sample.load.cwiseMax(counted_share * squares.cwiseSqrt());
  Residual judged =
      residual(sample, compliance_.yielded(contacts, impulses), body_of_unknown, velocity, impulses, law);
  if (!std::isfinite(judged.worst)) return judged;

  const Vector push = contacts.jacobian.transpose() * impulses;
  Vector net = Vector::Zero(squares.size());
  for (Index i = 0; i < push.size(); ++i) net[body_of_unknown[i]] += push[i] * push[i];
  const Vector scale = (squares.array() > 0).select(sample.load.cwiseMax(net.cwiseSqrt()), judged.scale);
  judged.worst =
      std::max(judged.worst, relative_momentum(sample, scale, body_of_unknown, sample.imbalance - push));
  return judged;
}

std::vector<CompressedNode> Compression::strains(const Vector& impulses) const {
  std::vector<CompressedNode> compressed;
  if (compliance_.empty()) return compressed;
  const Vector depths = times_.span * compliance_.rates(impulses);
  for (Index k = 0; k < std::ssize(nodes_); ++k) {
    const int node = nodes_[k].node;
    if (depths[3 * k] > 0) compressed.push_back({node, depths[3 * k] / mesh_.surfaces.part_of(node).radius});
  }
  return compressed;
}

Squeeze Compression::assess(std::span<const CompressedNode> compressed,
                            const FreeCoordinates& coordinates) const {
  Squeeze squeeze;
  for (const SqueezedNode& squeezed : nodes_) {
    if (!coordinates.has_loose_axis(squeezed.node)) squeeze.pinned_body = mesh_.body_of_node[squeezed.node];
  }
  if (compressed.empty()) return squeeze;
  const auto is_inner = [&](const CompressedNode& one) {
    return std::ranges::all_of(mesh_.surfaces.neighbours[one.node],
                               [&](int other) { return place_of(other).has_value(); });
  };
  squeeze.strain = std::ranges::max(compressed, {}, &CompressedNode::strain).strain;
  squeeze.inner_share = static_cast<double>(std::ranges::count_if(compressed, is_inner)) /
                        static_cast<double>(compressed.size());
  return squeeze;
}

Vector greatest_strains(const Discretisation& mesh, std::span<const CompressedNode> compressed) {
  Vector strains = Vector::Zero(compressed.empty() ? 0 : std::ssize(mesh.bodies));
  for (const auto& [node, strain] : compressed) {
    double& greatest = strains[mesh.surfaces.part_of(node).body];
    greatest = std::max(greatest, strain);
  }
  return strains;
}

double compression_energy(const Discretisation& mesh, std::span<const CompressedNode> compressed) {
  double energy = 0;
  for (const auto& [node, strain] : compressed)
    energy += stiffness_at(mesh, node) * std::pow(strain * mesh.surfaces.part_of(node).radius, 2) / 2;
  return energy;
}

}  // namespace slipstick
