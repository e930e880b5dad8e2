#include "src/results/frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "geometry/simd/parallel.h"
#include "src/results/collection.h"
#include "src/results/grids.h"
#include "src/results/surface_files.h"

namespace slipstick {
namespace {

std::string encode_bodies(const Snapshot& now) {
  Grid grid = body_grid(now.state, now.state.contacts);
  grid.cell_fields.insert(grid.cell_fields.end(), now.sizing.begin(), now.sizing.end());
  return encode_vtu(grid);
}

bool always(const SceneSpec& /*scene*/) { return true; }
bool has_obstacles(const SceneSpec& scene) { return !scene.obstacles.empty(); }
bool may_have_contacts(const SceneSpec& scene) {
  return has_obstacles(scene) || scene.solids.size() + scene.rigids.size() + scene.cloths.size() > 1 ||
         scene.contact.self_contact;
}

/// One file of each frame. The VTK ones are the index's parts, in this order.
struct Part {
  std::string_view name;
  std::string_view format;
  bool (*has_content)(const SceneSpec&);
  std::string (*encode)(const Snapshot&);

  std::string file(long step) const { return fmt::format("frames/{}_{:06}.{}", name, step, format); }

  bool is_wanted(const SceneSpec& scene) const {
    return scene.output.fps > 0 && std::ranges::count(scene.output.formats, format) > 0 && has_content(scene);
  }
};

constexpr std::array<Part, 5> parts{{
    {"bodies", "vtu", always, encode_bodies},
    {"obstacles", "vtu", has_obstacles, [](const Snapshot& now) { return encode_vtu(now.obstacles); }},
    {"contacts", "vtu", may_have_contacts,
     [](const Snapshot& now) { return encode_vtu(contact_grid(now.state, now.state.contacts)); }},
    {"bodies", "obj", always, [](const Snapshot& now) { return encode_obj(now.state); }},
    {"bodies", "ply", always, [](const Snapshot& now) { return encode_ply(now.state); }},
}};
constexpr const Part& contacts_part = parts[2];

}  // namespace

bool is_frame_due(const SceneSpec& scene, long step) {
  const double per_step = std::min(1.0, scene.output.fps * scene.time.step);
  const auto frames_by = [&](long steps) {
    return std::floor(static_cast<double>(steps) * per_step * (1 + 1e-12));
  };
  return step == 0 || step == scene.time.steps || frames_by(step) > frames_by(step - 1);
}

std::optional<long> frame_step(const std::string& name) {
  long step = 0;
  std::from_chars(name.data() + (name.rfind('_') + 1), name.data() + name.size(), step);
  if (std::ranges::none_of(parts, [&](const Part& part) { return part.file(step) == name; }))
    return std::nullopt;
  return step;
}

FrameSeries::FrameSeries(const SceneSpec& scene, const Model& model, ResultFolder& folder, long step)
    : scene_(scene), model_(model), folder_(folder) {
  for (long earlier = 0; earlier <= step; ++earlier) {
    if (!is_frame_due(scene, earlier)) continue;
    // Older releases wrote no contacts in a scene without obstacles.
    const bool lacks_contacts = !has_obstacles(scene) && !folder.holds(contacts_part.file(earlier));
    const auto is_missing = [&](const Part& part) {
      return part.is_wanted(scene) && !folder.holds(part.file(earlier)) &&
             (!lacks_contacts || &part != &contacts_part);
    };
    if (std::ranges::any_of(parts, is_missing)) continue;
    entries_ += index_entries(earlier, !lacks_contacts);
    latest_ = earlier;
  }
  if (!parts.front().is_wanted(scene_)) return;
  folder_.claim(index_name);
  write_index(0);
}

void FrameSeries::write_index(std::size_t room) {
  replace_file(folder_.path(index_name), [&](OutputFile& file) {
    file.append(fmt::format("{}{}{}{}", collection_start, entries_, std::string(room, '\n'), collection_end));
  });
  index_.emplace(folder_.path(index_name), OutputFile::whole);
  next_entry_ = collection_start.size() + entries_.size();
}

// Entries go into blank lines, each frame's within one page. The index is replaced only to make more room, so
// it stays whole under a kill, and a long run takes linear time.
void FrameSeries::extend_index(const std::string& entries) {
  constexpr std::size_t page = 4096;
  entries_ += entries;
  if (next_entry_ % page + entries.size() > page) next_entry_ += page - next_entry_ % page;
  if (next_entry_ + entries.size() + collection_end.size() > index_->size())
    return write_index(entries_.size());
  index_->overwrite(next_entry_, entries);
  next_entry_ += entries.size();
}

std::string FrameSeries::index_entries(long step, bool with_contacts) const {
  std::string entries;
  std::size_t number = 0;
  for (const Part& part : parts) {
    if (part.format != "vtu" || !part.is_wanted(scene_) || (&part == &contacts_part && !with_contacts))
      continue;
    entries +=
        collection_entry(static_cast<double>(step) * scene_.time.step, number++, part.name, part.file(step));
  }
  return entries;
}

void FrameSeries::write(const State& state, std::span<const ActiveContact> contacts) {
  if (state.step == latest_ || scene_.output.fps == 0) return;
  wait();
  latest_ = state.step;
  // The folder's list and the scene's expressions belong to this thread.
  std::vector<const Part*> wanted;
  for (const Part& part : parts) {
    if (!part.is_wanted(scene_)) continue;
    folder_.claim(part.file(state.step));
    wanted.push_back(&part);
  }
  auto now = std::make_shared<Snapshot>(take_snapshot(model_, state, contacts));
  if (parts.front().is_wanted(scene_)) now->sizing = sizing_fields(model_, state);
  auto write_parts = [this, wanted, now = std::move(now)] {
    for (const Part* part : wanted)
      replace_file(folder_.path(part->file(now->state.step)),
                   [&](OutputFile& file) { file.append(part->encode(*now)); });
    if (index_) extend_index(index_entries(now->state.step));
  };
  if (!has_threads()) return write_parts();
  if (!writing_) writing_.emplace();
  writing_->run(std::move(write_parts));
}

void FrameSeries::wait() {
  if (writing_) writing_->wait();
}

FrameSeries::~FrameSeries() {
  try {
    wait();
  } catch (const std::exception&) {
    // A frame is still under way only if another failure is being reported.
    return;
  }
}

void FrameSeries::close() {
  wait();
  if (index_) write_index(0);
}

}  // namespace slipstick
