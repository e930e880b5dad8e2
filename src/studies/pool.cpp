#include "src/studies/pool.h"

#include <fmt/format.h>
#include <poll.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace slipstick {
namespace {

long number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

/// mpirun and srun each say how many tasks they started. Slurm's count alone is not enough: a shell inside a
/// job step has it too, and without PMIx the tasks cannot find each other.
long launched_tasks() {
  return std::max({number_in("OMPI_COMM_WORLD_SIZE"), number_in("PMI_SIZE"),
                   std::getenv("PMIX_RANK") != nullptr ? number_in("SLURM_STEP_NUM_TASKS") : 0});
}

}  // namespace

bool is_under_launcher() { return launched_tasks() > 1; }

Pool::Pool(const Work& work, int cores) {
  if (!is_under_launcher() && number_in("SLURM_STEP_NUM_TASKS") > 1 && number_in("SLURM_PROCID") > 0) {
    throw InputError("srun", "it started several tasks that cannot reach each other, so only the first works",
                     "Add --mpi=pmix, or start them with mpirun.");
  }
  // The workers come first, since some networks forbid a fork once MPI runs.
  workers_.resize(is_under_launcher() ? 1 : cores);
  for (auto& worker : workers_) worker = std::make_unique<Worker>(work);
  if (!is_under_launcher()) return;
  if (ranks_.emplace().count() > 1) return;
  throw InputError(
      "mpiexec",
      fmt::format("it started {} tasks, but each is alone, since it belongs to another MPI library",
                  launched_tasks()),
      "Use the launcher of the MPI that Slipstick was built with, such as mpirun.openmpi.");
}

Pool::~Pool() {
  workers_.clear();
  if (!ranks_ || !leads()) return;
  // An empty message means stop. Each rank answers last with one. Results that were on their way are dropped.
  for (int rank = 1; rank < ranks_->count(); ++rank) Ranks::send(rank, "");
  for (int stopped = 1; stopped < ranks_->count();) {
    if (const auto message = Ranks::try_receive(); message && message->second.empty()) ++stopped;
  }
}

void Pool::serve() {
  for (;;) {
    if (wait_for_workers(1)) Ranks::send(0, workers_.front()->finish().packed());
    const auto message = Ranks::try_receive();
    if (!message) continue;
    if (message->second.empty()) return Ranks::send(0, "");
    workers_.front()->start(message->second);
  }
}

void Pool::start(std::size_t slot, const std::string& task) {
  if (own_work_) {
    own_task_ = task;
    return;
  }
  slot < workers_.size() ? workers_[slot]->start(task) : Ranks::send(static_cast<int>(slot), task);
}

std::optional<std::pair<std::size_t, Delivery>> Pool::collect() {
  if (own_work_) return std::pair(0, Delivery{false, own_work_(own_task_)});
  std::optional<std::size_t> slot = wait_for_workers(ranks_ ? 0 : 100);
  if (!slot && ranks_) {
    if (const auto message = Ranks::try_receive())
      return std::pair(message->first, Delivery::unpack(message->second));
    slot = wait_for_workers(1);
  }
  if (!slot) return std::nullopt;
  return std::pair(*slot, workers_[*slot]->finish());
}

std::optional<std::size_t> Pool::wait_for_workers(int milliseconds) const {
  std::vector<pollfd> sockets;
  sockets.reserve(workers_.size());
  for (const auto& worker : workers_) sockets.push_back({worker->descriptor(), POLLIN, 0});
  if (poll(sockets.data(), sockets.size(), milliseconds) <= 0) return std::nullopt;
  return std::ranges::find_if(sockets, [](const pollfd& socket) { return socket.revents != 0; }) -
         sockets.begin();
}

}  // namespace slipstick
