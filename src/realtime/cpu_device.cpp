#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "geometry/simd/parallel.h"
#include "src/realtime/device.h"
#include "src/realtime/spring_kernels.h"

namespace slipstick::particles {
namespace passes {

// What the passes need of OpenCL C.

struct Vec {
  float x, y, z;
};

inline Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec operator*(float s, Vec a) { return {s * a.x, s * a.y, s * a.z}; }
inline float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec cross(Vec a, Vec b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline int as_int(float x) { return std::bit_cast<int>(x); }
inline float as_float(int x) { return std::bit_cast<float>(x); }
inline int atomic_add(int* to, int x) { return std::atomic_ref(*to).fetch_add(x, std::memory_order_relaxed); }
inline int atomic_xchg(int* to, int x) { return std::atomic_ref(*to).exchange(x, std::memory_order_relaxed); }

template <class Order>
void atomic_improve(int* to, int x, Order is_better) {
  const std::atomic_ref shared(*to);
  for (int seen = shared.load(std::memory_order_relaxed); is_better(x, seen);) {
    if (shared.compare_exchange_weak(seen, x, std::memory_order_relaxed)) return;
  }
}

inline void atomic_min(int* to, int x) { atomic_improve(to, x, std::less()); }

using std::cbrt, std::copysign, std::fabs, std::max, std::min, std::sqrt;

#define FUNCTION [[gnu::always_inline]] inline
#define SCENE [[maybe_unused]] const Memory *m, [[maybe_unused]] const Parameters *p
#define VEC(x, y, z) (Vec{x, y, z})
#define RAISE(to, x) atomic_improve(to, x, std::greater())
// Each builds on those before it.
// clang-format off
#include "src/realtime/passes.cl"
#include "src/realtime/search.cl"
#include "src/realtime/pairs.cl"
// clang-format on

}  // namespace passes

namespace {

class CpuDevice final : public Device {
 public:
  void allocate(Buffer buffer, std::size_t bytes) override {
    buffers_[static_cast<std::size_t>(buffer)].assign(bytes / sizeof(Line) + 1, {});
    memory_ = {
        data<float>(Buffer::reals), data<int>(Buffer::wholes),           data<SpringSlot>(Buffer::slots),
        data<int>(Buffer::mesh),    data<Placement>(Buffer::placements), data<float>(Buffer::frictions),
        data<int>(Buffer::table),   data<float>(Buffer::boxes),          data<Pair>(Buffer::pairs),
        data<int>(Buffer::awake)};
  }

  void write(Buffer buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    std::ranges::copy(bytes, data<std::byte>(buffer) + offset);
  }

  void read(Buffer buffer, std::size_t offset, std::span<std::byte> bytes) override {
    std::copy_n(data<std::byte>(buffer) + offset, bytes.size(), bytes.data());
  }

  void run(Pass pass, int items, const Parameters& parameters) override {
    // In the order of Pass, with the items that take about 20 µs.
    static constexpr std::array runners{&CpuDevice::relax,
                                        &CpuDevice::for_all<passes::start_step, 2048>,
                                        &CpuDevice::for_all<passes::end_step, 8192>,
                                        &CpuDevice::for_all<passes::trim_sail, 512>,
                                        &CpuDevice::for_all<passes::clear_table, 2048>,
                                        &CpuDevice::for_all<passes::survey_particle, 256>,
                                        &CpuDevice::for_all<passes::mark_particle, 128>,
                                        &CpuDevice::for_all<passes::enclose_item, 2048>,
                                        &CpuDevice::for_all<passes::hash_item, 2048>,
                                        &CpuDevice::for_all<passes::find_pairs, 64>,
                                        &CpuDevice::for_all<passes::count_push, 2048>,
                                        &CpuDevice::for_all<passes::push_pair, 2048>,
                                        &CpuDevice::for_all<passes::take_pushes, 2048>,
                                        &CpuDevice::for_all<passes::watch_edge, 4096>,
                                        &CpuDevice::for_all<passes::bound_pair, 1024>,
                                        &CpuDevice::for_all<passes::finish_move, 2048>};
    (this->*runners.at(static_cast<std::size_t>(pass)))(items, parameters);
  }

  std::string name() const override { return "cpu"; }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  template <class T>
  T* data(Buffer buffer) {
    return reinterpret_cast<T*>(buffers_[static_cast<std::size_t>(buffer)].data());
  }

  template <void (*work)(const Memory*, const Parameters*, int), int grain>
  void for_all(int items, const Parameters& parameters) {
    for_each_index((items + grain - 1) / grain, 1, [&](std::size_t range) {
      // Copies, which the compiler knows that no store can change.
      const Memory memory = memory_;
      const Parameters own = parameters;
      const int begin = static_cast<int>(range) * grain;
      for (int i = begin; i < std::min(items, begin + grain); ++i) work(&memory, &own, i);
    });
  }

  /// The two passes write other planes than they read of neighbours, so a range goes through both while it is
  /// in the cache.
  void relax(int items, const Parameters& parameters) {
    for_each_range((items + block_size - 1) / block_size, 64, [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
      std::uint64_t left = relax_blocks(memory_, parameters, static_cast<int>(begin), static_cast<int>(end));
      const Memory memory = memory_;
      const Parameters own = parameters;
      const float* slack = passes::real_at(&memory, &own, slack_plane, 0);
      for (; left != 0; left &= left - 1) {
        const int first = (static_cast<int>(begin) + std::countr_zero(left)) * block_size;
        for (int i = first; i < std::min(items, first + block_size); ++i) {
          if (slack[i] < 0) passes::move_particle(&memory, &own, i);
        }
      }
    });
  }

  std::array<std::vector<Line>, buffer_count> buffers_;
  Memory memory_{};
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace slipstick::particles
