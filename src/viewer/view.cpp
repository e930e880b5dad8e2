#include <fmt/format.h>
#include <slipstick/errors.h>
#include <vtkCamera.h>
#include <vtkCellPicker.h>
#include <vtkInteractorStyleTrackballCamera.h>
#include <vtkRenderWindowInteractor.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/cli/watched_run.h"
#include "src/system/linux.h"
#include "src/viewer/commands.h"
#include "src/viewer/feeds.h"
#include "src/viewer/stage.h"

namespace slipstick::viewer {
namespace {

constexpr const char* key_help =
    "space pause   arrows step   c colour   w wireframe   s springs   f forces   r refit   v 60/120   q "
    "quit\n";

/// The mouse and the keys. A drag that starts on a body pulls it, and any other orbits.
class Session final : public vtkInteractorStyleTrackballCamera {
 public:
  Session(Feed& feed, const Looks& looks, int fps, bool is_paused)
      : feed_(feed), looks_(looks), stage_(looks, true), fps_(fps), is_paused_(is_paused) {
    InitializeObjectBase();
  }

  /// Returns when the window is closed. Throws what stopped it.
  void run() {
    const vtkNew<vtkRenderWindowInteractor> events;
    events->SetRenderWindow(&stage_.window());
    events->SetInteractorStyle(this);
    // Only the timer draws, so that the cap also holds while the mouse moves.
    events->EnableRenderOff();
    events->Initialize();
    for (const Shot& shot : feed_.preview()) extent_.add(shot);
    tick();
    stage_.aim(extent_, looks_.camera);
    feed_.set_paused(is_paused_);
    events->CreateRepeatingTimer(1);
    events->Start();
    events->SetInteractorStyle(nullptr);
    if (error_) std::rethrow_exception(error_);
  }

  const Shot& shot() const { return shot_; }
  long pictures() const { return pictures_; }
  double seconds() const { return std::chrono::duration<double>(Clock::now() - opened_).count(); }

  void OnTimer() override {
    try {
      if (seconds() >= due_) tick();
    } catch (const std::exception&) {
      error_ = std::current_exception();
    }
    if (error_ || cli::is_interrupted()) Interactor->TerminateApp();
  }

  void OnChar() override {}

  void OnKeyPress() override {
    const std::string key = Interactor->GetKeySym() != nullptr ? Interactor->GetKeySym() : "";
    const int by = key == "Right" ? 1 : key == "Left" ? -1 : 0;
    if (key == "space" || by != 0) feed_.set_paused(is_paused_ = by != 0 || !is_paused_);
    if (by != 0) feed_.step(by);
    if (key == "c") looks_.colouring = static_cast<Colouring>((static_cast<int>(looks_.colouring) + 1) % 3);
    if (key == "w") looks_.has_wireframe = !looks_.has_wireframe;
    if (key == "s") looks_.has_springs = !looks_.has_springs;
    if (key == "f") looks_.has_forces = !looks_.has_forces;
    if (key == "v") fps_ = 180 - fps_;
    if (key == "r") refit();
    if (key == "q" || key == "Escape") Interactor->TerminateApp();
    is_stale_ = true;
  }

  void OnLeftButtonDown() override {
    const int* at = Interactor->GetEventPosition();
    const vtkNew<vtkCellPicker> picker;
    picker->SetTolerance(0.004);
    if (Interactor->GetControlKey() == 0 && picker->Pick(at[0], at[1], 0, &stage_.renderer()) != 0) {
      const Vector3 place(picker->GetPickPosition());
      Index point = 0;
      (points_of(*shot_.bodies).colwise() - place).colwise().squaredNorm().minCoeff(&point);
      if (feed_.grab(point)) grabbed_at_ = under_mouse(place);
    }
    if (!grabbed_at_) vtkInteractorStyleTrackballCamera::OnLeftButtonDown();
  }

  void OnMouseMove() override {
    if (!grabbed_at_) return vtkInteractorStyleTrackballCamera::OnMouseMove();
    feed_.drag_by(under_mouse(*grabbed_at_) - *grabbed_at_);
  }

  void OnLeftButtonUp() override {
    if (std::exchange(grabbed_at_, std::nullopt)) feed_.release();
    vtkInteractorStyleTrackballCamera::OnLeftButtonUp();
  }

  void OnExpose() override { is_stale_ = true; }
  void OnConfigure() override { is_stale_ = true; }

 private:
  using Clock = std::chrono::steady_clock;

  /// In the plane through a point that faces the camera.
  Vector3 under_mouse(const Vector3& through) {
    Eigen::Vector4d point;
    ComputeWorldToDisplay(&stage_.renderer(), through.x(), through.y(), through.z(), point.data());
    const int* at = Interactor->GetEventPosition();
    ComputeDisplayToWorld(&stage_.renderer(), at[0], at[1], point.z(), point.data());
    return point.head<3>();
  }

  void refit() {
    extent_ = {};
    extent_.add(shot_);
    stage_.aim(extent_, looks_.camera);
  }

  vtkCellArray* springs_if_wanted() {
    try {
      return looks_.has_springs ? feed_.springs() : nullptr;
    } catch (const InputError& error) {
      cli::print_error(error.what());
      looks_.has_springs = false;
      return nullptr;
    }
  }

  void tick() {
    const double now = seconds();
    due_ = std::max(due_ + 1.0 / fps_, now);
    if (std::optional<Shot> fresh = feed_.next(now - std::exchange(ticked_, now))) {
      shot_ = std::move(*fresh);
      is_stale_ = true;
    }
    if (is_stale_) set_stage();
    vtkCamera& camera = *stage_.renderer().GetActiveCamera();
    if (!std::exchange(is_stale_, false) && camera.GetMTime() == camera_drawn_) return;
    stage_.window().Render();
    camera_drawn_ = camera.GetMTime();
    ++pictures_;
  }

  void set_stage() {
    // The scales only grow, so that a colour keeps its meaning.
    if (looks_.colouring == Colouring::stress || looks_.has_forces) {
      extent_.add(shot_);
      extent_.points.clear();
    }
    vtkCellArray* springs = springs_if_wanted();
    stage_.show(shot_, springs, looks_, extent_);
    const std::string failure = feed_.failure();
    const std::string status = !failure.empty() ? "stopped, see the terminal" : is_paused_ ? "paused" : "";
    stage_.set_caption(fmt::format("{}t = {:.3f} s   at most {} pictures a second   {}", key_help, shot_.time,
                                   fps_, status));
    if (!failure.empty() && !std::exchange(has_told_failure_, true)) cli::print_error(failure);
  }

  Feed& feed_;
  Looks looks_;
  Stage stage_;
  int fps_;
  bool is_paused_;
  Shot shot_;
  Extent extent_;
  std::optional<Vector3> grabbed_at_;
  std::exception_ptr error_;
  Clock::time_point opened_ = Clock::now();
  double due_ = 0;
  double ticked_ = 0;
  vtkMTimeType camera_drawn_ = 0;
  long pictures_ = 0;
  bool is_stale_ = true;
  bool has_told_failure_ = false;
};

std::unique_ptr<Feed> open_feed(const cli::Arguments& arguments) {
  const std::filesystem::path given = arguments.operand;
  std::error_code error;
  if (given.extension() != ".pvd" && !is_directory(given, error))
    return live_feed(load_scene(arguments.operand, arguments.all("set")));
  if (arguments.has("set"))
    throw InputError("--set", "results cannot be changed", "Name their scene.toml to run it again, live.");
  return playback_feed(given);
}

}  // namespace

cli::Exit view(const cli::Arguments& arguments) {
  const Looks looks(arguments, {960, 720});
  const int fps = arguments.count("fps", 60);
  if (fps != 60 && fps != 120)
    throw InputError("--fps", fmt::format("it cannot be {}", fps), "Give 60 or 120.");
  const std::unique_ptr<Feed> feed = open_feed(arguments);
  if (!has_display()) {
    throw InputError("view", "there is no display to open a window on",
                     "Set DISPLAY, as `ssh -X` does, or draw results with `slipstick render`.");
  }
  cli::catch_interruptions();
  const auto session =
      vtkSmartPointer<Session>::Take(new Session(*feed, looks, fps, arguments.has("paused")));
  session->run();
  const bool has_failed = !feed->failure().empty();
  cli::print_result(arguments,
                    {{"status", has_failed              ? "failed"
                                : cli::is_interrupted() ? "interrupted"
                                                        : "ok"},
                     {"time", session->shot().time},
                     {"centre", cli::json_of(points_of(*session->shot().bodies).rowwise().mean())},
                     {"pictures", session->pictures()},
                     {"seconds", session->seconds()}},
                    "");
  return has_failed ? cli::Exit::failed : cli::is_interrupted() ? cli::Exit::interrupted : cli::Exit::done;
}

}  // namespace slipstick::viewer
