#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "src/cli/console.h"
#include "src/realtime/core/gpu_devices.h"

namespace slipstick::cli {
namespace {

void describe_device(const particles::DeviceInfo& device, Json& json, std::string& text) {
  Json entry{
      {"id", device.id}, {"name", device.name}, {"gpu", device.is_gpu}, {"usable", device.fault.empty()}};
  text += fmt::format("{:<10}{}", device.id, device.name);
  if (!device.version.empty()) {
    entry["version"] = device.version;
    text += fmt::format(" ({})", device.version);
  }
  if (!device.fault.empty()) {
    entry["reason"] = device.name + " " + device.fault;
    text += " " + device.fault;
  }
  text += '\n';
  json["devices"].push_back(entry);
}

Exit list_devices(const Arguments& arguments) {
  Json json{{"status", "ok"}, {"devices", Json::array()}, {"unavailable", Json::object()}};
  std::string text;
  describe_device({.id = "cpu", .name = "this processor"}, json, text);
  for (const particles::Backend* backend : particles::backends) {
    const particles::DeviceList list = backend->list();
    for (const particles::DeviceInfo& device : list.devices) describe_device(device, json, text);
    if (!list.devices.empty()) continue;
    json["unavailable"][std::string(backend->name)] = list.absence;
    text += fmt::format("{:<10}is unavailable: {}. {}\n", backend->name, list.absence, list.remedy);
  }
  print_result(arguments, json, text);
  return Exit::done;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .help = "Lists the devices that the real-time solver can run on.",
          .run = list_devices,
          .takes_scene = false};
}

}  // namespace slipstick::cli
