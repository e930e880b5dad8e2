#include "fem/cloth/shell.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <ranges>

#include "geometry/mesh/spatial_order.h"

namespace slipstick {
namespace {

constexpr std::size_t batches_per_task = 16;
constexpr std::size_t batches_per_chunk = 8;
constexpr std::size_t strain_stride = 3 * batch_size;

template <std::size_t n>
auto column_of(const Batch<n>& batch, std::size_t element) {
  return Eigen::Map<const Eigen::Vector<double, n>, 0, Eigen::InnerStride<batch_size>>(&batch(element));
}

}  // namespace

Shell::Ordered::Ordered(const TriangleMesh& given, ShellProperties given_properties)
    : mesh(given), properties(std::move(given_properties)) {
  Points centres(3, given.triangles.size());
  for (Index f = 0; f < centres.cols(); ++f)
    centres.col(f) = Matrix3(given.vertices(Eigen::indexing::all, given.triangles[f])).rowwise().sum();
  order = spatial_order(centres, batch_size);
  const std::vector<int> materials = properties.material_of_face;
  for (std::size_t f = 0; f < order.size(); ++f) {
    mesh.triangles[f] = given.triangles[order[f]];
    if (!materials.empty()) properties.material_of_face[f] = materials[order[f]];
  }
  const std::vector<Chart> charts = properties.charts;
  for (std::size_t f = 0; f < charts.size(); ++f) properties.charts[f] = charts[order[f]];
}

Shell::Shell(const TriangleMesh& rest, int first_node, const ShellProperties& properties)
    : Shell(Ordered(rest, properties), first_node) {}

Shell::Shell(const Ordered& sheet, int first_node)
    : properties_(sheet.properties),
      first_node_(first_node),
      order_(sheet.order),
      topology_(sheet.mesh.triangles),
      charts_(properties_.charts.empty()
                  ? charts_of(sheet.mesh, std::bind_front(&ShellProperties::of, &properties_))
                  : std::move(properties_.charts)),
      batches_((charts_.size() + batch_size - 1) / batch_size),
      hinges_((topology_.edges.size() + batch_size - 1) / batch_size),
      shares_(hinge_shares(topology_, charts_)),
      bending_(bending_stiffness(topology_, charts_, shares_,
                                 std::bind_front(&ShellProperties::of, &properties_))),
      rest_angles_(Vector::Zero(angle_count())) {
  const TriangleMesh& rest = sheet.mesh;
  for (std::size_t slot = 0; slot < batches_.size() * batch_size; ++slot) {
    TriangleBatch& batch = batches_[slot / batch_size];
    const std::size_t e = slot % batch_size;
    const std::size_t face = slot < charts_.size() ? slot : slot - e;
    const Triangle& corners = rest.triangles[face];
    batch.edges[e] = topology_.face_edges[face];
    for (int k = 0; k < 3; ++k) {
      batch.nodes[e][k] = first_node + corners[k];
      batch.rest_edges(e, k) = rest.vertices(k, corners[2]) - rest.vertices(k, corners[1]);
      batch.rest_edges(e, 3 + k) = rest.vertices(k, corners[0]) - rest.vertices(k, corners[2]);
    }
    if (face != slot) continue;
    ++batch.count;
    const Matrix3 stiffness = membrane_stiffness(charts_[face], properties_.of(face).membrane);
    for (int k = 0; k < 3; ++k) {
      batch.stiffness(e, k) = stiffness(k, k);
      batch.stiffness(e, 3 + k) = stiffness(k, (k + 1) % 3);
    }
  }
  colouring_ = Colouring(batches_.size(), batches_per_chunk, first_node + rest.vertices.cols(),
                         [&](std::size_t b) { return std::views::join(batches_[b].nodes); });
  for (std::size_t e = 0; e < topology_.edges.size(); ++e) {
    const Edge& edge = topology_.edges[e];
    hinges_[e / batch_size].faces[e % batch_size] = {edge.faces[0], edge.faces[edge.is_border() ? 0 : 1]};
    hinges_[e / batch_size].side[e % batch_size] = edge.sides[0];
  }
  bending_.conservativeResize(angle_count(), angle_count());
  bending_.makeCompressed();
  const auto is_inelastic = [](const SheetMaterial& one) {
    return one.strength || std::isfinite(one.yield_curvature);
  };
  if (std::ranges::none_of(properties_.materials, is_inelastic)) HingeMatrix().swap(shares_);
  if (properties_.lies_flat) {
    lay_flat(rest);
  } else {
    rest_angles_ = evaluate(Points::Zero(3, first_node + rest.vertices.cols()), {}).angles;
  }
  const auto flat = flat_bending(rest.vertices.cols());
  nodal_bending_ = flat.diagonal();
  prepare_nearby(flat);
}

void Shell::lay_flat(const TriangleMesh& placed) {
  placed_strains_.resize(batches_.size());
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    const Triangle& corners = placed.triangles[face];
    for (int k = 0; k < 3; ++k) {
      const Vector3 edge =
          placed.vertices.col(corners[(k + 2) % 3]) - placed.vertices.col(corners[(k + 1) % 3]);
      placed_strains_[face / batch_size](face % batch_size, k) =
          (edge.squaredNorm() - edge_of(charts_[face], k).squaredNorm()) / 2;
    }
  }
}

Index Shell::strain_size() const {
  return static_cast<Index>(batches_.size() * strain_stride) + angle_count();
}

Matrix3 Shell::Evaluation::edges(std::size_t face) const {
  return Eigen::Vector<double, 9>(column_of(triangles[face / batch_size].edges, face % batch_size))
      .reshaped(3, 3);
}

Vector3 Shell::Evaluation::tension(std::size_t face) const {
  return column_of(triangles[face / batch_size].tension, face % batch_size);
}

Matrix3 Shell::stiffness_of(std::size_t face) const {
  const auto k = column_of(batches_[face / batch_size].stiffness, face % batch_size);
  Matrix3 stiffness;
  stiffness << k[0], k[3], k[5], k[3], k[1], k[4], k[5], k[4], k[2];
  return stiffness;
}

Shell::Evaluation& Shell::stretch(const Points& displacement, const StrainHistory& history,
                                  std::span<double> strain) const {
  thread_local Evaluation buffer;
  Evaluation& now = buffer;
  if (now.triangles.size() < batches_.size()) now.triangles.resize(batches_.size());
  now.viscosity = history.base.empty() ? 0 : properties_.stiffness_damping / history.span;
  for_each_index(batches_.size(), batches_per_task, [&](std::size_t b) {
    stretch_triangles(batches_[b], displacement.data(),
                      placed_strains_.empty() ? nullptr : &placed_strains_[b],
                      now.viscosity > 0 ? &history.base[b * strain_stride] : nullptr, now.viscosity,
                      now.triangles[b], strain.empty() ? nullptr : &strain[b * strain_stride]);
  });
  return now;
}

void Shell::measure_hinges(Evaluation& now) const {
  now.angles.resize(angle_count());
  now.moments.resize(angle_count());
  for_each_index(hinges_.size(), batches_per_task, [&](std::size_t b) {
    const auto first = static_cast<Index>(b * batch_size);
    hinge_angles(hinges_[b], now.triangles.data(), &now.angles[first], &now.moments[first]);
    now.angles.segment<batch_size>(first) -= rest_angles_.segment<batch_size>(first);
  });
}

Shell::Evaluation& Shell::evaluate(const Points& displacement, const StrainHistory& history,
                                   std::span<double> strain) const {
  Evaluation& now = stretch(displacement, history, strain);
  measure_hinges(now);
  const bool has_folds = history.internal != nullptr && history.internal->folds.size() > 0;
  if (has_folds || now.viscosity > 0) now.loaded = less_folds(now.angles, history.internal);
  if (now.viscosity > 0)
    now.loaded +=
        now.viscosity * (now.angles - Vector::Map(history.base.last(angle_count()).data(), angle_count()));
  const double* angles = (has_folds || now.viscosity > 0 ? now.loaded : now.angles).data();
  for_each_index(hinges_.size(), batches_per_task, [&](std::size_t b) {
    const int* starts = bending_.outerIndexPtr();
    const int* columns = bending_.innerIndexPtr();
    const double* values = bending_.valuePtr();
    double* moments = now.moments.data();
    for (std::size_t e = b * batch_size; e < (b + 1) * batch_size; ++e) {
      double moment = 0;
      for (int k = starts[e]; k < starts[e + 1]; ++k) moment += values[k] * angles[columns[k]];
      moments[e] *= moment;
    }
  });
  return now;
}

Potentials Shell::measure(const Points& displacement, const StrainHistory& history,
                          std::span<double> strain) const {
  const Evaluation& now = evaluate(displacement, history, strain);
  const auto strain_of = [](std::span<const double> all, std::size_t face) {
    const double* first = &all[face / batch_size * strain_stride + face % batch_size];
    return Vector3(first[0], first[batch_size], first[2 * batch_size]);
  };
  Potentials twice;
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    const Matrix3 stiffness = stiffness_of(face);
    const Vector3 own = strain_of(strain, face);
    twice.elastic += own.dot(stiffness * own);
    if (now.viscosity == 0) continue;
    const Vector3 change = own - strain_of(history.base, face);
    twice.viscous += now.viscosity * change.dot(stiffness * change);
  }
  std::ranges::copy(now.angles, strain.last(angle_count()).begin());
  const Vector elastic = less_folds(now.angles, history.internal);
  twice.elastic += elastic.dot(bending_ * elastic);
  if (now.viscosity > 0) {
    const Vector change = now.angles - Vector::Map(history.base.last(angle_count()).data(), angle_count());
    twice.viscous += now.viscosity * change.dot(bending_ * change);
  }
  return {twice.elastic / 2, twice.viscous / 2};
}

void Shell::add_gradient(const Points& displacement, const StrainHistory& history, Points& gradient) const {
  spread_to_nodes(evaluate(displacement, history), gradient);
}

void Shell::conjugate_stress(std::span<const double> strain, const StrainHistory& history,
                             std::span<double> stress) const {
  const Index size = strain_size();
  Vector loaded = Vector::Map(strain.data(), size);
  loaded.tail(angle_count()) = less_folds(loaded.tail(angle_count()), history.internal);
  if (!history.base.empty()) {
    loaded += properties_.stiffness_damping / history.span *
              (Vector::Map(strain.data(), size) - Vector::Map(history.base.data(), size));
  }
  using FaceEntries = Eigen::Map<Vector3, 0, Eigen::InnerStride<batch_size>>;
  for (std::size_t face = 0; face < batches_.size() * batch_size; ++face) {
    const std::size_t first = face / batch_size * strain_stride + face % batch_size;
    FaceEntries{&stress[first]} = stiffness_of(face) * FaceEntries(&loaded[static_cast<Index>(first)]);
  }
  Vector::Map(stress.data(), size).tail(angle_count()) = bending_ * loaded.tail(angle_count());
}

void Shell::add_stress_gradient(const Points& displacement, std::span<const double> stress,
                                Points& gradient) const {
  Evaluation& now = stretch(displacement, {});
  for (std::size_t b = 0; b < batches_.size(); ++b)
    std::ranges::copy(stress.subspan(b * strain_stride, strain_stride),
                      now.triangles[b].tension.values.begin());
  measure_hinges(now);
  now.moments.array() *= Eigen::ArrayXd::Map(stress.last(angle_count()).data(), angle_count());
  spread_to_nodes(now, gradient);
}

void Shell::spread_to_nodes(Evaluation& now, Points& gradient) const {
  double* sums = gradient.data();
  for_each_batch([&](std::size_t b) {
    corner_gradients(batches_[b], now.moments.data(), now.triangles[b]);
    const Batch<9>& corners = now.triangles[b].edges;
    const std::size_t count = batches_[b].count;
    for (std::size_t k = 0; k < 3; ++k) {
      for (std::size_t e = 0; e < count; ++e) {
        double* sum = sums + std::ptrdiff_t{3} * batches_[b].nodes[e][k];
        sum[0] += corners(e, 3 * k);
        sum[1] += corners(e, 3 * k + 1);
        sum[2] += corners(e, 3 * k + 2);
      }
    }
  });
}

std::vector<ElementStress> Shell::stresses(const Points& displacement) const {
  const Evaluation& now = stretch(displacement, {});
  std::vector<ElementStress> stresses(charts_.size());
  for (std::size_t face = 0; face < charts_.size(); ++face) {
    const Matrix3 edges = now.edges(face);
    const double area = edges.col(0).cross(edges.col(1)).norm() / 2;
    const Matrix2 rest = edges_of(charts_[face]).leftCols<2>();
    stresses[order_[face]] = {
        edges * now.tension(face).asDiagonal() * edges.transpose() / (area * properties_.of(face).thickness),
        area / area_of(charts_[face]), left_stretch(edges.leftCols<2>(), rest.transpose() * rest)};
  }
  return stresses;
}

}  // namespace slipstick
