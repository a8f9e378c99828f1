#pragma once

#include "core/device/context.h"
#include "core/fft/transform.h"
#include "core/ops/engine/border.h"
#include "core/ops/engine/output.h"
#include "core/ops/fourier/block_grid.h"

namespace voxkiln {

/// How a convolution is cut up. Each block is transformed with its halo, padded to lengths that are quick.
struct FftBlocks {
    BlockGrid grid;
    Index3 kernelSize;
    FftLibrary library = FftLibrary::Auto;

    Transform transform(bool inverse) const;
    Scratch scratch(DType input) const;
    /// For the whole volume, in the multiply-adds of a direct convolution that take as long.
    double cost() const;
};

/// As SciPy's ndimage.convolve, in float32. Blocks start at the corner of `output.region`. A transform would
/// spread a NaN or an infinity over its whole block, so a block that reads one is convolved directly.
DeviceArray convolveByFft(Context& context, const DeviceArray& input, const DeviceArray& kernel,
                          const Border& border, const FftBlocks& blocks, const Output& output = {});

}  // namespace voxkiln
