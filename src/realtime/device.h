#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "src/realtime/layout.h"

namespace slipstick::particles {

/// In the order of the members of Memory.
enum class Buffer { reals, wholes, slots, mesh, placements, frictions, table, boxes, pairs, awake };
inline constexpr std::size_t buffer_count = 10;

/// Each is the function of that name in a .cl file. `relax` is `pull_springs` and then
/// `move_particle`.
enum class Pass {
  relax,
  start_step,
  end_step,
  trim_sail,
  clear_table,
  survey_particle,
  mark_particle,
  enclose_item,
  hash_item,
  find_pairs,
  count_push,
  push_pair,
  take_pushes,
  watch_edge,
  bound_pair,
  finish_move
};

/// Where the particles are kept and the passes run. Calls take effect in their order.
class Device {
 public:
  virtual ~Device() = default;

  /// Fills it with zeros.
  virtual void allocate(Buffer buffer, std::size_t bytes) = 0;
  virtual void write(Buffer buffer, std::size_t offset, std::span<const std::byte> bytes) = 0;
  virtual void read(Buffer buffer, std::size_t offset, std::span<std::byte> bytes) = 0;
  virtual void run(Pass pass, int items, const Parameters& parameters) = 0;
  virtual std::string name() const = 0;
};

std::unique_ptr<Device> open_cpu();

/// Takes a GPU if there is one. Throws InputError, at `place`, if there is no device or this build lacks
/// OpenCL.
std::unique_ptr<Device> open_opencl(const std::string& place);

}  // namespace slipstick::particles
