// Volume contact constraints (Allard et al. 2010). A grid divides the region where two things touch, and each
// cell has one constraint on its overlap volume and one friction cone. The paper rasterises the volume and
// solves by Gauss–Seidel. Here the contacts are quadrature points for it, and Newton's method solves the
// cells.

#include <slipstick/errors.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <map>

#include "contact/methods/methods.h"
#include "contact/solvers/newton_solver.h"
#include "geometry/calculus/rotation.h"

namespace slipstick {
namespace {

/// A cell loses this part of its overlap volume in each step. All at once would kick the bodies apart.
constexpr double volume_recovery = 0.2;

/// The grid is shifted by this part of a cell, so that strain does not move a regular mesh's nodes in and
/// out.
constexpr double grid_shift = 0.01;

/// An open contact joins its cell once it would overlap by this part of a skin.
constexpr double joining_skins = 1e-3;

enum class Role : std::uint8_t {
  open,
  shared,   ///< It belongs to a cell.
  guarded,  ///< Its cell would let it overlap more than the step accepts, so it has a constraint of its own
            ///< too.
};

using Sites = std::vector<ContactGeometry::Site>;

/// The contacts of each cell. Each pair has a grid for each side that its normals face, across that side.
std::vector<std::vector<Index>> sort_into_cells(const Sites& sites, const std::vector<Role>& roles,
                                                int resolution) {
  using Side = std::tuple<int, Index, bool>;
  const auto side_of = [](const ContactGeometry::Site& site) {
    Index axis = 0;
    site.frame.col(0).cwiseAbs().maxCoeff(&axis);
    return Side{site.pair, axis, site.frame(axis, 0) > 0};
  };
  std::map<Side, Eigen::AlignedBox3d> regions;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (roles[i] != Role::open) regions[side_of(sites[i])].extend(sites[i].position);
  }
  std::vector<std::vector<Index>> cells;
  std::map<std::pair<Side, std::array<int, 3>>, std::size_t> numbers;
  for (Index i = 0; i < std::ssize(sites); ++i) {
    if (roles[i] == Role::open) continue;
    const Side side = side_of(sites[i]);
    const Eigen::AlignedBox3d& region = regions[side];
    const Vector3 size = (region.sizes() / resolution).cwiseMax(sites[i].skin);
    Eigen::Array3i place =
        ((sites[i].position - region.min()).array() / size.array() - grid_shift).cast<int>();
    place[std::get<1>(side)] = 0;
    const auto [cell, is_new] = numbers.try_emplace({side, {place[0], place[1], place[2]}}, cells.size());
    if (is_new) cells.emplace_back();
    cells[cell->second].push_back(i);
  }
  return cells;
}

/// The cells as contacts, followed by the guarded ones.
struct Cells {
  Cells(const ContactProblem& problem, const ContactGeometry& geometry, const std::vector<Role>& roles,
        int resolution, const Vector& fine_impulses) {
    const Contacts& fine = problem.contacts;
    const Sites& sites = geometry.sites;
    std::vector<std::vector<Index>> members = sort_into_cells(sites, roles, resolution);
    const Index first_guard = std::ssize(members);
    for (Index i = 0; i < fine.size(); ++i) {
      if (roles[i] == Role::guarded) members.push_back({i});
    }
    const Index count = std::ssize(members);
    contacts.gap_rate = contacts.friction = contacts.weight = Vector::Zero(count);
    impulses = Vector::Zero(3 * count);
    std::vector<Eigen::Triplet<double>> entries;
    for (Index c = 0; c < count; ++c) {
      Vector3 gradient = Vector3::Zero();
      double area = 0;
      for (const Index i : members[c]) {
        gradient += sites[i].area * sites[i].frame.col(0);
        area += sites[i].area;
      }
      const Matrix3 frame = frame_from_normal(gradient.normalized());
      for (const Index i : members[c]) {
        const Matrix3 turn = frame.transpose() * sites[i].frame;
        const double share = sites[i].area / area;
        Matrix3 block = share * turn;
        block.row(0) << sites[i].area / gradient.norm(), 0, 0;
        for (Index k = 0; k < 9; ++k) entries.emplace_back(3 * c + k % 3, 3 * i + k / 3, block(k));
        contacts.gap_rate[c] += block(0, 0) * fine.gap_rate[i];
        contacts.friction[c] += share * fine.friction[i];
        contacts.weight[c] += fine.weight[i];
        if (c < first_guard) impulses.segment<3>(3 * c) += turn * fine_impulses.segment<3>(3 * i);
      }
      if (const ContactGeometry::Site& site = sites[members[c].front()]; c >= first_guard)
        contacts.gap_rate[c] += std::max(0.0, site.leeway - site.deferred_gap) / geometry.span;
      if (members[c].size() > 1 && contacts.gap_rate[c] < 0) contacts.gap_rate[c] *= volume_recovery;
    }
    mean.resize(3 * count, 3 * fine.size());
    mean.setFromTriplets(entries.begin(), entries.end());
    contacts.jacobian = mean * fine.jacobian;
    Vector carried = fine.offset;
    carried(Eigen::seqN(0, fine.size(), 3)) -= fine.gap_rate;
    contacts.offset = mean * carried;
    contacts.offset(Eigen::seqN(0, count, 3)) += contacts.gap_rate;
    const Vector compliance = contacts.jacobian.cwiseAbs2() * problem.balance.mass().cwiseInverse();
    contacts.mass = compliance(Eigen::seqN(0, count, 3)).cwiseInverse();
  }

  Contacts contacts;
  SparseRows
      mean;  ///< From the contacts' velocities to the cells'. Its transpose spreads the cells' impulses.
  Vector impulses;  ///< A first guess.
};

class Volume final : public ContactMethod {
 public:
  explicit Volume(const Settings& settings)
      : resolution_(static_cast<int>(std::get<double>(settings.at("resolution")))) {}

  ContactSolution solve(const ContactProblem& problem) override {
    const ContactGeometry geometry = problem.geometry();
    std::vector<Role> roles(geometry.sites.size(), Role::open);
    for (Index i = 0; i < std::ssize(roles); ++i) {
      if (geometry.span * problem.contacts.gap_rate[i] < geometry.sites[i].skin) roles[i] = Role::shared;
    }
    ContactSolution solution{problem.velocity, problem.impulses};
    for (int pass = problem.pass;; ++pass) {
      const Cells cells(problem, geometry, roles, resolution_, solution.impulses);
      ContactSolution next =
          solver_.solve({.balance = problem.balance,
                         .inverse = problem.inverse,
                         .contacts = cells.contacts,
                         .residual_under = std::bind_front(problem.residual_with, std::cref(cells.contacts)),
                         .tolerance = problem.tolerance,
                         .max_iterations = problem.max_iterations,
                         .velocity = solution.velocity,
                         .impulses = cells.impulses,
                         .memory = problem.memory,
                         .pass = pass});
      next.impulses = cells.mean.transpose() * next.impulses;
      next.iterations += solution.iterations;
      next.inner_iterations += solution.inner_iterations;
      next.used_fallback = false;
      solution = std::move(next);
      if (!solution.converged ||
          !promote(geometry, problem.contacts.relative_velocity(solution.velocity), roles))
        return solution;
    }
  }

 private:
  /// Gives stricter roles to the contacts that overlap too much. False if there are none.
  static bool promote(const ContactGeometry& geometry, const Vector& relative, std::vector<Role>& roles) {
    const std::vector<Role> before = roles;
    for (Index i = 0; i < std::ssize(roles); ++i) {
      const ContactGeometry::Site& site = geometry.sites[i];
      const double depth = -geometry.span * relative[3 * i];
      if (before[i] == Role::open && depth > joining_skins * site.skin) roles[i] = Role::shared;
      if (before[i] == Role::shared &&
          depth > std::max(site.leeway - site.deferred_gap, joining_skins * site.skin))
        roles[i] = Role::guarded;
    }
    return roles != before;
  }

  int resolution_;
  NewtonSolver solver_{default_dense_limit};
};

std::vector<std::string> refuse_one_static_cell(const SceneFacts& scene, const Settings& settings) {
  if (!scene.is_static || std::get<double>(settings.at("resolution")) > 1) return {};
  throw InputError("contact.volume.resolution", "one cell bears no moment, so a static body would turn over",
                   "Use 2 or more.");
}

}  // namespace

ContactMethodEntry volume_entry() {
  return {
      .name = "volume",
      .description =
          "one constraint on the overlap volume in each cell of a grid; surfaces overlap in a cell",
      .create = [](const Settings& settings) { return std::make_unique<Volume>(settings); },
      .settings = {{.name = "resolution",
                    .default_value = 4.0,
                    .help = "The cells along each side of the region where two things touch.",
                    .least = 1,
                    .most = 1e6,
                    .whole = true}},
      .solves_exact_cone = false,
      .advise = refuse_one_static_cell,
      .pushes_across_gaps = true,
      .refusal_of_rigid_bodies = "measures overlap on the elements of a surface, and a rigid body has none"};
}

}  // namespace slipstick
