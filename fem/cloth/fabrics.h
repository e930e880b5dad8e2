#pragma once

#include <array>
#include <string_view>

namespace slipstick {

struct Fabric {
  std::string_view name;
  double thickness;     ///< m
  double area_density;  ///< kg/m²
  double young;         ///< Pa
  double poisson;
};

/// Plain weaves from Penava, Šimić Penava and Knezić (2014), "Determination of the elastic constants of plain
/// woven fabrics by a tensile test in various directions", Fibres & Textiles in Eastern Europe 22(2). Each
/// has one modulus and one ratio here, as an isotropic shell.
inline constexpr std::array<Fabric, 4> fabrics{{{"cotton", 0.318e-3, 0.1503, 0.821e6, 0.243},
                                                {"wool", 0.568e-3, 0.2348, 0.170e6, 0.277},
                                                {"wool-lycra", 0.328e-3, 0.1782, 0.076e6, 0.071},
                                                {"polyester", 0.252e-3, 0.1646, 0.478e6, 0.381}}};

}  // namespace slipstick
