#pragma once

#include "src/scene/scene_spec.h"
#include "src/scene/value.h"

namespace slipstick {

/// For a scene that is otherwise read. Throws InputError, at its key, for whatever that solver cannot do.
std::optional<RealtimeSpec> read_realtime(const Value& root, const SceneSpec& scene);

}  // namespace slipstick
