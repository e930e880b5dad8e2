#include "geometry/io/encoding.h"

#include <iconv.h>
#include <slipstick/errors.h>

#include <algorithm>
#include <optional>

namespace slipstick {
namespace {

std::optional<std::string> decode_as(const char* encoding, std::string& bytes) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

std::string name_in_utf8(std::string bytes) {
  std::ranges::replace_if(bytes, [](unsigned char c) { return c < ' '; }, '?');
  const auto is_beyond_ascii = [](unsigned char c) { return c >= 0x80; };
  if (std::ranges::none_of(bytes, is_beyond_ascii)) return bytes;
  for (const char* encoding : {"UTF-8", "WINDOWS-1252"}) {
    if (std::optional<std::string> text = decode_as(encoding, bytes)) return std::move(*text);
  }
  std::ranges::replace_if(bytes, is_beyond_ascii, '?');
  return bytes;
}

std::string to_utf8(std::string bytes, const std::string& source) {
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::optional<std::string> text = decode_as(is_wide ? "UTF-16" : "UTF-8", bytes);
  if (!text && !is_wide) text = decode_as("WINDOWS-1252", bytes);
  if (!text || text->find('\0') != std::string::npos)
    throw InputError(source, "this is not plain text", "Save it as text or CSV, in UTF-8.");
  return text->substr(text->starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace slipstick
