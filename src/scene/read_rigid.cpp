#include "src/scene/read_rigid.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>

#include "geometry/mesh/inspect.h"
#include "geometry/mesh/topology.h"
#include "src/scene/read_bodies.h"

namespace slipstick {
namespace {

constexpr std::array axis_names{"x", "y", "z", "rx", "ry", "rz"};

/// A body that is thinner than this part of its length leaves its rotation too few digits.
constexpr double least_thickness_share = 1e-5;

std::shared_ptr<const TriangleMesh> read_rigid_mesh(const Value& rigid, ReadingLog& log) {
  const Value& file = rigid["mesh"];
  TriangleMesh mesh = read_surface(file.text, log);
  mesh.vertices = scales_of(rigid).asDiagonal() * mesh.vertices;
  if (!wind_outwards(mesh.vertices, mesh.triangles)) {
    file.reject("is not a closed surface, and so has no volume",
                "`slipstick mesh FILE` shows where it is open, and `--repair` closes small holes.");
  }
  if (std::ranges::count(crossing_faces(mesh), true) > 0) {
    file.reject("crosses itself, and so has no definite volume",
                "`slipstick mesh FILE` shows where. Join its parts into one surface.");
  }
  return std::make_shared<const TriangleMesh>(std::move(mesh));
}

/// Along each axis either the motion or the force rules. The other would be ignored.
void require_one_rule(const Value& rigid, const RigidSpec& spec, const SignalReader& signals) {
  const std::array<bool, 6> moves = signals.moved_axes(spec.motion, spec.centre());
  for (std::size_t k = 0; k < 6; ++k) {
    const Value& load = rigid[k < 3 ? "force" : "torque"];
    const Value& start = rigid[k < 3 ? "velocity" : "angular_velocity"];
    if (spec.is_free[k] && moves[k]) {
      rigid["motion"].reject(
          fmt::format("moves the body in {}, which is free", axis_names[k]),
          "List only the other axes in `free`. With `free = []` it follows the whole motion.");
    }
    for (const Value* idle : {&load, &start}) {
      if (spec.is_free[k] || signals.is_zero(idle->items[k % 3])) continue;
      idle->reject(fmt::format("has a part in {}, which is not free", axis_names[k]),
                   fmt::format("Add \"{}\" to `free`, or give the body a `motion`.", axis_names[k]));
    }
  }
}

}  // namespace

RigidSpec read_rigid(const Value& rigid, const SignalReader& signals, ReadingLog& log) {
  RigidSpec spec{read_body(rigid)};
  if (rigid.find("mesh") != nullptr) {
    spec.mesh = read_rigid_mesh(rigid, log);
    spec.moments = moments_of(*spec.mesh);
  } else {
    spec.moments = moments_of(spec.shape.emplace(read_shape(rigid)));
  }
  const Vector3 spreads = Eigen::SelfAdjointEigenSolver<Matrix3>(spec.moments.spread).eigenvalues();
  if (!(spreads[0] > least_thickness_share * least_thickness_share * spreads[2]))
    rigid.reject("is too thin for its length", "Make it at least 1e-5 times as thick as it is long.");

  const Value* mass = rigid.find("mass");
  const Value* density = rigid.find("density");
  if ((mass == nullptr) == (density == nullptr))
    rigid.reject(mass != nullptr ? "has both `mass` and `density`" : "lacks 'density'",
                 "Give `density` or `mass`.");
  spec.mass = mass != nullptr ? mass->number : density->number * spec.moments.volume;

  for (const Value& axis : rigid["free"].items)
    spec.is_free.at(std::ranges::find(axis_names, axis.text) - axis_names.begin()) = true;
  spec.motion = signals.motion(rigid, spec.centre());
  if (!signals.is_zero(rigid["force"])) spec.force = signals.vector(rigid["force"]);
  if (!signals.is_zero(rigid["torque"])) spec.torque = signals.vector(rigid["torque"]);
  require_one_rule(rigid, spec, signals);
  return spec;
}

}  // namespace slipstick
