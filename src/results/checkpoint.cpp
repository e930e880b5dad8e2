#include "src/results/checkpoint.h"

#include <fmt/format.h>
#include <slipstick/errors.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "geometry/calculus/rotation.h"
#include "geometry/io/scanner.h"
#include "src/model/discretise.h"
#include "src/model/patterns.h"
#include "src/results/json.h"
#include "src/scene/migration.h"
#include "src/step/friction_state.h"
#include "src/step/initial_state.h"
#include "src/step/integrator.h"

namespace slipstick {
namespace {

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

  /// A field that a file may lack. It then keeps its value.
  template <class T>
  Archive& optional(const char* name, T& value) {
    return loading_ && !json_.contains(name) ? *this : (*this)(name, value);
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

  friend void fields(Archive& archive, Lever& lever) {
    archive("kind", lever.kind)("weights", lever.weights)("end", lever.end)("area", lever.area);
  }

  friend void fields(Archive& archive, ActiveContact& contact) {
    ContactSite& site = contact.site;
    archive("key", site.key)("body", site.body)("other_body", site.other_body)("nodes", site.nodes);
    archive("weights", site.weights)("force", contact.force)("normal", contact.normal);
    archive("slip_speed", contact.slip_speed)("sliding", contact.sliding)("landing", contact.landing);
    archive.optional("slid", contact.slid).optional("is_in_gross_slip", contact.is_in_gross_slip);
    archive.optional("friction_state", contact.friction_state);
    if (archive.loading_ ? archive.json_.contains("lever") : site.lever != nullptr) {
      Lever lever = site.lever ? *site.lever : Lever();
      archive("lever", lever);
      site.lever = std::make_shared<const Lever>(std::move(lever));
    }
    if (archive.loading_ ? !archive.json_.contains("patch_area") : !site.patch) return;
    MortarPatch patch = site.patch ? *site.patch : MortarPatch();
    archive("patch_weights", patch.weights)("patch_own_count", patch.own_count)("patch_area", patch.area);
    site.patch = std::make_shared<const MortarPatch>(std::move(patch));
  }

  friend void fields(Archive& archive, Footing& footing) {
    archive("first_normal", footing.first_normal)("normal", footing.normal)("rotation", footing.rotation);
    archive("turn", footing.turn)("slip", footing.slip)("rolled", footing.rolled)("tipped", footing.tipped);
    archive("turned_normal", footing.turned_normal)("hop", footing.hop)("flight", footing.flight);
    archive("is_supported", footing.is_supported);
  }

  friend void fields(Archive& archive, Linearisation& at) {
    archive("span", at.span)("time", at.time)("displacement", at.displacement)("strain_base", at.strain_base);
    archive("velocity", at.velocity)
        .optional("internal", at.internal)
        .optional("rigid_turns", at.rigid_turns);
  }

  friend void fields(Archive& archive, InternalVariables& own) {
    archive("folds", own.folds)("limit_stresses", own.limit_stresses)("limit_gain", own.limit_gain);
    archive.optional("memory", own.memory).optional("elapsed", own.elapsed);
  }

  friend void fields(Archive& archive, PatternVertex& vertex) {
    archive("rest", vertex.rest)("tag", vertex.tag)("leeway", vertex.leeway);
  }

  friend void fields(Archive& archive, PatternFace& face) {
    archive("vertices", face.vertices)("places", face.places)("panel", face.panel);
    archive("tag", face.tag)("side_tags", face.side_tags);
  }

  friend void fields(Archive& archive, Marker& marker) {
    archive("face", marker.face)("place", marker.place);
  }

  friend void fields(Archive& archive, Pattern& pattern) {
    archive("vertices", pattern.vertices)("faces", pattern.faces)("markers", pattern.markers);
  }

  friend void fields(Archive& archive, EnergyBudget& energy) {
    archive("initial", energy.initial)("kinetic", energy.kinetic)("elastic", energy.elastic);
    archive("external_work", energy.external_work)("peak_supply", energy.peak_supply);
    archive("friction_loss", energy.friction_loss)("impact_loss", energy.impact_loss);
    archive("damping_loss", energy.damping_loss)("loss_at_restart", energy.loss_at_restart);
    archive.optional("plastic_loss", energy.plastic_loss).optional("tearing_loss", energy.tearing_loss);
    archive.optional("remeshing_loss", energy.remeshing_loss).optional("compression", energy.compression);
    archive.optional("solid_impact_loss", energy.solid_impact_loss);
  }

  friend void fields(Archive& archive, State& state) {
    archive("step", state.step)("time", state.time);
    archive("displacement", state.displacement)("velocity", state.velocity)("strain", state.strain);
    archive("previous_displacement", state.previous_displacement)("previous_velocity",
                                                                  state.previous_velocity);
    archive("previous_strain", state.previous_strain)("previous_step", state.previous_step);
    archive("acceleration", state.acceleration);
    archive("applied_force", state.applied_force)("pin_force", state.pin_force);
    archive("first_order_steps", state.first_order_steps);
    archive("is_smooth", state.is_smooth)("pin_holds", state.pin_holds)("contacts", state.contacts);
    archive("method_memory", state.method_memory)("linearisations", state.linearisations);
    archive("energy", state.energy)("slip", state.slip);
    archive("room", state.offsets.thickness_shares)("released", state.offsets.released);
    archive.optional("internal", state.internal).optional("footings", state.footings);
    archive.optional("substeps", state.substeps).optional("relaxation_span", state.relaxation_span);
    archive.optional("node_slip", state.node_slip).optional("friction_states", state.friction_states);
  }

  friend void fields(Archive& archive, SolverChange& change) {
    archive("step", change.step)("solver", change.solver);
  }

  friend void fields(Archive& archive, RunStatistics& statistics) {
    archive.optional("solver_changes", statistics.solver_changes);
    archive.optional("unallowed_depth", statistics.unallowed_depth)
        .optional("overlap_warning", statistics.overlap_warning);
    archive("unconverged_steps", statistics.unconverged_steps)("halved_steps", statistics.halved_steps);
    archive("fallback_steps", statistics.fallback_steps)("first_order_steps", statistics.first_order_steps);
    archive("iterations", statistics.iterations)("inner_iterations", statistics.inner_iterations);
    archive("first_unconverged_time", statistics.first_unconverged_time);
    archive("max_residual", statistics.max_residual)("max_penetration", statistics.max_penetration);
    archive("energy_gain", statistics.energy_gain)("intrusion_depth", statistics.intrusion.depth);
    archive("intrusion_body", statistics.intrusion.body)("intrusion_obstacle", statistics.intrusion.obstacle);
    archive("least_volume_ratio", statistics.least_volume_ratio)("greatest_turn", statistics.greatest_turn);
    archive("pressed_pin", statistics.pressed_pin)("held_steps", statistics.held_steps)(
        "most_released", statistics.most_released);
    archive.optional("mesh_changes", statistics.mesh_changes)
        .optional("capped_steps", statistics.capped_steps);
    archive.optional("substeps", statistics.substeps)
        .optional("unresolved_steps", statistics.unresolved_steps);
    archive.optional("overrun_steps", statistics.overrun_steps)
        .optional("overrun_time", statistics.overrun_time)
        .optional("overrun_body", statistics.overrun_body);
    archive.optional("spin_loss", statistics.spin_loss).optional("snap_time", statistics.snap_time);
    archive.optional("snap_body", statistics.snap.body).optional("snap_distance", statistics.snap.distance);
    archive.optional("fold_body", statistics.fold.body).optional("fold_excess", statistics.fold.excess);
    archive.optional("fold_place", statistics.fold.place).optional("compression", statistics.compression);
    archive.optional("squeeze_strain", statistics.squeeze.strain)
        .optional("squeeze_inner_share", statistics.squeeze.inner_share);
    archive.optional("squeeze_pinned_body", statistics.squeeze.pinned_body);
    archive.optional("limit_error", statistics.limit_error).optional("overload", statistics.overload);
    archive.optional("has_locked", statistics.has_locked).optional("judged_energy", statistics.judged_energy);
    archive.optional("instabilities", statistics.instabilities)
        .optional("twisting_body", statistics.twisting_body)
        .optional("pointed_body", statistics.pointed_body);
  }

  friend void fields(Archive& archive, Checkpoint& checkpoint) {
    archive("state", checkpoint.state)("tally", checkpoint.statistics)("seconds", checkpoint.seconds);
    archive("history_bytes", checkpoint.history.bytes)("history_digest", checkpoint.history.digest);
  }

  Json& json_;
  bool loading_;
};

std::string header_of(int format, std::string_view body) {
  return fmt::format("{}{} {:016x}\n", signature, format, Digest().add(body).value);
}

std::uint64_t element_digest(const SceneSpec& scene, const Discretisation& mesh) {
  Digest digest;
  const auto add = [&](const auto& values) { digest.add(std::as_bytes(std::span(values))); };
  for (const Body& body : mesh.bodies) {
    // Triangles are digested below, as faces of the collision mesh.
    const CellTable cells = body.cells();
    if (cells.rows() > 3) add(std::span(cells.data(), cells.size()));
  }
  for (const Body& body : mesh.bodies) add(body.regions);
  for (const PinNodes& pin : mesh.pins) add(pin.vertices.nodes);
  for (const LoadNodes& load : mesh.loads) add(load.shares.nodes);
  for (const LoadNodes& load : mesh.loads) add(load.faces);
  for (const NodeMean& probe : mesh.probes) add(probe.nodes);
  add(mesh.surfaces.faces);
  for (const ClothBody* cloth : mesh.cloths) {
    if (!cloth->spec.panels) continue;
    // In single precision, since another machine may round the scale differently.
    for (const PatternFace& face : cloth->pattern->faces) {
      const Eigen::Matrix<float, 2, 3> places = face.places.cast<float>();
      add(std::span(places.data(), places.size()));
    }
  }
  for (const Obstacle& obstacle : scene.obstacles) {
    if (!obstacle.mesh) continue;
    for (const Points& frame : obstacle.mesh->frames) add(std::span(frame.data(), frame.size()));
  }
  return digest.value;
}

/// Another machine may round the placement differently, so vertices need not match to the bit.
bool has_vertices(const Discretisation& mesh, const Points& vertices) {
  return vertices.cols() == mesh.node_count() && std::ranges::all_of(mesh.bodies, [&](const Body& body) {
           return (body.part(vertices) - body.part(mesh.rest)).cwiseAbs().maxCoeff() <= body.tolerance;
         });
}

bool fits(const ContactSite& site, const Model& model, const Discretisation& mesh) {
  const auto is_within = [](int index, Index first, Index end) { return index >= first && index < end; };
  bool has_nodes = true;
  const auto check = [&](int node, double /*weight*/) {
    has_nodes = has_nodes && is_within(node, 0, mesh.node_count());
  };
  site.for_each_node(check);
  site.for_each_vertex(check);
  const bool has_shape = std::ranges::any_of(mesh.rigids, [&](const RigidBody* rigid) {
    return rigid->geometry.shape && site.involves(rigid->number);
  });
  return has_nodes && has_shape == (site.lever && site.lever->kind != Lever::Kind::carried) &&
         is_within(site.body, 0, std::ssize(mesh.bodies)) &&
         is_within(site.other_body, nobody, std::ssize(mesh.bodies)) &&
         is_within(site.obstacle(), nobody, std::ssize(model.obstacles)) &&
         std::ranges::all_of(site.nodes, [&](int node) { return is_within(node, 0, mesh.node_count()); });
}

/// Whether its arrays and indices suit the meshes. A digest shows damage, but not a file that another program
/// wrote.
bool fits(const Checkpoint& checkpoint, const Model& model, const Discretisation& mesh) {
  const State& state = checkpoint.state;
  const RunStatistics& statistics = checkpoint.statistics;
  const Index nodes = mesh.node_count();
  const Index bodies = std::ssize(mesh.bodies);
  const Index if_newmark = model.time.integrator == Integrator::newmark ? 1 : 0;
  const auto fits_faces = [blank = initial_internals(mesh)](const Internals& internal) {
    return std::ranges::equal(
        internal, blank, [](const InternalVariables& one, const InternalVariables& other) {
          return one.folds.cols() == other.folds.cols() && one.memory.size() == other.memory.size() &&
                 one.limit_stresses.cols() == other.limit_stresses.cols();
        });
  };
  const auto fits_mesh = [&](const std::shared_ptr<const Linearisation>& at) {
    return fits_faces(at->internal) && at->displacement.cols() == nodes &&
           (at->rigid_turns.cols() == 0 || at->rigid_turns.cols() == std::ssize(mesh.rigids)) &&
           at->strain_base.size() == mesh.strain_size &&
           (at->velocity.cols() == nodes || at->velocity.cols() == 0);
  };
  const auto are_all = [](Index wanted, std::initializer_list<Index> sizes) {
    return std::ranges::count(sizes, wanted) == std::ssize(sizes);
  };
  const std::array named_bodies{statistics.snap.body,           statistics.fold.body,
                                statistics.squeeze.pinned_body, statistics.twisting_body,
                                statistics.pointed_body,        statistics.overrun_body};
  return state.step >= 0 && fits_faces(state.internal) &&
         are_all(nodes, {state.displacement.cols(), state.velocity.cols(), state.previous_displacement.cols(),
                         state.previous_velocity.cols(), state.applied_force.cols(), state.pin_force.cols(),
                         state.offsets.thickness_shares.cols(), std::ssize(state.offsets.released)}) &&
         are_all(mesh.strain_size, {state.strain.size(), state.previous_strain.size()}) &&
         state.acceleration.cols() == if_newmark * nodes && state.slip.size() == bodies &&
         (state.footings.empty() || std::ssize(state.footings) == bodies) && state.substeps >= 1 &&
         state.substeps <= TimeSpec::most_chosen_substeps &&
         std::ranges::all_of(named_bodies, [&](int body) { return body >= nobody && body < bodies; }) &&
         (statistics.overrun_steps == 0 || statistics.overrun_body != nobody) &&
         (statistics.compression.size() == 0 || statistics.compression.size() == bodies) &&
         (state.node_slip.size() == 0 || state.node_slip.size() == nodes) &&
         std::ranges::equal(state.friction_states, initial_friction_states(model.contact, nodes), {},
                            &Vector::size, &Vector::size) &&
         std::ssize(statistics.has_locked) <= bodies && state.pin_holds.size() == model.pins.size() &&
         (statistics.greatest_turn.empty() || std::ssize(statistics.greatest_turn) == bodies) &&
         (statistics.least_volume_ratio.empty() || std::ssize(statistics.least_volume_ratio) == bodies) &&
         statistics.pressed_pin < std::ssize(model.pins) && statistics.intrusion.body < mesh.bodies.size() &&
         (statistics.intrusion.depth <= 0 || statistics.intrusion.obstacle < model.obstacles.size()) &&
         std::ranges::all_of(
             statistics.solver_changes,
             [&](const SolverChange& one) { return one.step > 0 && one.step <= state.step; }) &&
         std::ranges::all_of(state.linearisations, fits_mesh) &&
         std::ranges::all_of(
             state.contacts, [&](const ActiveContact& one) { return fits(one.site, model, mesh); });
}

/// Fills in what the first release did not store, or stored otherwise.
void migrate_first_release(const Model& model, Checkpoint& checkpoint) {
  State& state = checkpoint.state;
  RunStatistics& statistics = checkpoint.statistics;
  if (state.step > 0 && statistics.solver_changes.empty()) {
    const bool chooses = model.method_name() == contact_methods().front().name;
    statistics.solver_changes = {{1, chooses ? "unrecorded" : model.method_name()}};
  }
  if (!state.footings.empty()) return;
  statistics.substeps = state.step;
  // Its acceleration included the stiffness damping.
  if (model.time.integrator == Integrator::newmark) update_acceleration(state);
  for (const Body& body : state.mesh->bodies) {
    const Matrix3 rotation = best_fit_rotation(*state.mesh, body, state.displacement);
    const bool touches = std::ranges::any_of(
        state.contacts, [&](const ActiveContact& one) { return one.site.involves(body.number); });
    state.footings.push_back({.rotation = rotation,
                              .slip = state.slip[body.number],
                              .tipped = body.traits.can_topple ? tilt(body, rotation) * degree : 0,
                              .flight = touches ? 0 : INFINITY,
                              .is_supported = touches});
  }
}

/// The mesh that the run had reached. Null if the patterns do not belong to the scene.
std::shared_ptr<const Discretisation> mesh_on(std::vector<Pattern> stored, const Model& model,
                                              const std::shared_ptr<const Discretisation>& placed) {
  if (stored.empty()) return placed;
  std::vector<std::shared_ptr<const Pattern>> patterns(placed->cloths.size());
  auto next = stored.begin();
  for (std::size_t b = 0; b < patterns.size(); ++b) {
    if (!placed->cloths[b]->pattern) continue;
    if (next == stored.end() || !descends_from(*next, *placed->cloths[b])) return nullptr;
    patterns[b] = std::make_shared<const Pattern>(std::move(*next++));
  }
  return next == stored.end() ? rediscretise(model, placed, patterns) : nullptr;
}

/// The parser recurses, and believes the length of a list. So the stream is walked once before.
struct ModestNesting : nlohmann::detail::json_sax_acceptor<Json> {
  std::size_t bytes;
  int depth = 0;

  bool start_array(std::size_t size) { return size <= bytes && ++depth < 16; }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_array() { return --depth >= 0; }
  bool end_object() { return end_array(); }
};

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
  ModestNesting nesting{{}, body.size()};
  if (!bytes.starts_with(header_of(format, body)) ||
      !Json::sax_parse(body, &nesting, Json::input_format_t::cbor))
    throw InputError(path.string(), "the checkpoint is damaged", start_again);
  return Json::from_cbor(body);
}

}  // namespace

std::string encode_checkpoint(const SceneSpec& scene, Checkpoint checkpoint) {
  const Discretisation& mesh = *checkpoint.state.mesh;
  Json json{{"scene", scene.resolved}, {"elements", element_digest(scene, mesh.as_placed())}};
  Points vertices = mesh.as_placed().rest;
  std::vector<Pattern> patterns;
  for (const ClothBody* cloth : mesh.cloths) {
    if (mesh.placed && cloth->pattern) patterns.push_back(*cloth->pattern);
  }
  Archive(json, false)("vertices", vertices)("run", checkpoint)("patterns", patterns);
  std::string body;
  Json::to_cbor(json, body);
  return header_of(checkpoint_format, body) + body;
}

std::string read_checkpoint_scene(const std::filesystem::path& path) try {
  return read_fields(path).at("scene");
} catch (const Json::exception&) {
  throw InputError(path.string(), "the checkpoint is damaged", start_again);
}

Checkpoint read_checkpoint(const std::filesystem::path& path, const SceneSpec& scene, const Model& model,
                           const std::shared_ptr<const Discretisation>& mesh) try {
  Json json = read_fields(path);
  if (const auto key = first_difference(json.at("scene"), scene.resolved)) {
    throw InputError(
        path.string(), fmt::format("the scene has changed since this checkpoint, in {}", *key),
        "Resume with the scene.toml beside it, or run again without --resume. The duration may grow.");
  }
  Points vertices;
  Checkpoint checkpoint;
  std::vector<Pattern> patterns;
  Archive(json, true)("vertices", vertices)("run", checkpoint).optional("patterns", patterns);
  if (json.at("elements") != element_digest(scene, *mesh) || !has_vertices(*mesh, vertices)) {
    throw InputError(path.string(), "a mesh or its groups have changed since this checkpoint", start_again);
  }
  checkpoint.state.mesh = mesh_on(std::move(patterns), model, mesh);
  if (!checkpoint.state.mesh || !fits(checkpoint, model, *checkpoint.state.mesh))
    throw InputError(path.string(), "the checkpoint is damaged", start_again);
  if (checkpoint.state.step > model.time.steps) {
    throw InputError(
        path.string(),
        fmt::format("the run has reached {:g} s, which is past time.duration", checkpoint.state.time),
        "Lengthen the duration, or run again without --resume.");
  }
  migrate_first_release(model, checkpoint);
  return checkpoint;
} catch (const Json::exception&) {
  throw InputError(path.string(), "the checkpoint is damaged", start_again);
}

}  // namespace slipstick
