#include "src/results/rigid_grid.h"

namespace slipstick {
namespace {

Matrix& values_of(std::vector<Field>& fields, const char* name) {
  return std::ranges::find(fields, name, &Field::name)->values;
}

void pad_fields(std::vector<Field>& fields, Index count) {
  for (Field& field : fields) field.values.conservativeResizeLike(Matrix::Zero(field.values.rows(), count));
}

/// Contacts with a shape show at the points nearest to them. `firsts` gives each rigid body's first point.
void add_shape_contacts(const Discretisation& mesh, std::span<const ActiveContact> contacts,
                        const std::map<int, Index>& firsts, Grid& grid) {
  Matrix& forces = values_of(grid.point_fields, "contact_force");
  Matrix& regimes = values_of(grid.point_fields, "contact_state");
  for (const ActiveContact& contact : contacts) {
    for (const int body : {contact.site.body, contact.site.other_body}) {
      const auto first = firsts.find(body);
      if (first == firsts.end() ||
          (first->second < mesh.node_count() && !contact.site.is_of_kind(Lever::Kind::between_shapes)))
        continue;
      Index point = 0;
      (grid.points.middleCols(first->second, mesh.bodies[body].outline().cols()).colwise() -
       contact.site.lever->end)
          .colwise()
          .squaredNorm()
          .minCoeff(&point);
      point += first->second;
      forces.col(point) += (body == contact.site.body ? 1 : -1) * contact.force;
      regimes(point) = std::max(regimes(point), contact.sliding ? 2.0 : 1.0);
    }
  }
}

}  // namespace

Points picture_at(const RigidBody& body, const Points& displacement) {
  const RigidPose pose = body.pose(displacement);
  return pose.rotation.lazyProduct(body.picture.vertices.colwise() - body.centre).colwise() +
         (body.centre + pose.shift);
}

void add_rigid_bodies(const State& state, std::span<const ActiveContact> contacts, Grid& grid) {
  const Discretisation& mesh = *state.mesh;
  std::map<int, Index> firsts;
  Index points = grid.points.cols();
  Index cells = grid.cell_count();
  for (const RigidBody* body : mesh.rigids) {
    firsts[body->number] = body->geometry.shape ? std::exchange(points, points + body->outline().cols())
                                                : body->first_node + frame_size;
    cells += std::ssize(body->picture.triangles);
  }
  grid.points.conservativeResize(3, points);
  pad_fields(grid.point_fields, points);
  pad_fields(grid.cell_fields, cells);
  for (const RigidBody* body : mesh.rigids) {
    const Index first = firsts[body->number];
    const Points places = picture_at(*body, state.displacement);
    const RigidPose pose = body->pose(state.displacement);
    const Twist twist = pose.twist_of(body->frame.part(state.velocity));
    const auto own = Eigen::seqN(first, places.cols());
    grid.points(Eigen::indexing::all, own) = places;
    values_of(grid.point_fields, "displacement")(Eigen::indexing::all, own) = places - body->picture.vertices;
    values_of(grid.point_fields, "velocity")(Eigen::indexing::all, own) =
        cross_matrix(twist.angular).lazyProduct(places.colwise() - (body->centre + pose.shift)).colwise() +
        twist.linear;
    const Index count = std::ssize(body->picture.triangles);
    values_of(grid.cell_fields, "body").middleCols(grid.cell_count(), count).setConstant(body->number);
    values_of(grid.cell_fields, "volume_ratio").middleCols(grid.cell_count(), count).setOnes();
    std::ranges::copy(renumbered(body->picture.triangles, static_cast<int>(first)),
                      std::back_inserter(grid.triangles));
  }
  add_shape_contacts(mesh, contacts, firsts, grid);
}

Index node_of_point(const Discretisation& mesh, Index point) {
  Index end = mesh.node_count();
  for (const RigidBody* body : mesh.rigids) {
    if (point < end || !body->geometry.shape) continue;
    end += body->outline().cols();
    if (point < end) return body->first_node;
  }
  return point;
}

}  // namespace slipstick
