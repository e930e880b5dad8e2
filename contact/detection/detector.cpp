#include "contact/detection/detector.h"

#include <cmath>

namespace slipstick {
namespace {

/// After these passes, only an error that eats much of a thickness or a skin is worth another.
constexpr int exacting_passes = 2;

/// And after these only a crossing, or a sheet inside a shape.
constexpr int lenient_passes = 3;

bool is_off(const Touch& fresh, const Touch* known, const Points& move, int pass) {
  const double gap = fresh.gap(move);
  // What the method left of a known gap, another solve would leave too.
  const double expected = known != nullptr ? std::min(0.0, known->gap(move)) : 0;
  if (pass >= lenient_passes && !fresh.is_on_shape()) return false;
  if (pass >= exacting_passes) return gap < expected - 2 * fresh.slack;
  const bool hovers = known != nullptr && known->pressed && gap > known->gap(move) + 2 * fresh.slack;
  return gap < expected - fresh.slack || hovers;
}

/// Asks no more of a sheet than to come no closer. Planes from several passes can form a narrow wedge, and if
/// they also pushed, they would shoot the sheet out of it.
Touch without_push(Touch touch) {
  const double push = touch.thickness > 0 && !touch.is_on_shape() ? std::max(0.0, -touch.start_gap) : 0;
  if (push > 0) touch.derivation.datum = Derivation::Datum::start_gap;
  touch.owed += push;
  touch.start_gap += push;
  touch.still_gap += push;
  return touch;
}

/// Each fresh touch takes over from the known one that is like it. Other pressed ones stay, or what they held
/// back would come again.
std::vector<Touch> renewed(std::vector<Touch> fresh, std::span<const Touch> known) {
  std::vector<bool> is_replaced(known.size(), false);
  for (Touch& touch : fresh) {
    const Touch* like = find_contact(known, touch.site.key, touch.normal);
    if (like == nullptr || is_replaced[like - known.data()]) continue;
    is_replaced[like - known.data()] = true;
    touch.force = like->force;
  }
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (known[i].pressed && !is_replaced[i]) fresh.push_back(without_push(known[i]));
  }
  return fresh;
}

/// Late passes only add touches, so that they cannot go round in a circle.
std::vector<Touch> extended(std::span<const Touch> fresh, std::span<const Touch> known, const Points& move) {
  std::vector<Touch> all(known.begin(), known.end());
  std::ranges::copy_if(fresh, std::back_inserter(all), [&](const Touch& touch) {
    const Touch* like = find_contact(known, touch.site.key, touch.normal);
    return like == nullptr || touch.gap(move) < std::min(0.0, like->gap(move)) - touch.slack / 4;
  });
  std::ranges::transform(all, all.begin(), without_push);
  return all;
}

}  // namespace

Detector::Detector(const Scenery& scenery, const Allowances& allowances, const Points& start,
                   double start_time, double end_time)
    : scenery_(scenery),
      allowances_(allowances),
      start_(start),
      start_time_(start_time),
      end_time_(end_time),
      solids_on_shapes_(scenery.obstacles, scenery.solid_nodes, scenery.rest, start, start_time, end_time) {}

Passage Detector::passage_to(const Points& end) const {
  return {scenery_.surfaces, scenery_.obstacles, allowances_, start_, end, start_time_, end_time_};
}

Findings Detector::search(const Points& end, int number) const {
  Passage passage = passage_to(end);
  passage.insists = number > 1;
  Findings found;
  find_on_shapes(passage, found);
  find_on_surfaces(passage, found);
  if (!found.touches.empty()) drop_repeats(found.touches, end - start_);
  for (Touch& touch : found.touches) touch.derivation.search = static_cast<std::uint8_t>(number);
  return found;
}

void Detector::gather(std::vector<Touch> touches) {
  touches.reserve(touches.size() + proximities_.size());
  for (const Proximity& near : proximities_) {
    Touch& touch = touches.emplace_back(solids_on_shapes_.touch(near));
    touch.site.body = scenery_.surfaces.part_of(near.node).body;
    if (const Touch* known = find_contact(touches_, touch.site.key, touch.normal)) touch.force = known->force;
  }
  const auto key = [](const Touch& touch) -> const ContactKey& { return touch.site.key; };
  if (!std::ranges::is_sorted(touches, {}, key)) std::ranges::stable_sort(touches, {}, key);
  touches_ = std::move(touches);
}

void Detector::look_ahead(const Points& end) {
  proximities_ = solids_on_shapes_.look_ahead(end);
  touches_.clear();
  gather(search(end, 0).touches);
}

bool Detector::confirm(const Points& end, int pass) {
  for (Proximity& near : proximities_)
    near.pressed = find_contact(touches_, ObstacleDetector::key(near), Vector3::Zero())->pressed;
  bool holds = solids_on_shapes_.confirm(end, pass + 1, proximities_);

  Findings found = search(end, pass + 1);
  crossings_ = std::move(found.crossings);
  penetration_ = found.penetration;
  const Points move = end - start_;
  holds = holds && crossings_.empty() && std::ranges::none_of(found.touches, [&](const Touch& fresh) {
            return is_off(fresh, find_contact(touches_, fresh.site.key, fresh.normal), move, pass);
          });
  if (holds) return true;

  // Those of solids on shapes come anew from their own detector.
  std::vector<Touch> known;
  std::ranges::copy_if(touches_, std::back_inserter(known), [&](const Touch& touch) {
    return !touch.is_on_shape() || scenery_.surfaces.parts[touch.site.body].is_sheet();
  });
  gather(pass < exacting_passes ? renewed(std::move(found.touches), known)
                                : extended(found.touches, known, move));
  return false;
}

double Detector::penetration(const Points& end) const {
  return std::max(penetration_, solids_on_shapes_.penetration(end));
}

std::optional<std::pair<Touch, Touch>> Detector::find_pinch() const {
  if (std::ranges::none_of(scenery_.obstacles, &Obstacle::moves)) return std::nullopt;
  std::vector<const Touch*> by_node;
  for (const Touch& touch : touches_) {
    if (touch.site.obstacle() != nobody && touch.site.weights[0] == 1) by_node.push_back(&touch);
  }
  const auto node = [](const Touch* touch) { return touch->site.nodes[0]; };
  std::ranges::stable_sort(by_node, {}, node);
  for (auto one = by_node.begin(); one != by_node.end(); ++one) {
    for (auto other = one + 1; other != by_node.end() && node(*other) == node(*one); ++other) {
      const bool face_each_other = ((*one)->normal + (*other)->normal).norm() < 1e-9;
      if (face_each_other && (*one)->still_gap + (*other)->still_gap < -2 * (*one)->tolerance)
        return std::pair(**one, **other);
    }
  }
  return std::nullopt;
}

}  // namespace slipstick
