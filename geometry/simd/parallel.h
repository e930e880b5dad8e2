#pragma once

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstddef>

namespace slipstick {

inline bool is_worth_threads(std::size_t count, std::size_t grain) {
  return count >= 4 * grain && tbb::this_task_arena::max_concurrency() > 1 &&
         tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) > 1;
}

/// Calls `work(i)` for each i below `count`, in any order. `grain` is the number of items that take about
/// 20 µs; less than that is not worth waking a thread for.
template <class Work>
void for_each_index(std::size_t count, std::size_t grain, const Work& work) {
  const auto run = [&](const tbb::blocked_range<std::size_t>& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) work(i);
  };
  const tbb::blocked_range<std::size_t> all(0, count, grain);
  if (!is_worth_threads(count, grain)) return run(all);
  // While it waits, this thread must not take up another simulation's work: they would share its buffers.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(all, run); });
}

}  // namespace slipstick
