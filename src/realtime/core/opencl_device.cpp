#include <slipstick/errors.h>

#include "src/realtime/core/gpu_devices.h"

#ifdef SLIPSTICK_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <mutex>
#include <sstream>

#include "src/realtime/core/device.h"
#include "src/realtime/core/embed.h"

// The assembler finds these from the repository's root, which is on the include path.
SLIPSTICK_EMBED(slipstick_opencl_source, R"(
  .incbin "src/realtime/kernels/opencl_dialect.cl"
  .incbin "src/realtime/kernels/layout.cl"
  .incbin "src/realtime/kernels/pass_list.cl"
  .incbin "src/realtime/kernels/particles.cl"
  .incbin "src/realtime/kernels/search.cl"
  .incbin "src/realtime/kernels/pairs.cl"
  .incbin "src/realtime/kernels/gpu_kernels.cl")");

namespace slipstick::particles {
namespace {

constexpr const char* opencl_remedy =
    "Install your GPU's OpenCL driver, or pocl-opencl-icd to run the kernels on the CPU.";

void* opencl_library() {
  static void* const library = dlopen("libOpenCL.so.1", RTLD_NOW);
  return library;
}

#define CL(function) (reinterpret_cast<decltype(&(function))>(dlsym(opencl_library(), #function)))

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// The devices of all platforms.
std::vector<cl_device_id> opencl_handles() {
  // Some drivers cannot be started by two threads at once.
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  cl_uint count = 0;
  if (opencl_library() == nullptr || CL(clGetPlatformIDs)(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  CL(clGetPlatformIDs)(count, platforms.data(), nullptr);
  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    devices.resize(devices.size() + count);
    CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, count, &*(devices.end() - count), nullptr);
  }
  return devices;
}

template <class Value>
Value property_of(cl_device_id device, cl_device_info property) {
  Value value{};
  CL(clGetDeviceInfo)(device, property, sizeof(value), &value, nullptr);
  return value;
}

std::string text_of(cl_device_id device, cl_device_info property) {
  return property_of<std::array<char, 1024>>(device, property).data();
}

/// `version` is as drivers give it: "OpenCL 1.2 ..." or "OpenCL C 1.2 ...".
bool is_recent(const std::string& version) {
  const std::size_t first_digit = std::min(version.find_first_of("0123456789"), version.size());
  std::pair number(0, 0);
  char point = 0;
  std::istringstream(version.substr(first_digit)) >> number.first >> point >> number.second;
  return number >= std::pair(1, 2);
}

DeviceList list_opencl() {
  DeviceList list{{}, "no OpenCL driver offers a device", opencl_remedy};
  for (cl_device_id device : opencl_handles()) {
    DeviceInfo info{"opencl:" + std::to_string(list.devices.size()), text_of(device, CL_DEVICE_NAME),
                    text_of(device, CL_DEVICE_VERSION),
                    (property_of<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0, ""};
    for (const std::string& version : {text_of(device, CL_DEVICE_OPENCL_C_VERSION), info.version}) {
      if (!is_recent(version))
        info.fault = "is too old: it has " + version + ", and the kernels need 1.2 or later";
    }
    list.devices.push_back(info);
  }
  return list;
}

class OpenClDevice final : public Device {
 public:
  OpenClDevice(cl_device_id device, std::string name, std::string place)
      : device_(device), name_(std::move(name)), place_(std::move(place)) {
    cl_int status = CL_SUCCESS;
    context_.reset(CL(clCreateContext)(nullptr, 1, &device_, nullptr, nullptr, &status));
    check(status, "open the device");
    queue_.reset(CL(clCreateCommandQueue)(context_.get(), device_, 0, &status));
    check(status, "make a queue");
    build_kernels();
    for (std::size_t b = 0; b < buffer_count; ++b) buffers_.emplace_back(nullptr, CL(clReleaseMemObject));
  }

  ~OpenClDevice() override {
    for (const auto& [memory, address] : host_memory_)
      CL(clEnqueueUnmapMemObject)(queue_.get(), memory.get(), address, 0, nullptr, nullptr);
    CL(clFinish)(queue_.get());
  }

  void allocate(Buffer buffer, std::size_t bytes) override {
    const auto number = static_cast<cl_uint>(buffer);
    // A buffer cannot be empty, and the pattern must divide its size.
    const cl_int zero = 0;
    const std::size_t size = (bytes / sizeof(zero) + 1) * sizeof(zero);
    buffers_[number] = create_buffer(CL_MEM_READ_WRITE, size);
    check(CL(clEnqueueFillBuffer)(queue_.get(), handle(buffer), &zero, sizeof(zero), 0, size, 0, nullptr,
                                  nullptr),
          "allocate memory");
    for (const Owned<cl_kernel>& kernel : kernels_) set_argument(kernel, number, std::array{handle(buffer)});
  }

  /// Drivers lock the pages of a buffer that they have allocated on the host themselves.
  std::byte* allocate_host(std::size_t bytes) override {
    Owned<cl_mem> memory = create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
    cl_int status = CL_SUCCESS;
    void* address = CL(clEnqueueMapBuffer)(queue_.get(), memory.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                           bytes, 0, nullptr, nullptr, &status);
    check(status, "allocate host memory");
    host_memory_.emplace_back(std::move(memory), address);
    return static_cast<std::byte*>(address);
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

  void run(Pass pass, const Parameters& parameters) override {
    const Owned<cl_kernel>& kernel = kernels_[static_cast<std::size_t>(pass)];
    set_argument(kernel, buffer_count, parameters);
    const std::size_t group = traits_of(pass).threads_in_group();
    const std::size_t all = group * traits_of(pass).groups(parameters);
    check(enqueue_(queue_.get(), kernel.get(), 1, nullptr, &all, &group, 0, nullptr, nullptr),
          "run a kernel");
  }

  std::string name() const override { return name_; }

 private:
  void check(cl_int status, const char* work) const {
    if (status == CL_SUCCESS) return;
    throw SimulationError(place_,
                          std::string("OpenCL could not ") + work + " (error " + std::to_string(status) + ")",
                          "Check that " + name_ + " has memory free, or choose another device.");
  }

  cl_mem handle(Buffer buffer) const { return buffers_[static_cast<std::size_t>(buffer)].get(); }

  Owned<cl_mem> create_buffer(cl_mem_flags flags, std::size_t bytes) const {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> memory(CL(clCreateBuffer)(context_.get(), flags, bytes, nullptr, &status),
                         CL(clReleaseMemObject));
    check(status, "allocate memory");
    return memory;
  }

  template <class Value>
  void set_argument(const Owned<cl_kernel>& kernel, cl_uint number, const Value& value) const {
    check(set_argument_(kernel.get(), number, sizeof(Value), &value), "pass an argument");
  }

  void build_kernels() {
    cl_int status = CL_SUCCESS;
    const char* source = slipstick_opencl_source;
    const Owned<cl_program> program(
        CL(clCreateProgramWithSource)(context_.get(), 1, &source, nullptr, &status), CL(clReleaseProgram));
    check(status, "take the kernels");
    std::string options = "-cl-std=CL1.2 -w";
    if ((property_of<cl_device_fp_config>(device_, CL_DEVICE_SINGLE_FP_CONFIG) &
         CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0)
      options += " -cl-fp32-correctly-rounded-divide-sqrt";
    if (CL(clBuildProgram)(program.get(), 1, &device_, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      std::vector<char> log(1 << 16);
      const auto read_log = CL(clGetProgramBuildInfo);
      read_log(program.get(), device_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      throw SimulationError(place_,
                            std::string("the OpenCL driver cannot compile the kernels:\n") + log.data(),
                            "Update the driver, or choose another device.");
    }
    for (const PassTraits& pass : pass_traits) {
      kernels_.emplace_back(CL(clCreateKernel)(program.get(), pass.kernel_name().c_str(), &status),
                            CL(clReleaseKernel));
      check(status, "make a kernel");
    }
  }

  cl_device_id device_;
  std::string name_;
  std::string place_;
  decltype(&clSetKernelArg) set_argument_ = CL(clSetKernelArg);
  decltype(&clEnqueueNDRangeKernel) enqueue_ = CL(clEnqueueNDRangeKernel);
  Owned<cl_context> context_{nullptr, CL(clReleaseContext)};
  Owned<cl_command_queue> queue_{nullptr, CL(clReleaseCommandQueue)};
  std::vector<Owned<cl_kernel>> kernels_;
  std::vector<Owned<cl_mem>> buffers_;
  std::vector<std::pair<Owned<cl_mem>, void*>> host_memory_;
};

std::unique_ptr<Device> open_opencl(int number, const DeviceInfo& info, const std::string& place) {
  return std::make_unique<OpenClDevice>(opencl_handles().at(number), info.label(), place);
}

}  // namespace

const Backend opencl_backend{"opencl", list_opencl, open_opencl};

}  // namespace slipstick::particles

#else

const slipstick::particles::Backend slipstick::particles::opencl_backend{
    "opencl",
    [] { return DeviceList{{}, "this build has no OpenCL", "Install opencl-c-headers and build again."}; },
    nullptr};

#endif
