#pragma once

#include "contact/detection/collision_mesh.h"
#include "src/model/body.h"

namespace slipstick {

/// Its first nodes are its `frame`, and carry its mass. A mesh's vertices follow them. It has no elements.
class RigidBody final : public Body {
 public:
  RigidBody(const Model& model, const BodyIndices& indices);

  CellTable cells() const override { return {nullptr, std::tuple_size_v<Triangle>, 0}; }
  double worst_quality() const override { return 1; }
  NodeMean locate(const Vector3& point, const std::string& place) const override;
  std::shared_ptr<const Body> rebuilt(const Model& model, const BodyIndices& indices) const override;
  const Points& outline() const override { return picture.vertices; }

  const RigidSpec& spec_in(const Model& model) const { return model.rigids[number - model.solids.size()]; }
  RigidPose pose(const Points& displacement) const { return frame.pose(frame.part(displacement)); }

  /// The displacement of the point that was placed there.
  Vector3 displacement_of(const RigidPose& pose, const Vector3& placed) const {
    return Offset{pose.rotation, pose.shift}.of(placed - frame.centre);
  }

  RigidSurface geometry;
  const RigidFrame& frame = geometry.frame;
  TriangleMesh picture;  ///< Its mesh, or triangles that show its shape, as placed.

 private:
  RigidBody(const RigidSpec& spec, const BodyIndices& indices, const RigidFrame& own_frame,
            TriangleMesh shown);
};

}  // namespace slipstick
