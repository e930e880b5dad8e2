#include <slipstick/errors.h>

#include "src/realtime/device.h"

#ifdef SLIPSTICK_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <mutex>
#include <vector>

namespace slipstick::particles {
namespace {

constexpr const char* kernel_source = R"cl(
#define GLOBAL __global
#define FUNCTION static inline
#define SCENE const Memory* m, const Parameters* p
#define VEC(x, y, z) ((float3)(x, y, z))
#define RAISE(to, x) do { if (*(to) < (x)) atomic_max(to, x); } while (0)
typedef float3 Vec;
)cl"
#include "kernels.inc"
    ;

/// In the order of Pass.
constexpr std::array kernel_names{"relax",       "start_step",      "end_step",      "trim_sail",
                                  "clear_table", "survey_particle", "mark_particle", "enclose_item",
                                  "hash_item",   "find_pairs",      "count_push",    "push_pair",
                                  "take_pushes", "watch_edge",      "bound_pair",    "finish_move"};

constexpr const char* driver_remedy =
    "Install your GPU's OpenCL driver, or pocl-opencl-icd to run the kernels on the CPU. Or set "
    "realtime.device = \"cpu\".";

/// The loader is opened when it is needed, so that the program starts on a machine without it.
void* opencl_library() {
  static void* const library = dlopen("libOpenCL.so.1", RTLD_NOW);
  return library;
}

#define CL(function) (reinterpret_cast<decltype(&(function))>(dlsym(opencl_library(), #function)))

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// The first GPU, or else the first device of any kind.
cl_device_id choose_device() {
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (opencl_library() == nullptr ||
      CL(clGetPlatformIDs)(platforms.size(), platforms.data(), &count) != CL_SUCCESS)
    return nullptr;
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform :
         std::span(platforms).first(std::min<std::size_t>(count, platforms.size()))) {
      if (cl_device_id device = nullptr;
          CL(clGetDeviceIDs)(platform, type, 1, &device, nullptr) == CL_SUCCESS)
        return device;
    }
  }
  return nullptr;
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, std::string place) : device_(device), place_(std::move(place)) {
    cl_int status = CL_SUCCESS;
    context_.reset(CL(clCreateContext)(nullptr, 1, &device_, nullptr, nullptr, &status));
    check(status, "open the device");
    queue_.reset(CL(clCreateCommandQueue)(context_.get(), device_, 0, &status));
    check(status, "make a queue");
    build_kernels();
    for (std::size_t b = 0; b < buffer_count; ++b) buffers_.emplace_back(nullptr, CL(clReleaseMemObject));
  }

  ~OpenClDevice() override { CL(clFinish)(queue_.get()); }
  OpenClDevice(const OpenClDevice&) = delete;
  OpenClDevice& operator=(const OpenClDevice&) = delete;

  void allocate(Buffer buffer, std::size_t bytes) override {
    const auto number = static_cast<cl_uint>(buffer);
    std::vector<std::byte> zeros(bytes + 64);
    cl_int status = CL_SUCCESS;
    cl_mem memory = CL(clCreateBuffer)(context_.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, zeros.size(),
                                       zeros.data(), &status);
    check(status, "allocate memory");
    buffers_[number].reset(memory);
    for (const Owned<cl_kernel>& kernel : kernels_) set_argument(kernel, number, std::array{memory});
  }

  void write(Buffer buffer, std::size_t offset, std::span<const std::byte> bytes) override {
    if (bytes.empty()) return;
    check(CL(clEnqueueWriteBuffer)(queue_.get(), handle(buffer), CL_TRUE, offset, bytes.size(), bytes.data(),
                                   0, nullptr, nullptr),
          "write to the device");
  }

  void read(Buffer buffer, std::size_t offset, std::span<std::byte> bytes) override {
    check(CL(clEnqueueReadBuffer)(queue_.get(), handle(buffer), CL_TRUE, offset, bytes.size(), bytes.data(),
                                  0, nullptr, nullptr),
          "read from the device");
  }

  void run(Pass pass, int items, const Parameters& parameters) override {
    if (items == 0) return;
    const Owned<cl_kernel>& kernel = kernels_[static_cast<std::size_t>(pass)];
    set_argument(kernel, buffer_count, parameters);
    set_argument(kernel, buffer_count + 1, items);
    // One size of group, since some drivers compile a kernel anew for each.
    const std::size_t group = 64;
    const std::size_t all = (items + group - 1) / group * group;
    check(enqueue_(queue_.get(), kernel.get(), 1, nullptr, &all, &group, 0, nullptr, nullptr),
          "run a kernel");
  }

  std::string name() const override {
    std::array<char, 256> text{};
    CL(clGetDeviceInfo)(device_, CL_DEVICE_NAME, text.size() - 1, text.data(), nullptr);
    return text.data();
  }

 private:
  void check(cl_int status, const char* work) const {
    if (status != CL_SUCCESS)
      throw SimulationError(place_, fmt::format("OpenCL could not {} (error {})", work, status),
                            driver_remedy);
  }

  cl_mem handle(Buffer buffer) const { return buffers_[static_cast<std::size_t>(buffer)].get(); }

  template <class Value>
  void set_argument(const Owned<cl_kernel>& kernel, cl_uint number, const Value& value) const {
    check(set_argument_(kernel.get(), number, sizeof(Value), &value), "pass an argument");
  }

  void build_kernels() {
    cl_int status = CL_SUCCESS;
    const char* source = kernel_source;
    const Owned<cl_program> program(
        CL(clCreateProgramWithSource)(context_.get(), 1, &source, nullptr, &status), CL(clReleaseProgram));
    check(status, "take the kernels");
    if (CL(clBuildProgram)(program.get(), 1, &device_, "-cl-std=CL1.2 -w", nullptr, nullptr) != CL_SUCCESS) {
      std::vector<char> log(1 << 16);
      CL(clGetProgramBuildInfo)
      (program.get(), device_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      throw SimulationError(place_,
                            fmt::format("the OpenCL driver cannot compile the kernels:\n{}", log.data()),
                            driver_remedy);
    }
    for (const std::string name : kernel_names) {
      kernels_.emplace_back(CL(clCreateKernel)(program.get(), (name + "_kernel").c_str(), &status),
                            CL(clReleaseKernel));
      check(status, "make a kernel");
    }
  }

  cl_device_id device_;
  std::string place_;
  decltype(&clSetKernelArg) set_argument_ = CL(clSetKernelArg);
  decltype(&clEnqueueNDRangeKernel) enqueue_ = CL(clEnqueueNDRangeKernel);
  Owned<cl_context> context_{nullptr, CL(clReleaseContext)};
  Owned<cl_command_queue> queue_{nullptr, CL(clReleaseCommandQueue)};
  std::vector<Owned<cl_kernel>> kernels_;
  std::vector<Owned<cl_mem>> buffers_;
};

}  // namespace

std::unique_ptr<Device> open_opencl(const std::string& place) {
  cl_device_id device = choose_device();
  if (device == nullptr)
    throw InputError(place, "realtime.device is \"opencl\", but no OpenCL driver offers a device",
                     driver_remedy);
  return std::make_unique<OpenClDevice>(device, place);
}

}  // namespace slipstick::particles

#else

std::unique_ptr<slipstick::particles::Device> slipstick::particles::open_opencl(const std::string& place) {
  throw InputError(place, "realtime.device is \"opencl\", but this build has no OpenCL",
                   "Install opencl-c-headers and build again, or set realtime.device = \"cpu\".");
}

#endif
