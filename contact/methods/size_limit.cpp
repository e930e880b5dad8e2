#include "contact/methods/size_limit.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

namespace slipstick {

SizeLimit::SizeLimit(std::string method, const Settings& settings)
    : method_(std::move(method)), limit_(static_cast<Index>(std::get<double>(settings.at("max_contacts")))) {}

Setting SizeLimit::setting(double default_value) {
  return {.name = "max_contacts",
          .default_value = default_value,
          .help =
              "The most closed contacts that the method accepts among bodies that touch each other, since "
              "its matrices are dense.",
          .least = 1,
          .whole = true};
}

std::vector<std::string> SizeLimit::advise(const SceneFacts& scene) const {
  Index standing = 0;
  Index lying = 0;
  for (const SceneFacts::Body& body : scene.bodies) {
    standing = std::max(standing, body.base_nodes);
    // About half of a flat body's surface can touch at once.
    lying = std::max(lying, body.surface_nodes / 2);
  }
  require(standing);
  if (lying <= limit_) return {};
  return {fmt::format("{} takes at most {} contacts, and the run stops if a body lies down on more", method_,
                      limit_)};
}

void SizeLimit::require(Index contacts) const {
  if (contacts <= limit_) return;
  throw InputError(
      method_, fmt::format("this method takes at most {} contacts, and here are {}", limit_, contacts),
      fmt::format(
          "Use auto, admm or a coarser mesh, or raise contact.{}.max_contacts and expect a long wait.",
          method_));
}

}  // namespace slipstick
