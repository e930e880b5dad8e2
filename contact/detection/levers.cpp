#include "contact/detection/levers.h"

#include <Eigen/Geometry>

#include "contact/detection/thresholds.h"
#include "geometry/calculus/rotation.h"
#include "geometry/shapes/manifold.h"

namespace slipstick {
namespace {

/// Between a rigid body and what it carries, a contact needs a free node with this weight to act at all.
constexpr double least_free_weight = 0.02;

LeverArms operator*(double weight, const LeverArms& arms) {
  return {weight * arms.middle, weight * arms.end};
}

bool joins_carried(const ContactSite& site, const Lever& lever, const RigidRules& rules) {
  int carrier = nobody;
  return site.obstacle() == nobody && std::ranges::all_of(lever.weights, [&](const auto& term) {
           const int own = rules.carriers[term.first];
           if (own == nobody) return std::abs(term.second) < least_free_weight;
           if (carrier == nobody) carrier = own;
           return own == carrier;
         });
}

}  // namespace

void add_shares(std::span<const RigidShare> shares, const RigidRules& rules, Lever& lever) {
  lever.search = rules.search;
  for (const auto& [rigid, weight, acting, moving] : shares) {
    const Vector3& arm = rules.acts_at_end ? acting.end : acting.middle;
    const Eigen::Vector4d weights = rigid->pose.weights_at(arm, weight);
    for (int k = 0; k < frame_size; ++k)
      lever.weights.emplace_back(rigid->body.frame.first_node + k, weights[k]);
    lever.middle_move += rigid->move.angular.cross(moving.middle - arm);
    lever.end_move += rigid->move.angular.cross(moving.end - arm);
    lever.swept += rigid->path.swing.norm() * arm.norm();
    if (rules.is_static) lever.static_turn = std::max(lever.static_turn, rigid->path.swing.norm());
  }
}

void add_obstacle_turn(const SweptMotion& swept, int obstacle, const RigidRules& rules, Lever& lever) {
  if (obstacle == nobody || !rules.is_static) return;
  const Vector3 turn = swept.obstacles[obstacle].motion.turn_between(swept.start_time, swept.end_time);
  lever.static_turn = std::max(lever.static_turn, turn.norm());
}

std::optional<Lever> lever_of(const Candidate& candidate, const RigidSweep* shape, const RigidRules& rules,
                              const Vector3& origin, const std::function<const RigidSweep&(int)>& rigid,
                              const std::function<std::array<Vector3, 2>(int)>& path_of) {
  bool is_carried = false;
  candidate.site.for_each_vertex(
      [&](int node, double /*weight*/) { is_carried = is_carried || rules.carriers[node] != nobody; });
  if (!is_carried && shape == nullptr) return std::nullopt;

  Lever lever{.kind = shape != nullptr ? Lever::Kind::on_shape : Lever::Kind::carried};
  std::vector<RigidShare> shares;
  candidate.site.for_each_share([&](int node, double share, double side) {
    const auto [from, to] = path_of(node);
    if (side > 0) {
      lever.middle += share * (from + to) / 2;
      lever.end += share * to;
    }
    if (rules.carriers[node] == nobody) {
      lever.weights.emplace_back(node, side * share);
      return;
    }
    const RigidSweep& carrier = rigid(rules.carriers[node]);
    auto known = std::ranges::find(shares, &carrier, &RigidShare::rigid);
    if (known == shares.end()) known = shares.insert(known, {&carrier, 0});
    const Vector3 arm = side * share * (to - carrier.path.centre_at(1));
    known->weight += side * share;
    known->acting = {known->acting.middle + mean_rotation(-carrier.move.angular) * arm,
                     known->acting.end + arm};
    known->moving = known->acting;
  });
  if (shape != nullptr) {
    const Vector3 foot = shape->foot_of(lever.end, candidate.normal);
    const LeverArms moving = shape->arms_to(lever.middle + (foot - lever.end), foot);
    const bool is_round = shape->is_round_at(candidate.normal);
    shares.push_back(
        {shape, -1, -1 * (is_round ? shape->arms_at(foot, candidate.normal, 1) : moving), -1 * moving});
  }
  add_shares(shares, rules, lever);
  lever.middle += origin;
  lever.end += origin;
  return lever;
}

int name_rigid_partner(const SweptMotion& swept, ContactSite& site) {
  const int number = site.obstacle() - static_cast<int>(swept.obstacles.size());
  if (number < 0 || number >= std::ssize(swept.surfaces.rigids)) return nobody;
  const RigidSurface& rigid = swept.surfaces.rigids[number];
  site.other_body = rigid.body;
  site.key.front() = nobody;
  // The last place is free, or holds a feature of the shape, counted downwards from `nobody`.
  site.key.back() = nobody - 1 - (number * (ManifoldPoint::feature_count + 1) + nobody - site.key.back());
  return number;
}

void add_levers(const SweptMotion& swept, std::span<const RigidSweep> rigids, const RigidRules& rules,
                std::vector<Candidate>& candidates) {
  if (candidates.empty()) return;
  const Points move = swept.end - swept.start;
  const auto rigid = [&](int number) -> const RigidSweep& { return rigids[number]; };
  const auto path_of = [&](int node) -> std::array<Vector3, 2> {
    const Vector3 rest = swept.surfaces.rest.col(node);
    return {rest + swept.start.col(node), rest + swept.end.col(node)};
  };
  std::erase_if(candidates, [&](Candidate& candidate) {
    const int partner = name_rigid_partner(swept, candidate.site);
    std::optional<Lever> lever = lever_of(candidate, partner != nobody ? &rigids[partner] : nullptr, rules,
                                          swept.surfaces.origin, rigid, path_of);
    if (!lever) return false;
    if (joins_carried(candidate.site, *lever, rules)) return true;
    add_obstacle_turn(swept, candidate.site.obstacle(), rules, *lever);
    const double gap = candidate.gap(move);
    const double slack = rules.is_static ? 0 : move_slack * lever->swept;
    candidate.site.lever = std::make_shared<const Lever>(std::move(*lever));
    candidate.still_gap += gap - candidate.gap(move);
    candidate.slack += slack;
    candidate.last_slack += relaxed_slacks * slack;
    return false;
  });
}

}  // namespace slipstick
