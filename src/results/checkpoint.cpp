#include "src/results/checkpoint.h"

#include <fmt/core.h>
#include <slipstick/errors.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "geometry/io/scanner.h"

namespace slipstick {
namespace {

using Json = nlohmann::json;

static_assert(std::endian::native == std::endian::little, "checkpoints hold little-endian doubles");
constexpr std::string_view signature = "slipstick checkpoint ";
constexpr const char* start_again = "Run again without --resume.";

/// Stores or loads the fields of one object, so that a single list of them serves both ways.
class Archive {
 public:
  Archive(Json& json, bool loading) : json_(json), loading_(loading) {}

  template <class T>
  Archive& operator()(const char* name, T& value) {
    transfer(loading_ ? json_.at(name) : json_[name], value);
    return *this;
  }

 private:
  template <class T>
  void transfer(Json& json, T& value) {
    if constexpr (requires { fields(*this, value); }) {
      Archive inner(json, loading_);
      fields(inner, value);
    } else if (loading_) {
      json.get_to(value);
    } else {
      json = value;
    }
  }

  template <int rows, int columns>
  void transfer(Json& json, Eigen::Matrix<double, rows, columns>& values) {
    if (!loading_) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
      json = Json::binary({bytes, bytes + sizeof(double) * values.size()});
      return;
    }
    const std::vector<std::uint8_t>& bytes = json.get_binary();
    const auto count = static_cast<Index>(bytes.size() / sizeof(double));
    values.resize(rows == Eigen::Dynamic ? count : rows, columns == Eigen::Dynamic ? count / rows : columns);
    if (count > 0) std::memcpy(values.data(), bytes.data(), sizeof(double) * std::min(count, values.size()));
  }

  void transfer(Json& json, std::shared_ptr<const Linearisation>& shared) {
    Linearisation copy = loading_ ? Linearisation{} : *shared;
    transfer(json, copy);
    if (loading_) shared = std::make_shared<const Linearisation>(std::move(copy));
  }

  template <class T>
    requires std::is_class_v<T>
  void transfer(Json& json, std::vector<T>& items) {
    if (loading_) items.resize(json.size());
    for (std::size_t i = 0; i < items.size(); ++i) transfer(json[i], items[i]);
  }

  friend void fields(Archive& archive, ActiveContact& contact) {
    ContactSite& site = contact.site;
    archive("key", site.key)("body", site.body)("other_body", site.other_body)("nodes", site.nodes);
    archive("weights", site.weights)("force", contact.force)("normal", contact.normal);
    archive("slip_speed", contact.slip_speed)("sliding", contact.sliding)("landing", contact.landing);
  }

  friend void fields(Archive& archive, Linearisation& at) {
    archive("span", at.span)("time", at.time)("displacement", at.displacement)("strain_base", at.strain_base);
    archive("velocity", at.velocity);
  }

  friend void fields(Archive& archive, EnergyBudget& energy) {
    archive("initial", energy.initial)("kinetic", energy.kinetic)("elastic", energy.elastic);
    archive("external_work", energy.external_work)("peak_supply", energy.peak_supply);
    archive("friction_loss", energy.friction_loss)("impact_loss", energy.impact_loss);
    archive("damping_loss", energy.damping_loss)("loss_at_restart", energy.loss_at_restart);
  }

  friend void fields(Archive& archive, State& state) {
    archive("step", state.step)("time", state.time);
    archive("displacement", state.displacement)("velocity", state.velocity)("strain", state.strain);
    archive("previous_displacement", state.previous_displacement)("previous_velocity",
                                                                  state.previous_velocity);
    archive("previous_strain", state.previous_strain)("previous_step", state.previous_step);
    archive("acceleration", state.acceleration)("strain_rate", state.strain_rate);
    archive("applied_force", state.applied_force)("pin_force", state.pin_force);
    archive("first_order_steps", state.first_order_steps);
    archive("is_smooth", state.is_smooth)("pin_holds", state.pin_holds)("contacts", state.contacts);
    archive("method_memory", state.method_memory)("linearisations", state.linearisations);
    archive("energy", state.energy)("slip", state.slip);
    archive("room", state.allowances.room)("released", state.allowances.released);
  }

  friend void fields(Archive& archive, Tally& tally) {
    archive("unconverged_steps", tally.unconverged_steps)("halved_steps", tally.halved_steps);
    archive("fallback_steps", tally.fallback_steps)("first_order_steps", tally.first_order_steps);
    archive("iterations", tally.iterations)("inner_iterations", tally.inner_iterations);
    archive("first_unconverged_time", tally.first_unconverged_time);
    archive("max_residual", tally.max_residual)("max_penetration", tally.max_penetration);
    archive("energy_gain", tally.energy_gain)("intrusion_depth", tally.intrusion.depth);
    archive("intrusion_body", tally.intrusion.body)("intrusion_obstacle", tally.intrusion.obstacle);
    archive("least_volume_ratio", tally.least_volume_ratio)("greatest_turn", tally.greatest_turn);
    archive("pressed_pin", tally.pressed_pin)("held_steps", tally.held_steps)("most_released",
                                                                              tally.most_released);
  }

  friend void fields(Archive& archive, Checkpoint& checkpoint) {
    archive("state", checkpoint.state)("tally", checkpoint.tally)("seconds", checkpoint.seconds);
    archive("history_bytes", checkpoint.history.bytes)("history_digest", checkpoint.history.digest);
  }

  Json& json_;
  bool loading_;
};

std::string header_of(int format, std::string_view body) {
  return fmt::format("{}{} {:016x}\n", signature, format, Digest().add(body).value);
}

std::uint64_t element_digest(const Model& model, const Discretisation& mesh) {
  Digest digest;
  for (const Body& body : mesh.bodies) digest.add(std::as_bytes(std::span(body.tets)));
  digest.add(std::as_bytes(std::span(mesh.surfaces.faces)));
  for (const Obstacle& obstacle : model.obstacles) {
    if (!obstacle.mesh) continue;
    for (const Points& frame : obstacle.mesh->frames)
      digest.add(std::as_bytes(std::span(frame.data(), frame.size())));
  }
  return digest.value;
}

/// Another machine may round the placement differently, so vertices need not match to the bit.
bool has_vertices(const Discretisation& mesh, const Points& vertices) {
  return vertices.cols() == mesh.node_count() && std::ranges::all_of(mesh.bodies, [&](const Body& body) {
           return (body.part(vertices) - body.part(mesh.rest)).cwiseAbs().maxCoeff() <= body.tolerance;
         });
}

Json read_fields(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  int format = 0;
  if (bytes.starts_with(signature))
    std::from_chars(&bytes[signature.size()], bytes.data() + bytes.size(), format);
  if (format > checkpoint_format) {
    throw InputError(
        path.string(),
        fmt::format("its format is {}, but this release reads up to {}", format, checkpoint_format),
        "Use a newer Slipstick.");
  }
  const std::string_view body = std::string_view(bytes).substr(bytes.find('\n') + 1);
  if (!bytes.starts_with(header_of(format, body)))
    throw InputError(path.string(), "the checkpoint is damaged", start_again);
  return Json::from_cbor(body);
}

}  // namespace

std::string encode_checkpoint(const Model& model, Checkpoint checkpoint) {
  Json json{{"scene", model.resolved}, {"elements", element_digest(model, *checkpoint.state.mesh)}};
  Points vertices = checkpoint.state.mesh->rest;
  Archive(json, false)("vertices", vertices)("run", checkpoint);
  std::string body;
  Json::to_cbor(json, body);
  return header_of(checkpoint_format, body) + body;
}

Checkpoint read_checkpoint(const std::filesystem::path& path, const Model& model,
                           const std::shared_ptr<const Discretisation>& mesh) try {
  Json json = read_fields(path);
  if (const auto key = first_difference(json.at("scene"), model.resolved)) {
    throw InputError(
        path.string(), fmt::format("the scene has changed since this checkpoint, in {}", *key),
        "Resume with the scene.toml beside it, or run again without --resume. The duration may grow.");
  }
  Points vertices;
  Checkpoint checkpoint;
  Archive(json, true)("vertices", vertices)("run", checkpoint);
  if (json.at("elements") != element_digest(model, *mesh) || !has_vertices(*mesh, vertices)) {
    throw InputError(path.string(), "a mesh has changed since this checkpoint", start_again);
  }
  if (checkpoint.state.step > model.time.steps) {
    throw InputError(
        path.string(),
        fmt::format("the run has reached {:g} s, which is past time.duration", checkpoint.state.time),
        "Lengthen the duration, or run again without --resume.");
  }
  checkpoint.state.mesh = mesh;
  return checkpoint;
} catch (const Json::exception&) {
  throw InputError(path.string(), "the checkpoint is damaged", start_again);
}

}  // namespace slipstick
