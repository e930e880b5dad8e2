#include <gtest/gtest.h>

#include <Eigen/Geometry>
#include <numbers>

#include "fem/adaptive/moving_draft.h"
#include "geometry/collision/box_tree.h"
#include "geometry/mesh/primitives.h"
#include "geometry/mesh/topology.h"
#include "geometry/remesh/operations.h"
#include "geometry/remesh/remesher.h"
#include "geometry/shapes/support.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

/// A sheet in the xz plane as two panels, which meet at x = 0. Its texture has them apart, and one turned.
Pattern two_panels(const TriangleMesh& sheet) {
  TriangleMesh mesh = sheet;
  for (const Triangle& face : mesh.triangles) {
    Chart& chart = mesh.texture.emplace_back(mesh.vertices(std::array{2, 0}, face));
    if (chart.row(1).sum() > 0) chart = (Eigen::Rotation2Dd(1).toRotationMatrix() * chart).array() + 5;
  }
  return pattern_from_texture(mesh, std::vector<int>(mesh.triangles.size()), 1, "panels");
}

Pattern one_panel(const TriangleMesh& sheet) {
  TriangleMesh mesh = sheet;
  for (const Triangle& face : mesh.triangles)
    mesh.texture.emplace_back(mesh.vertices(std::array{2, 0}, face));
  return pattern_from_texture(mesh, std::vector<int>(mesh.triangles.size()), 1, "panel");
}

std::optional<Edit> random_edit(const Draft& draft, Random& random, bool may_cut) {
  const auto pick = [&](std::size_t count) {
    return static_cast<int>(random.between(0, static_cast<double>(count)));
  };
  Side side{pick(draft.faces().size()), pick(3)};
  while (!draft.is_alive(side.face)) side.face = pick(draft.faces().size());
  const std::optional<Fan> fan = draft.fan_at(draft.from(side));
  const int kind = pick(100);
  if (kind < 15) {
    if (draft.faces()[side.face].width() < 0.02) return std::nullopt;
    return plan_split(draft, side, random.between(0.3, 0.7));
  }
  if (kind < 55) return plan_flip(draft, side);
  if (kind < 70) return plan_merge(draft, side);
  if (kind < 98 || !may_cut) return fan ? plan_collapse(draft, *fan, draft.to(side)) : std::nullopt;
  const std::optional<Fan> far = draft.fan_at(draft.to(side));
  if (!fan || fan->is_closed || !far || !far->is_closed) return std::nullopt;
  return plan_cut(draft, draft.from(side), std::array{draft.to(side)});
}

/// The mass, and then the momentum.
Eigen::Vector4d totals_of(const MovingDraft& sheet, const std::array<double, 2>& density) {
  Eigen::Vector4d totals = Eigen::Vector4d::Zero();
  const Draft::Result now = sheet.draft().finish();
  for (const PatternFace& face : now.pattern.faces) {
    for (const int vertex : face.vertices)
      totals += density.at(face.panel) * area_of(face.places) / 3 *
                sheet.velocity(now.vertices[vertex]).homogeneous()({3, 0, 1, 2});
  }
  return totals;
}

void expect_a_disk(const Pattern& pattern) {
  ASSERT_TRUE(pattern.is_sound());
  const TriangleMesh surface = pattern.surface();
  EXPECT_EQ(std::ssize(pattern.vertices) - std::ssize(Topology(surface.triangles).edges) +
                std::ssize(pattern.faces),
            1);
  const Draft draft(pattern);
  for (int vertex = 0; vertex < std::ssize(pattern.vertices); ++vertex) EXPECT_TRUE(draft.fan_at(vertex));
  for (const Triangle& face : surface.triangles) EXPECT_GT(area_vector(surface.vertices, face).y(), 0);
}

TEST(Remeshing, RandomEditsKeepASurfaceWithItsMassAndMomentum) {
  const std::array density{0.2, 0.5};
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TriangleMesh mesh = grid_mesh({1, 1}, {4, 3});
    Pattern pattern = two_panels(mesh);
    pattern.markers.push_back({7, pattern.faces[7].places.rowwise().mean()});
    for (PatternVertex& vertex : pattern.vertices) vertex.leeway = 1e-13;
    MovingDraft sheet(Draft(pattern), 0.1 * random.matrix(3, 20), random.matrix(3, 20),
                      {{density.begin(), density.end()}, {false}, true});
    const Eigen::Vector4d before = totals_of(sheet, density);
    int taken = 0;
    for (int trial = 0; trial < 1500; ++trial) {
      const std::optional<Edit> edit = random_edit(sheet.draft(), random, seed % 2 == 1);
      if (!edit) continue;
      sheet.apply(*edit);
      if (++taken % 40 == 0) expect_a_disk(sheet.draft().finish().pattern);
    }
    EXPECT_GT(taken, 200);
    EXPECT_NEAR(before[0], 0.35, 1e-14);
    EXPECT_LT((totals_of(sheet, density) - before).norm(), 1e-12);

    const Pattern after = sheet.draft().finish().pattern;
    const TriangleMesh surface = after.surface();
    const PatternFace& home = after.faces[after.markers[0].face];
    const Vector3 weights = barycentric_in(home.places, after.markers[0].place);
    EXPECT_GT(weights.minCoeff(), -1e-9);
    EXPECT_LT((surface.vertices(Eigen::indexing::all, home.vertices) * weights -
               middle_of(mesh.vertices, mesh.triangles[7]))
                  .norm(),
              1e-9);
    for (const PatternFace& face : after.faces)
      EXPECT_EQ(middle_of(surface.vertices, face.vertices).x() > 0, face.panel == 1);
  }
}

TEST(Remeshing, RandomEditsKeepACreaseAndFoldNothingElse) {
  const TriangleMesh mesh = grid_mesh({1, 1}, {4, 4});
  const auto is_on_crease = [](const Pattern& pattern, const PatternFace& face, int k) {
    return pattern.vertices[face.vertices[(k + 1) % 3]].rest.x() == 0 &&
           pattern.vertices[face.vertices[(k + 2) % 3]].rest.x() == 0;
  };
  const Pattern pattern = one_panel(mesh);
  Points folds(3, pattern.faces.size());
  for (int entry = 0; entry < folds.size(); ++entry)
    folds(entry) = is_on_crease(pattern, pattern.faces[entry / 3], entry % 3) ? 2 : 0;
  for (unsigned seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Draft draft(pattern, folds);
    for (int trial = 0; trial < 1000; ++trial) {
      if (const std::optional<Edit> edit = random_edit(draft, random, false)) draft.apply(*edit);
    }
    const Draft::Result after = draft.finish();
    double length = 0;
    for (int entry = 0; entry < after.folds.size(); ++entry) {
      const PatternFace& face = after.pattern.faces[entry / 3];
      const bool is_creased = is_on_crease(after.pattern, face, entry % 3);
      EXPECT_NEAR(after.folds(entry), is_creased ? 2 : 0, 1e-6);
      length += is_creased ? edge_of(face.places, entry % 3).norm() / 2 : 0;
    }
    EXPECT_NEAR(length, 1, 1e-12);
  }
}

TEST(Remeshing, AFlipReadsItsFoldsFromThePlasticEmbedding) {
  // The heights 0, 0, 0 and δ at a unit square's corners fold one diagonal by √2 δ, and the other by −√2 δ.
  const Pattern pattern = one_panel(grid_mesh({1, 1}, {1, 1}));
  Points folds = Points::Zero(3, 2);
  folds(1, 0) = folds(2, 1) = 0.1;
  Draft draft(pattern, folds);
  const std::optional<Edit> flip = plan_flip(draft, {0, 1});
  ASSERT_TRUE(flip);
  draft.apply(*flip);
  EXPECT_NEAR(draft.finish().folds.minCoeff(), -0.1, 1e-15);
  EXPECT_NEAR(draft.finish().folds.sum(), -0.2, 1e-15);
}

TEST(Remeshing, FitsAnAnisotropicMetricFromACoarseOrAFineMesh) {
  const Tensor2 metric = Tensor2::of(Vector3(1 / 0.04 / 0.04, 1 / 0.2 / 0.2, 0)).turned(std::polar(1.0, 0.5));
  for (const int cells : {2, 50}) {
    Draft draft(one_panel(irregular_grid({1, 1}, {cells, cells}, 3)));
    for (int corner = 0; corner < 3 * std::ssize(draft.faces()); ++corner)
      draft.set_metric({corner / 3, corner % 3}, metric);
    const auto take = [&](const Edit& edit) {
      draft.apply(edit);
      return true;
    };
    EXPECT_TRUE(fit_to_metric(draft, take, {0, 10'000}));
    expect_a_disk(draft.finish().pattern);
    // Regular triangles with edges of 1 in the metric would number 289, and isotropic ones 1,443.
    EXPECT_GT(draft.face_count(), 289);
    EXPECT_LT(draft.face_count(), 3 * 289);
    for (int side = 0; side < 3 * std::ssize(draft.faces()); ++side)
      EXPECT_TRUE(!draft.is_alive(side / 3) || draft.faces()[side / 3].squared_size(side % 3) <= 1 + 1e-9);
  }
}

TEST(Remeshing, TheLeastUpperBoundIsTheSmallestEnclosingDisk) {
  // Three unit directions at 60°: disks of radius 1/2 about the corners of a triangle.
  std::vector<Tensor2> tensors;
  for (const double angle : {0.0, 1.0, 2.0})
    tensors.push_back(Tensor2::outer({1, 0}).turned(std::polar(1.0, angle * std::numbers::pi / 3)));
  EXPECT_LT((least_upper_bound(tensors).matrix() - Matrix2::Identity()).norm(), 1e-12);
  for (unsigned seed = 0; seed < 50; ++seed) {
    Random random(seed);
    tensors.resize(1 + seed % 5);
    for (Tensor2& tensor : tensors)
      tensor = Tensor2::outer(random.matrix(2, 1)) + 0.1 * Tensor2::outer(random.matrix(2, 1));
    const Tensor2 bound = least_upper_bound(tensors);
    const auto radius_about = [&](const std::complex<double>& centre) {
      double radius = 0;
      for (const Tensor2& tensor : tensors)
        radius = std::max(radius, std::abs(tensor.deviator - centre) + tensor.mean);
      return radius;
    };
    EXPECT_NEAR(bound.mean, radius_about(bound.deviator), 1e-12);
    for (int way = 0; way < 63; ++way)
      EXPECT_GE(radius_about(bound.deviator + std::polar(1e-4, 0.1 * way)), bound.mean - 1e-12);
  }
}

TEST(Remeshing, ABoxTreeFindsWhatALoopFinds) {
  Random random(1);
  const auto any_box = [&] {
    const Vector3 corner = random.vector();
    return BoxTree::Bounds(corner, corner + 0.3 * random.vector().cwiseAbs());
  };
  std::vector<BoxTree::Bounds> boxes(30);
  std::ranges::generate(boxes, any_box);
  BoxTree tree(boxes);
  for (int round = 0; round < 300; ++round) {
    tree.insert(boxes.emplace_back(any_box()));
    tree.erase(round / 2);
    boxes[round / 2].setEmpty();
    const BoxTree::Bounds query = any_box();
    long found = 0;
    tree.for_each_in(query, [&](int) { ++found; });
    EXPECT_EQ(found, std::ranges::count_if(boxes, [&](const auto& box) { return box.intersects(query); }));
  }
}

TEST(Remeshing, ALargeFaceBesideACapsuleIsNotInsideIt) {
  // Its plane cuts the capsule's shaft, and the far side of the cap lies behind the triangle.
  const Vector3 normal(std::cos(0.5), -std::sin(0.5), 0);
  const Vector3 along = Vector3::UnitZ().cross(normal);
  const Vector3 middle = Vector3(0, 0.3, 0) + 0.065 * normal;
  Simplex corners(3, 3);
  corners << middle + 0.05 * along, middle - 0.01 * along + 0.02 * Vector3::UnitZ(),
      middle - 0.01 * along - 0.02 * Vector3::UnitZ();
  const Shape capsule = Capsule{0.06, 0.6};
  const Nearest nearest = nearest_point(capsule, corners);
  EXPECT_NEAR(nearest.plane.gap(corners * nearest.weights), (middle - 0.01 * along).x() - 0.06, 1e-7);
}

}  // namespace
}  // namespace slipstick::testing
