#include "src/scene/numeric_keys.h"

#include <fmt/format.h>

#include <cmath>

#include "src/scene/expression.h"
#include "src/scene/toml.h"

namespace slipstick {
namespace {

class KeyCollector {
 public:
  explicit KeyCollector(const SceneSpec& scene)
      : parameters_(scene.parameters),
        duration_(scene.time.step * static_cast<double>(scene.time.steps)),
        root_(parse_toml(scene.resolved, scene.source, {})) {
    visit(root_, scene_schema(), "");
  }

  std::map<std::string, NumericKey> take() { return std::move(keys_); }

 private:
  void visit(const Value& value, const Key& key, const std::string& path) {
    using Type = Key::Type;
    if (key.type == Type::flag || key.type == Type::text || key.type == Type::file) return;
    if (key.is_choice(value.text)) return;
    const bool is_list = value.kind == Value::Kind::list;
    if (!is_list && value.kind != Value::Kind::table) return add(value, key, path);
    const Key entry{.type = key.type == Type::parameters ? Type::number : Type::table,
                    .children = key.type == Type::named_tables ? key.children : std::vector<Key>()};
    for (std::size_t i = 0; i < value.items.size(); ++i) {
      const Value& item = value.items[i];
      const Key& inner = is_list ? key : key.type == Type::table ? *key.child(item.key) : entry;
      const std::string name = is_list ? std::to_string(i) : item.key;
      visit(item, inner, path.empty() ? name : fmt::format("{}.{}", path, name));
    }
  }

  void add(const Value& value, const Key& key, const std::string& path) {
    NumericKey& added =
        keys_[path] = {value.number, {}, value.text, key.range, key.type == Key::Type::condition};
    added.samples.setConstant(value.number);
    if (value.kind != Value::Kind::text) return;
    add_parameters(value.text, added.parameters);
    added.value = NAN;
    if (added.is_condition || key.type == Key::Type::law) return;
    if (key.type == Key::Type::field) {
      const Expression field(value, parameters_, key.variables());
      if (field.is_constant()) added.value = field();
      return;
    }
    const Expression expression(value, parameters_, "t");
    added.samples = (duration_ * Vector3(0.137, 0.519, 0.931)).unaryExpr([&](double time) {
      return expression({&time, 1});
    });
    if (expression.is_constant()) added.value = added.samples[0];
  }

  void add_parameters(const std::string& formula, std::set<std::string>& names) const {
    for (const std::string& name : names_in(formula)) {
      if (parameters_.contains(name) && names.insert(name).second)
        add_parameters(root_["parameters"][name].text, names);
    }
  }

  const Parameters& parameters_;
  double duration_;
  Value root_;
  std::map<std::string, NumericKey> keys_;
};

}  // namespace

std::map<std::string, NumericKey> numeric_keys(const SceneSpec& scene) { return KeyCollector(scene).take(); }

}  // namespace slipstick
