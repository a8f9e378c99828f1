// What the denoisers share: evening out shot noise, and a strength that follows the noise.
#pragma once

#include <functional>

#include "core/ops/composition.h"
#include "core/ops/declare.h"

namespace voxkiln {

/// Of the signal, where the noise is 1.
struct Texture {
    double slope = 0;        ///< the usual step from pixel to pixel
    double tails = 3;        ///< the kurtosis of those steps, which is high for a sparse specimen
    double slopeInside = 0;  ///< far below `slope` if even regions meet at sharp edges
};

/// The values that a denoiser sees in one tile.
struct Evened {
    double strength = 0;
    std::function<double(double)> fromOriginal;
    std::optional<Texture> texture;  ///< unset if the strength was given
};

struct Denoiser {
    std::string strength;  ///< the name of that parameter
    /// The best strength for noise of 1.
    double (*bestStrength)(const Texture&) = nullptr;
    BorderMode mode = BorderMode::Nearest;
    /// Adds its stages over `input`.
    std::function<void(Composition& steps, Composition::Value input,
                       const std::function<Evened(const Tile&)>&)>
        add;
};

/// A number in intensity units that is measured if it is not given.
Parameter strengthParameter(const std::string& name, const std::string& label, const std::string& help);

/// `own`, whose first is the strength, with amount, shot_noise and scope.
std::vector<Parameter> withNoiseModel(std::vector<Parameter> own);

TiledTask denoisingTask(const Arguments& arguments, const Denoiser& denoiser);

}  // namespace voxkiln
