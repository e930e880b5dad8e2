#pragma once

#include <slipstick/types.h>

#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

namespace slipstick {

/// The bytes of a regular file. Throws InputError if it cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Reads words, numbers and binary values from a mesh file, and fails with the file's name and line.
/// It skips a byte-order mark, takes any line ending, and ignores the locale.
class Scanner {
 public:
  /// Text from `comment` to the end of its line counts as white space.
  explicit Scanner(const std::filesystem::path& path, char comment = '\0');

  bool at_end();
  bool at_line_end();
  std::size_t bytes_left() const { return text_.size() - position_; }
  std::string_view rest() const { return std::string_view(text_).substr(position_); }

  std::string_view word();
  void expect(std::string_view keyword);
  double real();
  Vector3 point();
  long integer() { return to_integer(word()); }
  long to_integer(std::string_view text) const;

  /// Moves to the start of the next line.
  void skip_line();
  void skip_bytes(std::size_t count);

  template <class T>
  T binary() {
    T value{};
    is_binary_ = true;
    skip_bytes(sizeof(T));
    std::memcpy(&value, text_.data() + position_ - sizeof(T), sizeof(T));
    return value;
  }

  /// Returns a count from a header, after checking that the file is long enough for that many items.
  long plausible(long count) const;
  double finite(double value) const;

  [[noreturn]] void fail(const std::string& cause,
                         const std::string& remedy = "Correct the file there, or export it again.") const;

 private:
  void skip_space(bool across_lines);
  [[noreturn]] void fail_truncated() const;

  std::string name_;
  std::string text_;
  std::size_t position_ = 0;
  char comment_;
  bool is_binary_ = false;
};

std::string lower_case(std::string_view text);

}  // namespace slipstick
