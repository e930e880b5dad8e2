#pragma once

#include "src/model/body.h"

namespace slipstick {

class Solid;

/// A body of linear or quadratic tetrahedra, with a material for each region. The elements are ordered by
/// region.
class SolidBody final : public Body {
 public:
  /// `mesh` is placed, and counts its vertices from 0. At order 2 it has been through `raise_order`.
  /// `element_regions` follows its tetrahedra.
  SolidBody(const Model& model, const BodyIndices& indices, const TetMesh& mesh,
            std::span<const int> element_regions);

  CellTable cells() const override;
  double worst_quality() const override;
  NodeMean locate(const Vector3& point, const std::string& place) const override;
  std::shared_ptr<const Body> rebuilt(const Model& model, const BodyIndices& indices) const override;
  std::vector<ElementStress> stresses(const Points& displacement,
                                      const InternalVariables* internal) const override;
  std::optional<InternalVariables> initial_internal() const override;
  bool has_memory() const override { return memory_size_ > 0; }
  void begin_step(const Points& displacement, double elapsed, InternalVariables& internal) const override;
  void end_step(const Points& displacement, InternalVariables& internal) const override;
  std::optional<Matrix3> find_instability(const Points& displacement) const override;

 private:
  void add_region(const SolidSpec::Material& material, const TetMesh& region, const EdgeNodes& edges);
  void set_sizes(const TetMesh& mesh, const EdgeNodes& edges);
  TetVertices placed_corners(Tet tet) const;

  std::vector<Tet> tets_;
  std::vector<QuadraticTet> quadratic_tets_;
  std::vector<std::shared_ptr<const Solid>> solids_;  ///< One for each region that has elements.
  Index memory_size_ = 0;
};

}  // namespace slipstick
