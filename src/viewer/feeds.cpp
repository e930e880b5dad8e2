#include "src/viewer/feeds.h"

#include <set>

#include "src/cli/console.h"
#include "src/results/rigid_grid.h"
#include "src/results/vtk_grid.h"
#include "src/run/paced_run.h"

namespace slipstick::viewer {
namespace {

vtkSmartPointer<vtkUnstructuredGrid> copy_of(const Grid& grid) {
  if (grid.points.cols() == 0) return nullptr;
  auto copy = vtkSmartPointer<vtkUnstructuredGrid>::New();
  copy->DeepCopy(view_as_vtk(grid));
  return copy;
}

class LiveFeed final : public Feed {
 public:
  explicit LiveFeed(SceneSpec scene)
      : gravity_(scene.gravity(scene.time.step * static_cast<double>(scene.time.steps))),
        run_(std::move(scene), 0, true) {}

  std::optional<Shot> next(double /*seconds*/) override {
    std::shared_ptr<const PacedRun::Shown> newest = run_.newest();
    if (newest == shown_) return std::nullopt;
    if (!shown_ || newest->snapshot.state.mesh != shown_->snapshot.state.mesh) springs_ = nullptr;
    shown_ = std::move(newest);
    // Their counts grow with every step, so each kind is told once.
    for (const std::string& warning : shown_->warnings) {
      std::string kind = warning;
      std::erase_if(kind,
                    [](char c) { return std::isalpha(static_cast<unsigned char>(c)) == 0 || c == 'e'; });
      if (told_.insert(kind).second) cli::print_warning(warning);
    }
    return shot_of(shown_->snapshot);
  }

  vtkCellArray* springs() override {
    if (springs_ == nullptr) springs_ = springs_of(*shown_->snapshot.state.mesh);
    return springs_;
  }

  /// As it starts, and as if it had fallen by half its size.
  std::vector<Shot> preview() override {
    Snapshot start = run_.newest()->snapshot;
    std::vector<Shot> shots{shot_of(start)};
    start.state.displacement.colwise() += 0.5 * diagonal(start.state.mesh->rest) * gravity_.normalized();
    shots.push_back(shot_of(start));
    return shots;
  }

  void set_paused(bool is_paused) override { run_.set_paused(is_paused); }

  void step(int by) override {
    if (by > 0) run_.step_once();
  }

  bool grab(Index point) override {
    grip_ = grip_at(shown_->snapshot.state, node_of_point(*shown_->snapshot.state.mesh, point));
    run_.set_grip(grip_);
    return true;
  }

  void drag_by(const Vector3& offset) override {
    run_.set_grip(Grip{grip_.body, grip_.rest, grip_.target + offset});
  }
  void release() override { run_.set_grip(std::nullopt); }
  std::string failure() const override { return shown_ ? shown_->failure : ""; }

 private:
  static Shot shot_of(const Snapshot& now) {
    return {now.state.time, copy_of(body_grid(now.state, now.state.contacts)), copy_of(now.obstacles)};
  }

  Vector3 gravity_;
  PacedRun run_;
  std::shared_ptr<const PacedRun::Shown> shown_;
  vtkSmartPointer<vtkCellArray> springs_;
  std::set<std::string> told_;
  Grip grip_;
};

class PlaybackFeed final : public Feed {
 public:
  explicit PlaybackFeed(const std::filesystem::path& results) : playback_(results) {}

  std::optional<Shot> next(double seconds) override {
    constexpr double rest_at_end = 0.5;
    if (!is_paused_) time_ += seconds;
    if (time_ > playback_.time(playback_.size() - 1) + rest_at_end) time_ = 0;
    const std::size_t frame = playback_.nearest(time_);
    if (std::exchange(shown_, frame) == frame) return std::nullopt;
    return playback_.shot(frame);
  }

  vtkCellArray* springs() override {
    if (springs_ == nullptr) springs_ = playback_.springs();
    return springs_;
  }

  std::vector<Shot> preview() override {
    std::vector<Shot> shots(5);
    for (std::size_t k = 0; k < shots.size(); ++k) shots[k] = playback_.shot(k * (playback_.size() - 1) / 4);
    return shots;
  }

  void set_paused(bool is_paused) override { is_paused_ = is_paused; }

  void step(int by) override {
    const auto frame = static_cast<long>(playback_.nearest(time_));
    time_ = playback_.time(std::clamp(frame + by, 0L, static_cast<long>(playback_.size()) - 1));
  }

 private:
  Playback playback_;
  vtkSmartPointer<vtkCellArray> springs_;
  std::optional<std::size_t> shown_;
  double time_ = 0;
  bool is_paused_ = true;
};

}  // namespace

std::unique_ptr<Feed> live_feed(SceneSpec scene) { return std::make_unique<LiveFeed>(std::move(scene)); }
std::unique_ptr<Feed> playback_feed(const std::filesystem::path& results) {
  return std::make_unique<PlaybackFeed>(results);
}

}  // namespace slipstick::viewer
