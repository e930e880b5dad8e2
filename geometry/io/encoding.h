#pragma once

#include <string>

namespace slipstick {

/// Text as editors and spreadsheets save it, in UTF-8 without a byte-order mark. UTF-16 needs that mark, and
/// what is not UTF-8 counts as Windows-1252. Throws InputError, which names `source`, if it is not text.
std::string to_utf8(std::string bytes, const std::string& source);

/// Likewise for a name within a file. What is no text becomes question marks.
std::string name_in_utf8(std::string bytes);

}  // namespace slipstick
