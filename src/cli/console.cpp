#include "src/cli/console.h"

#include <slipstick/errors.h>

#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace slipstick::cli {

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  throw WriteError("standard output", "cannot write: " + std::generic_category().message(errno),
                   "Check where it is redirected to.");
}

void print_result(const Arguments& arguments, const Json& json, const std::string& text) {
  if (arguments.has("json")) {
    print(json_text(json));
  } else if (!arguments.has("quiet")) {
    print(text);
  }
}

Json json_of(const Vector3& point) { return {point.x(), point.y(), point.z()}; }

void print_warning(const std::string& sentence) {
  std::fprintf(stderr, "warning: %s%s\n", sentence.c_str(), sentence.ends_with('.') ? "" : ".");
}
void print_error(const std::string& message) { std::fprintf(stderr, "error: %s\n", message.c_str()); }

}  // namespace slipstick::cli
