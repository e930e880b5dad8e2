#pragma once

#include <slipstick/types.h>

#include <numbers>

namespace slipstick {

/// One degree in radians.
inline constexpr double degree = std::numbers::pi / 180;

/// The rotation nearest to F in the Frobenius norm.
Matrix3 nearest_rotation(const Matrix3& f);

/// A right-handed turn by `angle` (rad) about `axis`, which need not be a unit vector.
Matrix3 rotation_about(const Vector3& axis, double angle);

/// The exponential map: the rotation about `turn` by its length, rad.
Matrix3 rotation_by(const Vector3& turn);

/// The mean of `rotation_by(t * turn)` for t from 0 to 1.
Matrix3 mean_rotation(const Vector3& turn);

/// A rotation whose first column is the unit vector `normal`.
Matrix3 frame_from_normal(const Vector3& normal);

/// The angle between two vectors (rad), accurate near 0 and π too.
double angle_between(const Vector3& a, const Vector3& b);

}  // namespace slipstick
