// Also built under ThreadSanitizer, which cannot see how oneTBB's threads meet. So these tests give it one.

#include <gmock/gmock.h>
#include <slipstick/background.h>
#include <slipstick/simulation.h>
#include <tbb/global_control.h>

#include <thread>

namespace slipstick::testing {
namespace {

class Background : public ::testing::Test {
 protected:
  template <class Condition>
  static Frame wait_for(BackgroundSimulation& run, const Condition& holds) {
    for (;; std::this_thread::yield()) {
      if (Frame frame = run.newest(); holds(frame) || !frame.failure().empty()) return frame;
    }
  }

  static Frame wait_for_step(BackgroundSimulation& run, long step) {
    return wait_for(run, [step](const Frame& frame) { return frame.step() >= step; });
  }

  tbb::global_control one_thread{tbb::global_control::max_allowed_parallelism, 1};
  Scene sheet = Scene::load("swing").set("cells", 8).set("realtime.iterations", 10);
};

TEST_F(Background, EveryFrameIsAWholeStepOfTheSameRun) {
  std::vector<Frame> frames;
  {
    BackgroundSimulation run(sheet, 2000);
    while (frames.size() < 20)
      frames.push_back(wait_for_step(run, frames.empty() ? 0 : frames.back().step() + 1));
  }
  Simulation plain(sheet);
  long steps = 0;
  for (const Frame& frame : frames) {
    for (; steps < frame.step(); ++steps) plain.step();
    EXPECT_EQ(frame.time(), plain.time());
    EXPECT_EQ(frame.positions("sheet"), plain.positions("sheet"));
    EXPECT_EQ(frame.velocities("sheet"), plain.velocities("sheet"));
  }
}

TEST_F(Background, NeverRunsAheadOfItsRateAndStepsSinglyWhenPaused) {
  const auto start = std::chrono::steady_clock::now();
  BackgroundSimulation run(sheet, 100);
  wait_for_step(run, 11);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(100));

  BackgroundSimulation slow(sheet, 1e-6);
  wait_for_step(slow, 1);
  slow.set_paused(true);
  for (int k = 0; k < 3; ++k) slow.step_once();
  wait_for_step(slow, 4);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(slow.newest().step(), 4);
}

TEST_F(Background, AGrabbedVertexOfClothOrOfASolidFollowsAndThenFalls) {
  for (const Scene& scene : {sheet, Scene::load("incline").set_toml("solids.block.box.cells", "[1, 2, 1]")}) {
    BackgroundSimulation run(scene, 1000);
    const Frame first = run.newest();
    const std::string body = first.bodies().front();
    const Index vertex = first.positions(body).cols() - 1;
    const Vector3 start = first.positions(body).col(vertex);
    run.grab(first, body, vertex);
    for (int k = 1; k <= 200; ++k) run.drag_to(start + Vector3(0, 0.001 * k, 0));
    const auto height = [&](const Frame& frame) { return frame.positions(body)(1, vertex) - start.y(); };
    const Frame lifted =
        wait_for(run, [&](const Frame& frame) { return std::abs(height(frame) - 0.2) < 1e-4; });
    EXPECT_LT((lifted.positions(body).col(vertex) - start - Vector3(0, 0.2, 0)).norm(), 1e-3) << body;
    run.release();
    EXPECT_EQ(wait_for(run, [&](const Frame& frame) { return height(frame) < 0.1; }).failure(), "");
  }
}

TEST_F(Background, MisuseIsRefusedAndAFailureReachesTheHost) {
  EXPECT_THROW(BackgroundSimulation(sheet, -1), InputError);
  BackgroundSimulation run(Scene(sheet).set_toml("world.gravity", "[0, 't > 0.1 ? 1e30 : 0', 0]"), 1000);
  EXPECT_THROW(run.drag_to(Vector3::Zero()), InputError);
  EXPECT_THROW(run.grab(run.newest(), "sheet", 81), InputError);
  EXPECT_THROW(run.newest().positions("shet"), InputError);
  const Frame last = wait_for_step(run, 100);
  EXPECT_THAT(last.failure(), ::testing::HasSubstr("diverged"));
  EXPECT_TRUE(last.positions("sheet").allFinite());
}

}  // namespace
}  // namespace slipstick::testing
