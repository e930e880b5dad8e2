#pragma once

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

// Loops for all threads. Their pieces never depend on the number of threads, so neither do results.
namespace slipstick {

inline bool has_threads() {
  return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) > 1 &&
         tbb::this_task_arena::max_concurrency() > 1;
}

/// While it waits for others, a thread must not take up another simulation's work: they would share its
/// buffers. One thread alone skips that, since the first call into TBB takes longer than a small problem.
template <class Work>
auto in_isolation(const Work& work) {
  return has_threads() ? tbb::this_task_arena::isolate(work) : work();
}

/// Calls `work(i)` for each i below `count`, in any order. `grain` is the number of items that take about
/// 20 µs; less than that is not worth waking a thread for.
template <class Work>
void for_each_index(std::size_t count, std::size_t grain, const Work& work) {
  const auto run = [&](const tbb::blocked_range<std::size_t>& range) {
    for (std::size_t i = range.begin(); i < range.end(); ++i) work(i);
  };
  const tbb::blocked_range<std::size_t> all(0, count, grain);
  if (count < 4 * grain || !has_threads()) return run(all);
  in_isolation([&] { tbb::parallel_for(all, run); });
}

/// Calls `work(begin, end)` for consecutive ranges of `size` items. From one call to the next, a thread gets
/// the same ranges and finds them in its cache, so this suits short passes over arrays.
template <class Work>
void for_each_range(std::ptrdiff_t count, std::ptrdiff_t size, const Work& work) {
  const std::ptrdiff_t ranges = (count + size - 1) / size;
  const auto run = [&](std::ptrdiff_t k) { work(k * size, std::min(count, (k + 1) * size)); };
  if (ranges >= 4 && has_threads())
    return in_isolation(
        [&] { tbb::parallel_for(std::ptrdiff_t{0}, ranges, run, tbb::static_partitioner()); });
  for (std::ptrdiff_t k = 0; k < ranges; ++k) run(k);
}

/// The same, with a call of `work(i)` for each item.
template <class Work>
void for_each_in_ranges(std::ptrdiff_t count, std::ptrdiff_t size, const Work& work) {
  for_each_range(count, size, [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
    for (std::ptrdiff_t i = begin; i < end; ++i) work(i);
  });
}

/// Adds up what `work(begin, end)` returns, in order.
template <class Work>
auto sum_over_ranges(std::ptrdiff_t count, std::ptrdiff_t size, const Work& work) {
  if (count <= size) return work(0, count);
  std::vector<decltype(work(0, 0))> parts((count + size - 1) / size);
  for_each_range(count, size,
                 [&](std::ptrdiff_t begin, std::ptrdiff_t end) { parts[begin / size] = work(begin, end); });
  return std::accumulate(parts.begin() + 1, parts.end(), parts.front());
}

/// As `for_each_index`, for long items, within `in_isolation` or another loop. A thread that waits there can
/// help here.
template <class Work>
void for_each_nested(std::size_t count, const Work& work) {
  if (count > 1 && has_threads()) return tbb::parallel_for(std::size_t{0}, count, work);
  for (std::size_t i = 0; i < count; ++i) work(i);
}

}  // namespace slipstick
