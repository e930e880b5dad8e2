#pragma once

#include <gmock/gmock.h>
#include <slipstick/errors.h>

#include <filesystem>
#include <functional>
#include <string>

namespace slipstick::testing {

/// A new folder that goes away with the object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

 private:
  std::filesystem::path path_;
};

std::filesystem::path source_file(const std::string& name);

/// The message of the InputError that `work` throws, or "accepted".
std::string refusal(const std::function<void()>& work);

using ::testing::AllOf;
using ::testing::HasSubstr;

}  // namespace slipstick::testing
