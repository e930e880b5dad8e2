#include "fem/linear/elimination.h"

#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <new>
#include <utility>

#include "geometry/simd/parallel.h"

namespace slipstick {
namespace {

std::size_t padded(int count) { return (count + tile_size - 1) / tile_size * tile_size; }

}  // namespace

Elimination::Elimination(const Eigen::SparseMatrix<double>& lower, int block)
    : front_of(lower.rows()), row_of(lower.rows()) {
  const Supernodes supernodes = find_supernodes(lower, block);
  add_fronts(supernodes, block);
  link_rows(supernodes, block, lower);
  divide_into_tasks();
}

void Elimination::add_fronts(const Supernodes& supernodes, int block) {
  for (int f = 0; f < std::ssize(supernodes.rows); ++f) {
    const int own = supernodes.starts[f + 1] - supernodes.starts[f];
    const int handed_up = block * (static_cast<int>(supernodes.rows[f].size()) - own);
    const PanelSize size{padded(block * own), padded(block * own) + padded(handed_up)};
    if (size.width * size.height > std::numeric_limits<int>::max()) throw std::bad_alloc();
    Front& front = fronts.emplace_back(
        Front{.size = size, .handed_up = handed_up, .first_row = links.size(), .first_value = value_count});
    if (handed_up > 0) {
      const auto after = std::ranges::upper_bound(supernodes.starts, supernodes.rows[f][own]);
      front.parent = static_cast<int>(after - supernodes.starts.begin()) - 1;
    }
    links.resize(links.size() + size.height, none);
    for (int row = 0; row < block * own; ++row) {
      const int unknown = block * supernodes.order[supernodes.starts[f] + row / block] + row % block;
      if (unknown >= std::ssize(front_of)) continue;
      links[front.first_row + row] = unknown;
      front_of[unknown] = f;
      row_of[unknown] = row;
    }
    value_count += size.packed();
    operations += (std::pow(size.height, 3) - std::pow(size.height - size.width, 3)) / 3;
  }
  for (int f = static_cast<int>(fronts.size()); f-- > 0;) {
    Front& front = fronts[f];
    front.path_width = front.size.width;
    if (front.parent == none) continue;
    front.path_width += fronts[front.parent].path_width;
    front.next_sibling = std::exchange(fronts[front.parent].first_child, f);
  }
}

void Elimination::link_rows(const Supernodes& supernodes, int block,
                            const Eigen::SparseMatrix<double>& lower) {
  // An entry belongs to the front that first eliminates its row or its column.
  const int* starts = lower.outerIndexPtr();
  const int* rows = lower.innerIndexPtr();
  const auto for_each_entry = [&](const auto& visit) {
    for (int column = 0; column < lower.cols(); ++column) {
      for (int k = starts[column]; k < starts[column + 1]; ++k)
        visit(fronts[std::min(front_of[rows[k]], front_of[column])], k, column);
    }
  };
  for_each_entry([](Front& front, int /*source*/, int /*column*/) { ++front.entry_count; });
  std::size_t count = 0;
  for (Front& front : fronts) {
    front.first_entry = count;
    count += std::exchange(front.entry_count, 0);
  }
  entries.resize(count);
  for_each_entry([&](Front& front, int source, int column) {
    entries[front.first_entry + front.entry_count++] = {source, column};
  });

  // By unknown: its row in the front at hand.
  std::vector<int> local(block * supernodes.order.size());
  const auto unknown_at = [&](int position, int k) { return block * supernodes.order[position] + k % block; };
  for (int f = 0; f < std::ssize(fronts); ++f) {
    const Front& front = fronts[f];
    const int own = block * (supernodes.starts[f + 1] - supernodes.starts[f]);
    for (int k = 0; k < own + front.handed_up; ++k)
      local[unknown_at(supernodes.rows[f][k / block], k)] =
          k < own ? k : k - own + static_cast<int>(front.size.width);
    for (Entry& entry : std::span(entries).subspan(front.first_entry, front.entry_count)) {
      const auto [column, row] = std::minmax(local[entry.place], local[rows[entry.source]]);
      entry.place = column * static_cast<int>(front.size.height) + row;
    }
    for (int c = front.first_child; c != none; c = fronts[c].next_sibling) {
      const Front& child = fronts[c];
      const auto handed = std::span(supernodes.rows[c]).last(child.handed_up / block);
      for (int k = 0; k < child.handed_up; ++k)
        links[child.first_row + child.size.width + k] = local[unknown_at(handed[k / block], k)];
    }
  }
}

void Elimination::divide_into_tasks() {
  const std::size_t grain = value_count / 64;
  std::vector<std::size_t> weights(fronts.size());
  std::vector<int> task_of(fronts.size(), none);
  std::vector<int> front_above;
  std::size_t open_weight = grain;
  for (int f = 0; f < std::ssize(fronts); ++f) {
    const int parent = fronts[f].parent;
    weights[f] += fronts[f].size.packed();
    if (parent != none) weights[parent] += weights[f];
  }
  for (int f = 0, begin = 0; f < std::ssize(fronts); ++f) {
    const int parent = fronts[f].parent;
    if (parent != none && weights[parent] <= grain) continue;
    if (open_weight + weights[f] > grain || front_above.back() != parent) {
      tasks_.push_back({begin});
      front_above.push_back(parent);
      open_weight = 0;
    }
    open_weight += weights[f];
    begin = tasks_.back().end = f + 1;
    task_of[f] = static_cast<int>(tasks_.size()) - 1;
  }
  for (int t = 0; t < std::ssize(tasks_); ++t) {
    if (front_above[t] == none) continue;
    tasks_[t].parent = task_of[front_above[t]];
    tasks_[tasks_[t].parent].children.push_back(t);
  }
}

void Elimination::upwards(bool is_long, const std::function<void(int)>& visit) const {
  if (!is_long || !has_threads()) {
    return in_isolation([&] {
      for (int f = 0; f < std::ssize(fronts); ++f) visit(f);
    });
  }
  std::vector<std::atomic<std::size_t>> finished_children(tasks_.size());
  // The thread that finishes a task's last child goes on with that task.
  const auto climb = [&](std::size_t first) {
    if (!tasks_[first].children.empty()) return;
    for (const Task* task = &tasks_[first];; task = &tasks_[task->parent]) {
      for (int f = task->begin; f < task->end; ++f) visit(f);
      if (task->parent == none || ++finished_children[task->parent] < tasks_[task->parent].children.size())
        return;
    }
  };
  in_isolation([&] { for_each_nested(tasks_.size(), climb); });
}

void Elimination::downwards(bool is_long, const std::function<void(int)>& visit) const {
  if (!is_long || !has_threads()) {
    for (int f = static_cast<int>(fronts.size()); f-- > 0;) visit(f);
    return;
  }
  std::vector<const Task*> roots;
  for (const Task& task : tasks_) {
    if (task.parent == none) roots.push_back(&task);
  }
  in_isolation([&] {
    tbb::parallel_for_each(roots, [&](const Task* task, tbb::feeder<const Task*>& feeder) {
      for (int f = task->end; f-- > task->begin;) visit(f);
      for (const int child : task->children) feeder.add(&tasks_[child]);
    });
  });
}

}  // namespace slipstick
