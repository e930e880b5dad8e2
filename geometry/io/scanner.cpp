#include "geometry/io/scanner.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>

#include "geometry/mesh/mesh.h"

namespace slipstick {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

template <class Number>
bool parse(std::string_view text, Number& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

/// Fortran's exponent, and the decimal comma of an exporter that followed its locale.
std::string in_plain_notation(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  if (!text.starts_with(',') && !text.ends_with(',')) std::ranges::replace(plain, ',', '.');
  return plain;
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw InputError(path.string(), "this is a folder", "Name a file inside it.");
  }
  const auto require_within_limit = [&](std::size_t size) {
    if (size <= limit) return;
    throw InputError(path.string(), fmt::format("it is larger than the limit of {} MiB", limit >> 20U),
                     "Check that this is the file that you meant.");
  };
  std::string bytes;
  if (const std::size_t size = std::filesystem::file_size(path, error); !error) {
    require_within_limit(size);
    bytes.reserve(size);
  }
  std::ifstream file(path, std::ios::binary);
  for (std::array<char, 16384> chunk; file.read(chunk.data(), chunk.size()).gcount() > 0;) {
    bytes.append(chunk.data(), file.gcount());
    require_within_limit(bytes.size());
  }
  if (!file.eof()) {
    throw InputError(
        path.string(), "cannot be read: " + std::generic_category().message(errno),
        "Check the name. Paths in a scene start from the scene's folder, and paths on the command "
        "line from the working folder.");
  }
  return bytes;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 40));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

double NumberType::decode(const char* bytes, std::endian order) const {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i)
    bits = bits << 8U | static_cast<unsigned char>(bytes[order == std::endian::big ? i : size - 1 - i]);
  if (is_real())
    return size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (kind == Kind::natural) return static_cast<double>(bits);
  const std::size_t spare = 64 - 8 * std::clamp<std::size_t>(size, 1, 8);
  return static_cast<double>(std::bit_cast<std::int64_t>(bits << spare) >> spare);
}

Scanner::Scanner(const std::filesystem::path& path, Syntax syntax)
    : path_(path), text_(read_file(path)), syntax_(syntax) {
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    fail("the file is in UTF-16", "Save it as UTF-8 or ASCII.");
  }
  if (text_.starts_with("\x1F\x8B\x08")) fail("the file is compressed", "Unpack it with gunzip.");
  if (text_.starts_with("version https://git-lfs"))
    fail("this is Git LFS's pointer to the file", "Fetch the file itself with `git lfs pull`.");
}

bool Scanner::is_separator(char c) const {
  return c == ' ' || c == '\t' || is_line_end(c) || (c == ',' && syntax_.commas);
}

void Scanner::skip_space(bool across_lines) {
  bool in_comment = false;
  for (; position_ < text_.size(); ++position_) {
    const char c = text_[position_];
    if (is_line_end(c)) {
      if (!across_lines) return;
      in_comment = false;
    } else if (c == syntax_.comment && c != '\0') {
      in_comment = true;
    } else if (!in_comment && !is_separator(c)) {
      return;
    }
  }
}

bool Scanner::at_end() {
  skip_space(true);
  return bytes_left() == 0;
}

bool Scanner::at_line_end() {
  skip_space(false);
  return bytes_left() == 0 || is_line_end(text_[position_]);
}

void Scanner::seek(std::size_t position) {
  if (position > text_.size()) fail_truncated();
  position_ = position;
}

std::string_view Scanner::word() {
  if (at_end()) fail_truncated();
  const std::size_t start = position_++;
  while (position_ < text_.size() && !is_separator(text_[position_]) && text_[position_] != syntax_.comment)
    ++position_;
  return std::string_view(text_).substr(start, position_ - start);
}

std::string_view Scanner::peek() {
  const std::size_t start = position_;
  const std::string_view next = at_end() ? std::string_view() : word();
  position_ = start;
  return next;
}

bool Scanner::accept(std::string_view keyword) {
  if (lower_case(peek()) != lower_case(keyword)) return false;
  word();
  return true;
}

void Scanner::expect(std::string_view keyword) {
  const std::string_view found = word();
  if (found != keyword && lower_case(found) != lower_case(keyword)) {
    fail(fmt::format("expected '{}' but found '{}'", printable(keyword), printable(found)));
  }
}

std::string_view Scanner::line() {
  const std::size_t start = position_;
  while (position_ < text_.size() && !is_line_end(text_[position_])) ++position_;
  return trimmed(std::string_view(text_).substr(start, position_ - start));
}

double Scanner::to_real(std::string_view text) const {
  double value = 0;
  if (!parse(text, value) && !parse(in_plain_notation(text), value))
    fail(fmt::format("expected a number but found '{}'", printable(text)));
  return finite(value);
}

Vector3 Scanner::point() {
  Vector3 point;
  for (Index axis = 0; axis < 3; ++axis) {
    if (axis > 0 && at_line_end()) {
      if (bytes_left() == 0) fail_truncated();
      fail("a vertex needs three coordinates");
    }
    point[axis] = real();
  }
  return point;
}

long Scanner::to_integer(std::string_view text) const {
  long value = 0;
  if (!parse(text, value)) fail(fmt::format("expected a whole number but found '{}'", printable(text)));
  return whole(static_cast<double>(value));
}

void Scanner::skip_line() {
  line();
  if (rest().starts_with("\r\n")) ++position_;
  if (position_ < text_.size()) ++position_;
}

std::string_view Scanner::bytes(std::size_t count) {
  if (count > bytes_left()) fail_truncated();
  position_ += count;
  return std::string_view(text_).substr(position_ - count, count);
}

double Scanner::binary(NumberType type) {
  is_binary_ = true;
  return type.decode(bytes(type.size).data(), order_);
}

void Scanner::require_bytes(long count, std::size_t bytes_each) const {
  if (count < 0 || static_cast<std::size_t>(count) > bytes_left() / bytes_each) {
    fail(fmt::format("the header promises {} items, which the file does not hold", count),
         "The file is truncated or damaged. Copy or export it again.");
  }
}

long Scanner::plausible(long count, std::size_t bytes_each) const {
  require_bytes(count, bytes_each);
  if (count > max_tets)
    fail(fmt::format("the header promises {} items, and the limit is {}", count, max_tets),
         "Use a coarser mesh.");
  return count;
}

double Scanner::finite(double value) const {
  // Past this, the squares of volumes overflow.
  if (!(std::abs(value) < 1e30)) fail(fmt::format("the value {} is not a usable number", value));
  return value;
}

long Scanner::whole(double value) const {
  if (!(std::abs(value) < 0x1p53) || value != std::floor(value))
    fail(fmt::format("the value {} is not a usable whole number", value));
  return static_cast<long>(value);
}

void Scanner::fail_truncated() const {
  fail("the file ends too early", "It is truncated. Copy or export it again.");
}

void Scanner::fail(const std::string& cause, const std::string& remedy) const {
  if (is_binary_) throw InputError(fmt::format("{}, byte {}", path_.string(), position_), cause, remedy);
  const std::string_view before = std::string_view(text_).substr(0, position_);
  const auto line = 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  throw InputError(fmt::format("{}:{}", path_.string(), line), cause, remedy);
}

}  // namespace slipstick
