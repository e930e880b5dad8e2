#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace slipstick {

/// Does one task and returns its result. Both are bytes, so that they can travel between processes.
using Work = std::function<std::string(const std::string& task)>;

/// What became of a task: its result, or else how its process ended.
struct Delivery {
  bool crashed = false;
  std::string bytes;

  std::string packed() const { return (crashed ? '!' : '=') + bytes; }
  static Delivery unpack(const std::string& packed) { return {packed.front() == '!', packed.substr(1)}; }
};

/// A helper process that starts a fresh process for each task, so a crash or a leak ends with its task. It
/// must be made before this process has threads, and dies with it.
class Worker {
 public:
  explicit Worker(Work work);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void start(const std::string& task) const;

  /// Turns readable when the task has ended.
  int descriptor() const { return socket_; }

  /// Waits for the task to end.
  Delivery finish();

 private:
  void launch();
  void dismiss() const;

  Work work_;
  pid_t process_ = -1;
  int socket_ = -1;
};

}  // namespace slipstick
