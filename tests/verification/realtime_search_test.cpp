#include <gtest/gtest.h>

#include "src/realtime/core/engine.h"
#include "src/realtime/core/host_device.h"
#include "src/realtime/cpu_device.h"
#include "src/realtime/prepare.h"
#include "tests/support/files.h"
#include "tests/support/history.h"
#include "tests/support/instruction_sets.h"
#include "tests/support/random.h"
#include "tests/support/surfaces.h"

namespace slipstick::testing {
namespace {

constexpr const char* two_nets = R"toml(
time = { step = 0.01, duration = 1 }
world.gravity = [0, 0, 0]
realtime = {}

[cloths.lower]
grid = { size = [0.4, 0.3], cells = [40, 30] }
thickness = 0.002
material = { model = "springs", density = 200, structural = 0.01, shear = 0, bend = 0 }

[cloths.upper]
translate = [0.2, 0.05, 0]
thickness = 0.001
material = { model = "springs", density = 200, structural = 0.01, shear = 0, bend = 0 }
)toml";

/// What a device has found after the first substeps.
struct Searched {
  std::vector<int> marks;
  std::array<int, particles::counters> counters{};
  Eigen::VectorXf margins;
  Eigen::VectorXf motion;
};

Searched search_on(std::unique_ptr<particles::Device> owned, const Model& model, const State& state,
                   int substeps) {
  using namespace particles;
  PreparedScene scene = prepare_scene(model, state);
  scene.substeps = substeps;
  const int stride = scene.parameters.stride;
  const int count = scene.parameters.count;
  Device& device = *owned;
  Engine engine(scene, std::move(owned), "test");
  engine.upload(prepare_motion(state, stride));
  engine.step(StepInputs(model, state, stride).next(state), 2);
  Searched found{.marks = std::vector<int>(count),
                 .margins = Eigen::VectorXf(count),
                 .motion = Eigen::VectorXf::Map(engine.motion().data(), Index{3} * stride)};
  device.read(Buffer::integers, sizeof(int) * marked_plane * stride,
              std::as_writable_bytes(std::span(found.marks)));
  device.read(Buffer::table, 0, std::as_writable_bytes(std::span(found.counters)));
  device.read(Buffer::reals, sizeof(float) * margin_plane * stride,
              std::as_writable_bytes(std::span(found.margins.data(), count)));
  return found;
}

/// The passes as they are written are the reference. Returns what they found.
Searched expect_same_search(const Model& model, const State& state, int substeps) {
  Searched plain = search_on(std::make_unique<particles::HostDevice>(), model, state, substeps);
  on_each_instruction_set([&] {
    const Searched own =
        search_on(particles::open_cpu(particles::prepare_scene(model, state)), model, state, substeps);
    EXPECT_EQ(own.marks, plain.marks);
    EXPECT_EQ(own.counters[particles::pair_counter], plain.counters[particles::pair_counter]);
    EXPECT_EQ(own.counters[particles::search_counter], plain.counters[particles::search_counter]);
    EXPECT_LT((own.margins - plain.margins).cwiseAbs().maxCoeff(), 1e-6);
    EXPECT_LT((own.motion - plain.motion).cwiseAbs().maxCoeff(), 1e-6);
  });
  return plain;
}

/// A grid under an irregular sheet.
SceneSpec nets(const TempFolder& folder, bool meets_itself) {
  const auto mesh = folder.write("net.obj", obj_text(irregular_grid({0.3, 0.3}, {17, 14}, 3)));
  return parse_scene(two_nets, "test.toml", {},
                     {"cloths.upper.mesh=" + mesh.string(), fmt::format("contact.self={}", meets_itself)});
}

TEST(RealtimeSearch, TheCpuMarksWhatThePassesMarkWhereClothIsBentOrNear) {
  const TempFolder folder;
  for (const bool meets_itself : {true, false}) {
    const RunningScene running(nets(folder, meets_itself));
    State state = running.state();
    Random random(5);
    for (Index node = 0; node < state.displacement.cols(); ++node) {
      const Vector3 rest = state.mesh->rest.col(node);
      if (state.mesh->body_of_node[node] == 1)
        state.displacement(1, node) = -0.3 * std::max(rest.x() - 0.03, 0.0);
      if (rest.x() < -0.12) state.displacement.col(node) = 0.003 * random.vector();
      state.velocity.col(node) = 0.3 * random.vector();
    }
    const Searched found = expect_same_search(running.model(), state, 0);
    EXPECT_GT(std::ranges::count(found.marks, 1), 100);
    EXPECT_GT(std::ranges::count(found.marks, 0), 100);
    EXPECT_GT(found.counters[particles::pair_counter], 10);
  }
}

TEST(RealtimeSearch, TheCpuSearchesAgainWhenThePassesDo) {
  const TempFolder folder;
  const RunningScene running(nets(folder, true));
  const Index last = running.mesh().node_count() - 1;
  // Single particles distort their edges first, and a sheet that moves whole leaves its margin.
  for (const auto& [first, count] :
       {std::pair<Index, Index>{0, 1}, {500, 1}, {last - 40, 1}, {0, last + 1}}) {
    State state = running.state();
    state.velocity.row(1).segment(first, count).setConstant(1.7);
    EXPECT_EQ(expect_same_search(running.model(), state, 2).counters[particles::search_counter], 0);
    EXPECT_GT(expect_same_search(running.model(), state, 15).counters[particles::search_counter], 0);
  }
}

}  // namespace
}  // namespace slipstick::testing
