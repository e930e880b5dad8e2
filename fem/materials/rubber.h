#pragma once

#include <slipstick/material.h>

// The models of rubber that data sheets give constants for, in Abaqus's form: a function of the isochoric
// stretches, plus K (J − 1)² / 2.
namespace slipstick {

MaterialModel mooney_rivlin_model();
MaterialModel yeoh_model();
MaterialModel ogden_model();

}  // namespace slipstick
