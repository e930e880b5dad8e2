#pragma once

#include <slipstick/errors.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

namespace slipstick::testing {

/// Where a fuzzer saves each input for a reader to open. SLIPSTICK_FUZZ names the reader.
class TrialFolder {
 public:
  TrialFolder() { create_directories(path_); }
  ~TrialFolder() { remove_all(path_); }
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

  std::filesystem::path write(const std::string& name, std::string_view bytes) const {
    std::filesystem::remove(path_ / name);
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

  static std::string reader() {
    const char* name = std::getenv("SLIPSTICK_FUZZ");
    if (name == nullptr) throw std::logic_error("set SLIPSTICK_FUZZ, or run .ci/fuzz");
    return name;
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("slipstick-fuzz-" + std::to_string(getpid()));
};

}  // namespace slipstick::testing
