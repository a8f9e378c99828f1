#pragma once

#include "core/ops/engine/output.h"
#include "core/ops/operation.h"
#include "core/ops/restore/overlapping_blocks.h"
#include "core/ops/restore/psf.h"

namespace voxkiln {

struct WienerFilter {
    enum class Regularizer { Laplacian, Identity };

    double weight = 0.01;
    Regularizer regularizer = Regularizer::Laplacian;
    Border border;
    BlockWishes blocks;
};

/// Throws UsageError at a voxel that is not finite.
DeviceArray wiener(Context& context, const DeviceArray& input, const Psf& psf,
                   const WienerFilter& filter = {}, const Output& output = {});

Operation wienerOperation();

}  // namespace voxkiln
