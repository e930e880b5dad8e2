#pragma once

#include "src/viewer/shots.h"

namespace slipstick::viewer {

/// Where a window's shots come from.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Nothing if it is the same as before. `seconds` have passed since the last call.
  virtual std::optional<Shot> next(double seconds) = 0;

  /// Of the latest shot. Throws InputError if they cannot be had.
  virtual vtkCellArray* springs() = 0;

  /// Some that show how far things will go.
  virtual std::vector<Shot> preview() = 0;

  virtual void set_paused(bool is_paused) = 0;

  /// While it is paused. Only results can go back.
  virtual void step(int by) = 0;

  /// Takes hold at a point of the latest shot. False if it cannot be pulled.
  virtual bool grab(Index /*point*/) { return false; }
  virtual void drag_by(const Vector3& /*offset*/) {}
  virtual void release() {}

  /// Why it has stopped, or empty.
  virtual std::string failure() const { return ""; }
};

/// It runs on a thread of its own, and prints its warnings. Both start paused.
std::unique_ptr<Feed> live_feed(SceneSpec scene);

/// It plays in real time, over and over.
std::unique_ptr<Feed> playback_feed(const std::filesystem::path& results);

}  // namespace slipstick::viewer
