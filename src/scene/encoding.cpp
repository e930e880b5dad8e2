#include "src/scene/encoding.h"

#include <iconv.h>
#include <slipstick/errors.h>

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

std::string to_utf8(std::string bytes, const std::string& source) {
  const bool is_wide = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::optional<std::string> text = decode_as(is_wide ? "UTF-16" : "UTF-8", bytes);
  if (!text && !is_wide) text = decode_as("WINDOWS-1252", bytes);
  if (!text || text->find('\0') != std::string::npos)
    throw InputError(source, "this is not plain text", "Save it as text or CSV, in UTF-8.");
  return text->substr(text->starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

}  // namespace slipstick
