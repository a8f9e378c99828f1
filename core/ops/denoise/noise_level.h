#pragma once

#include "core/ops/composition.h"

// What the denoisers share: stabilising shot noise, and a strength that follows the noise.

namespace voxkiln {

/// Adds the denoiser's stage over `input`. `strength` gives its parameter for a tile.
using Denoiser = std::function<void(Composition& steps, Composition::Value input,
                                    const std::function<double(const Tile&)>& strength)>;

/// A number in intensity units that is measured if it is not given.
Parameter strengthParameter(const std::string& name, const std::string& label, const std::string& help);
/// `own`, followed by shot_noise and scope.
std::vector<Parameter> withNoiseModel(std::vector<Parameter> own);

/// If the parameter `strength` is not given, it is `perNoise` times the measured noise.
TiledTask denoisingTask(const Arguments& arguments, BorderMode mode, const std::string& strength,
                        double perNoise, const Denoiser& denoiser);

}  // namespace voxkiln
