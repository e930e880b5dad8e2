#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "src/studies/ranks.h"
#include "src/studies/worker.h"

namespace slipstick {

/// Whether this process is one of several MPI ranks.
bool is_under_launcher();

/// The places where tasks can run: workers on this machine or, under an MPI launcher, one for each rank.
class Pool {
 public:
  /// Under a launcher this starts MPI and ignores `cores`. Without one it never touches MPI.
  Pool(const Work& work, int cores);

  /// One slot, whose tasks run in this process while `collect` waits. It suits a host that may not fork.
  explicit Pool(Work work) : own_work_(std::move(work)) {}

  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// All ranks but the first only call `serve`, which returns when the first one's pool is gone.
  bool leads() const { return !ranks_ || ranks_->own() == 0; }
  void serve();

  std::size_t size() const {
    return std::max<std::size_t>(
        {1, workers_.size(), static_cast<std::size_t>(ranks_ ? ranks_->count() : 0)});
  }
  void start(std::size_t slot, const std::string& task);

  /// A slot whose task has ended, if one does within a moment.
  std::optional<std::pair<std::size_t, Delivery>> collect();

 private:
  std::optional<std::size_t> wait_for_workers(int milliseconds) const;

  std::vector<std::unique_ptr<Worker>> workers_;
  Work own_work_;
  std::string own_task_;
  std::optional<Ranks> ranks_;  ///< Only under a launcher.
};

}  // namespace slipstick
