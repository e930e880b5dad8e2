#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>

#include "geometry/io/scanner.h"

namespace slipstick::testing {

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "slipstick-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code error;
  remove_all(path_, error);
}

std::filesystem::path TempFolder::write(const std::string& name, const std::string& bytes) const {
  create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

std::string TempFolder::read(const std::string& name) const { return read_file(path_ / name); }

std::filesystem::path source_file(const std::string& name) {
  return std::filesystem::path(SLIPSTICK_SOURCE) / name;
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace slipstick::testing
