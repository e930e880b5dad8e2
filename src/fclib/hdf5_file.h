#pragma once

#include <slipstick/types.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace slipstick {

/// Flat datasets of an HDF5 file, by their paths.
class Hdf5File {
 public:
  /// Opens a file to read. Throws InputError, as do all the reads.
  explicit Hdf5File(const std::filesystem::path& path);

  /// Starts an empty file in memory.
  Hdf5File();
  ~Hdf5File();
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;

  bool has(const std::string& path) const;
  std::vector<long> integers(const std::string& path) const;
  long integer(const std::string& path) const;
  Vector reals(const std::string& path) const;
  [[noreturn]] void reject(const std::string& path, const std::string& cause,
                           const std::string& remedy = "Export or fetch the problem again.") const;

  void write(const std::string& path, std::span<const int> values);
  void write(const std::string& path, std::span<const double> values);
  void write_text(const std::string& path, const std::string& text);
  std::string bytes() const;

 private:
  template <class Values>
  Values read(const std::string& path, std::int64_t type) const;
  void write(const std::string& path, std::int64_t type, std::size_t count, const void* values) const;

  std::string name_;
  std::int64_t file_;
};

}  // namespace slipstick
