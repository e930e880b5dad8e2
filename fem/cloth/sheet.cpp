#include "fem/cloth/sheet.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <algorithm>
#include <numbers>

namespace slipstick {
namespace {

/// Bending uses the mid-edge shape operator (Grinspun, Gingold, Reisman and Zorin 2006), which is Morley's
/// (1971) plate element: a triangle's curvature follows from the angles between it and a normal at each edge.
/// The usual normal halves the hinge. That is right only where the two triangles form a parallelogram;
/// elsewhere the sheet is too stiff by 15 to 55%, at any resolution. Here the normal comes from the five
/// hinges around it, such that it is exact for every constant curvature. The element then passes the patch
/// test on any mesh, with no unknowns at the edges.
class HingeShares {
 public:
  HingeShares(const Topology& topology, std::span<const Chart> charts)
      : topology_(topology), charts_(charts) {}

  HingeMatrix matrix() const {
    std::vector<Eigen::Triplet<double>> entries;
    for (int e = 0; e < std::ssize(topology_.edges); ++e) {
      if (!topology_.edges[e].is_border()) share_out(e, entries);
    }
    HingeMatrix shares(3 * std::ssize(charts_), std::ssize(topology_.edges));
    shares.setFromTriplets(entries.begin(), entries.end());
    return shares;
  }

 private:
  static Vector3 flat(const Matrix2& m) { return {m(0, 0), m(1, 1), std::numbers::sqrt2 * m(0, 1)}; }

  double height(int face, int side) const {
    return 2 * area_of(charts_[face]) / edges_of(charts_[face]).col(side).norm();
  }

  /// The tensor whose double contraction with a constant curvature κ is the angle between a face and the true
  /// normal at an edge's midpoint.
  Matrix2 own_part(int face, int side) const {
    const Chart& x = charts_[face];
    const Vector2 half = edges_of(x).col(side) / 2;
    const Vector2 median = x.col(side) - (x.col((side + 1) % 3) + half);
    return (median * median.transpose() - half * half.transpose()) / (2 * height(face, side));
  }

  /// Carries a tensor from the chart of an edge's other face into that of `face`, as if the hinge lay flat.
  Matrix2 unfolded(const Edge& edge, int face, const Matrix2& tensor) const {
    const std::size_t here = edge.faces[0] == face ? 0 : 1;
    const Vector2 to = edges_of(charts_[face]).col(edge.sides[here]).normalized();
    const Vector2 from = -edges_of(charts_[edge.faces[1 - here]]).col(edge.sides[1 - here]).normalized();
    const Matrix2 turn = to * from.transpose() + to.unitOrthogonal() * from.unitOrthogonal().transpose();
    return turn * tensor * turn.transpose();
  }

  /// Likewise for the whole angle of a hinge, in the chart of `face`.
  Matrix2 whole(const Edge& edge, int face) const {
    const std::size_t here = edge.faces[0] == face ? 0 : 1;
    return own_part(face, edge.sides[here]) +
           unfolded(edge, face, own_part(edge.faces[1 - here], edge.sides[1 - here]));
  }

  void share_out(int hinge, std::vector<Eigen::Triplet<double>>& entries) const {
    const Edge& edge = topology_.edges[hinge];
    const auto [first, second] = edge.faces;
    const auto add = [&](int source, double weight) {
      entries.emplace_back(3 * edge.faces[0] + edge.sides[0], source, weight);
      entries.emplace_back(3 * edge.faces[1] + edge.sides[1], source, -weight);
    };
    const double share = 1 / (1 + height(second, edge.sides[1]) / height(first, edge.sides[0]));
    add(hinge, share);
    entries.emplace_back(3 * second + edge.sides[1], hinge, 1);

    std::vector<std::pair<int, Vector3>> around;
    Matrix3 gram = Matrix3::Zero();
    for (const int face : edge.faces) {
      for (const int e : topology_.face_edges[face]) {
        if (topology_.edges[e].is_border() || (e == hinge && face == second)) continue;
        const Matrix2 angle = whole(topology_.edges[e], face);
        const Vector3& column =
            around.emplace_back(e, flat(face == first ? angle : unfolded(edge, first, angle))).second;
        gram += column * column.transpose();
      }
    }
    // Find the least-norm weights that make the normal exact. The diagonal shift bounds them where the hinges
    // hardly respond to a twist. It grows until no weight exceeds 1, since such a hinge would be a hundred
    // times as stiff as its neighbours.
    const Vector3 missing = flat(own_part(first, edge.sides[0]) - share * whole(edge, first));
    if (missing.squaredNorm() < 1e-12 * gram.trace()) return;
    Vector3 multipliers;
    const auto is_modest = [&](const auto& source) { return std::abs(source.second.dot(multipliers)) <= 1; };
    for (const double shift : {1e-4, 1e-3, 1e-2}) {
      multipliers = (gram + shift * gram.trace() * Matrix3::Identity()).llt().solve(missing);
      if (std::ranges::all_of(around, is_modest)) break;
    }
    for (const auto& [e, column] : around) add(e, column.dot(multipliers));
  }

  const Topology& topology_;
  std::span<const Chart> charts_;
};

}  // namespace

Matrix3 sheet_moduli(double warp, double weft, double shear, double poisson) {
  Matrix3 moduli = Matrix3::Zero();
  moduli.topLeftCorner<2, 2>() << warp, poisson * weft, poisson * weft, weft;
  moduli /= 1 - poisson * poisson * weft / warp;
  moduli(2, 2) = shear;
  return moduli;
}

Matrix3 isotropic_moduli(double young, double poisson) {
  return sheet_moduli(young, young, young / (2 + 2 * poisson), poisson);
}

std::vector<Chart> charts_of(const TriangleMesh& rest, const MaterialOfFace& material_of) {
  std::vector<Chart> charts;
  charts.reserve(rest.triangles.size());
  for (const Triangle& face : rest.triangles) {
    const Vector3 normal = area_vector(rest.vertices, face).normalized();
    const SheetMaterial& material = material_of(charts.size());
    const Vector3 along = material.warp - normal.dot(material.warp) * normal;
    const Vector3 first = (along.norm() > 1e-3 ? along : material.weft.cross(normal)).normalized();
    Chart axes;
    axes << first.transpose(), normal.cross(first).transpose();
    Matrix3 corners;
    for (Index k = 0; k < 3; ++k) corners.col(k) = rest.vertices.col(face[k]) - rest.vertices.col(face[0]);
    charts.emplace_back(axes * corners);
  }
  return charts;
}

Matrix3 membrane_stiffness(const Chart& corners, const Matrix3& moduli) {
  const Chart edges = edges_of(corners);
  Matrix3 stretch;
  stretch << edges.cwiseAbs2().transpose(), edges.colwise().prod().transpose();
  const Matrix3 strain = stretch.inverse();
  return area_of(corners) * strain.transpose() * moduli * strain;
}

HingeMatrix hinge_shares(const Topology& topology, std::span<const Chart> charts) {
  return HingeShares(topology, charts).matrix();
}

Matrix3 curvature_map(const Topology& topology, int face, const Chart& corners, const Matrix3& moduli) {
  const Chart edges = edges_of(corners);
  Matrix3 curvature;
  for (Index k = 0; k < 3; ++k) {
    const Vector2 across = edges.col(k).unitOrthogonal();
    curvature.col(k) = edges.col(k).norm() / area_of(corners) *
                       Vector3(across[0] * across[0], across[1] * across[1], 2 * across[0] * across[1]);
  }
  for (Index k = 0; k < 3; ++k) {
    if (!topology.edges[topology.face_edges[face][k]].is_border()) continue;
    const Vector3 own = curvature.col(k);
    const Eigen::RowVector3d coupling = own.transpose() * moduli * curvature;
    curvature -= own * (coupling / coupling[k]);
  }
  return curvature;
}

HingeMatrix bending_stiffness(const Topology& topology, std::span<const Chart> charts,
                              const HingeMatrix& shares, const MaterialOfFace& material_of) {
  const Index sides = 3 * std::ssize(charts);
  HingeMatrix by_face(sides, sides);
  by_face.reserve(Eigen::VectorXi::Constant(sides, 3));
  for (int face = 0; face < std::ssize(charts); ++face) {
    const Matrix3& moduli = material_of(face).bending;
    if (moduli.isZero(0)) continue;
    const Matrix3 curvature = curvature_map(topology, face, charts[face], moduli);
    const Matrix3 stiffness = area_of(charts[face]) * curvature.transpose() * moduli * curvature;
    for (int entry = 0; entry < 9; ++entry)
      by_face.insert(3 * face + entry / 3, 3 * face + entry % 3) = stiffness(entry);
  }
  return HingeMatrix(shares.transpose()) * HingeMatrix(by_face * shares);
}

Vector nodal_areas(const TriangleMesh& mesh) {
  Vector areas = Vector::Zero(mesh.vertices.cols());
  for (const Triangle& face : mesh.triangles) {
    for (const int vertex : face) areas[vertex] += area_vector(mesh.vertices, face).norm() / 3;
  }
  return areas;
}

Matrix3 left_stretch(const Eigen::Matrix<double, 3, 2>& edges, const Matrix2& metric) {
  const Vector3 normal = edges.col(0).cross(edges.col(1)).normalized();
  return edges * metric.inverse() * edges.transpose() + normal * normal.transpose();
}

}  // namespace slipstick
