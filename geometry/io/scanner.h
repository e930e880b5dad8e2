#pragma once

#include <slipstick/types.h>

#include <bit>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace slipstick {

/// Bytes. Meshes and checkpoints may be large; scenes and tables are text that people write.
inline constexpr std::size_t max_data_file = std::size_t{8} << 30U;
inline constexpr std::size_t max_text_file = std::size_t{64} << 20U;

/// The bytes of a file or a pipe. Throws InputError if it cannot be read, or is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = max_data_file);

/// How a binary file stores a number.
struct NumberType {
  enum class Kind : std::uint8_t { whole, natural, real };
  Kind kind;
  std::size_t size;

  bool is_real() const { return kind == Kind::real; }
  double decode(const char* bytes, std::endian order) const;
};

inline constexpr NumberType int32{NumberType::Kind::whole, 4};
inline constexpr NumberType int64{NumberType::Kind::whole, 8};
inline constexpr NumberType float32{NumberType::Kind::real, 4};
inline constexpr NumberType float64{NumberType::Kind::real, 8};

/// What a text format allows between its words.
struct Syntax {
  char comment = '\0';  ///< From here to the end of the line counts as white space.
  bool commas = false;  ///< They count as white space. If not, one between digits is a decimal mark.
};

/// Reads words, numbers and binary values from a mesh file, and fails with the file's name and line.
/// It skips a byte-order mark, takes any line ending, and ignores the locale.
class Scanner {
 public:
  explicit Scanner(const std::filesystem::path& path, Syntax syntax = {});

  const std::filesystem::path& path() const { return path_; }
  bool at_end();
  bool at_line_end();
  std::size_t bytes_left() const { return text_.size() - position_; }
  std::string_view rest() const { return std::string_view(text_).substr(position_); }
  std::size_t position() const { return position_; }
  void seek(std::size_t position);

  std::string_view word();

  /// The next word, which stays unread. Empty at the end.
  std::string_view peek();

  /// Reads the next word if it is `keyword`, in either case.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);

  /// What is left of the line, trimmed.
  std::string_view line();

  double real() { return to_real(word()); }
  double to_real(std::string_view text) const;
  Vector3 point();
  long integer() { return to_integer(word()); }
  long to_integer(std::string_view text) const;

  /// Moves to the start of the next line.
  void skip_line();

  std::string_view bytes(std::size_t count);
  double binary(NumberType type);
  long binary_integer(NumberType type) { return whole(binary(type)); }
  void set_byte_order(std::endian order) { order_ = order; }

  /// Fails unless the rest of the file can hold the count of items that a header promises.
  void require_bytes(long count, std::size_t bytes_each) const;

  /// Returns such a count of vertices or elements, after checking it against their limit too.
  long plausible(long count, std::size_t bytes_each = 1) const;
  double finite(double value) const;
  long whole(double value) const;

  [[noreturn]] void fail(const std::string& cause,
                         const std::string& remedy = "Correct the file there, or export it again.") const;
  [[noreturn]] void fail_truncated() const;

 private:
  bool is_separator(char c) const;
  void skip_space(bool across_lines);

  std::filesystem::path path_;
  std::string text_;
  std::size_t position_ = 0;
  Syntax syntax_;
  std::endian order_ = std::endian::little;
  bool is_binary_ = false;
};

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The start of some text from a file, fit for a message.
std::string printable(std::string_view text);

}  // namespace slipstick
