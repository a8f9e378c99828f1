#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"

namespace voxkiln {

struct BleachCorrection {
    enum class Method { Ratio, Exponential };

    Method method = Method::Ratio;
    double background = 0;  ///< does not bleach, and stays as it is

    /// What brings each of a series of means to the level of the first. One that is not above the background
    /// says nothing about bleaching: it is left out of the fit, and gets a ratio of 1.
    std::vector<double> factors(const std::vector<double>& means) const;
};

/// Takes the planes as the series.
DeviceArray correctBleaching(Context& context, const DeviceArray& input,
                             const BleachCorrection& correction = {}, const Output& output = {});

Operation bleachOperation();

}  // namespace voxkiln
