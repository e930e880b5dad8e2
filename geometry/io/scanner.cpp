#include "geometry/io/scanner.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>

namespace slipstick {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_space(char c) { return c == ' ' || c == '\t' || is_line_end(c); }

std::string printable(std::string_view text) {
  std::string shown(text.substr(0, 30));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

template <class Number>
bool parse(std::string_view text, Number& value) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) {
    throw InputError(path.string(), "this is a folder", "Name a file inside it.");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(
        path.string(), "cannot be read: " + std::generic_category().message(errno),
        "Check the name. Paths in a scene start from the scene's folder, and paths on the command "
        "line from the working folder.");
  }
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

Scanner::Scanner(const std::filesystem::path& path, char comment)
    : name_(path.string()), text_(read_file(path)), comment_(comment) {
  if (text_.starts_with("\xEF\xBB\xBF")) position_ = 3;
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    fail("the file is in UTF-16", "Save it as UTF-8 or ASCII.");
  }
}

void Scanner::skip_space(bool across_lines) {
  bool in_comment = false;
  for (; position_ < text_.size(); ++position_) {
    const char c = text_[position_];
    if (is_line_end(c)) {
      if (!across_lines) return;
      in_comment = false;
    } else if (c == comment_ && c != '\0') {
      in_comment = true;
    } else if (!in_comment && !is_space(c)) {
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

std::string_view Scanner::word() {
  if (at_end()) fail_truncated();
  const std::size_t start = position_++;
  while (position_ < text_.size() && !is_space(text_[position_]) && text_[position_] != comment_) ++position_;
  return std::string_view(text_).substr(start, position_ - start);
}

void Scanner::expect(std::string_view keyword) {
  const std::string_view found = word();
  if (lower_case(found) != lower_case(keyword)) {
    fail(fmt::format("expected '{}' but found '{}'", keyword, printable(found)));
  }
}

double Scanner::real() {
  const std::string_view text = word();
  double value = 0;
  if (!parse(text, value)) fail(fmt::format("expected a number but found '{}'", printable(text)));
  return finite(value);
}

Vector3 Scanner::point() {
  Vector3 point;
  for (Index axis = 0; axis < 3; ++axis) {
    if (axis > 0 && at_line_end()) fail("a vertex needs three coordinates");
    point[axis] = real();
  }
  return point;
}

long Scanner::to_integer(std::string_view text) const {
  long value = 0;
  if (!parse(text, value)) fail(fmt::format("expected a whole number but found '{}'", printable(text)));
  return value;
}

void Scanner::skip_line() {
  while (position_ < text_.size() && !is_line_end(text_[position_])) ++position_;
  if (rest().starts_with("\r\n")) ++position_;
  if (position_ < text_.size()) ++position_;
}

void Scanner::skip_bytes(std::size_t count) {
  if (count > bytes_left()) fail_truncated();
  position_ += count;
}

long Scanner::plausible(long count) const {
  if (count < 0 || static_cast<std::size_t>(count) > bytes_left()) {
    fail(fmt::format("the header promises {} items, which the file does not hold", count),
         "The file is truncated or damaged. Copy or export it again.");
  }
  return count;
}

double Scanner::finite(double value) const {
  // Past this, volumes overflow.
  if (!(std::abs(value) < 1e100)) fail(fmt::format("the value {} is not a usable number", value));
  return value;
}

void Scanner::fail_truncated() const {
  fail("the file ends too early", "It is truncated. Copy or export it again.");
}

void Scanner::fail(const std::string& cause, const std::string& remedy) const {
  if (is_binary_) throw InputError(fmt::format("{}, byte {}", name_, position_), cause, remedy);
  const auto line = 1 + std::ranges::count(std::string_view(text_).substr(0, position_), '\n');
  throw InputError(fmt::format("{}:{}", name_, line), cause, remedy);
}

}  // namespace slipstick
