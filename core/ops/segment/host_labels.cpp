#include "core/ops/segment/host_labels.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/segment/declare.h"

namespace voxkiln {

Volume downloaded(Context& context, const DeviceArray& array) {
    Volume volume(VolumeInfo::of({.space = array.size}, array.dtype));
    context.transfers().download(array, volume.bytes());
    return volume;
}

DeviceArray uploaded(Context& context, const Volume& volume) {
    DeviceArray array = context.memory().allocate(volume.info().dtype, volume.info().shape.space);
    context.transfers().upload(array, volume.bytes());
    return array;
}

std::int32_t readInt(Context& context, const DeviceBuffer& buffer) {
    std::int32_t value = 0;
    context.transfers().read(buffer, std::as_writable_bytes(std::span(&value, 1)));
    return value;
}

DeviceBuffer zeroInt(Context& context) {
    return context.memory().bufferHolding(std::array<std::byte, sizeof(std::int32_t)>{});
}

Volume asLabels(const Volume& volume) {
    if (volume.info().dtype == DType::UInt32) {
        return volume;
    }
    Volume labels(VolumeInfo::of(volume.info().shape, DType::UInt32));
    visitDType(volume.info().dtype, [&]<class Voxel>(Voxel) {
        std::ranges::transform(
            volume.voxels<Voxel>(), labels.voxels<std::uint32_t>().begin(), [](Voxel voxel) {
                const auto value = static_cast<double>(voxel);
                if (!(value >= 0 && value < 0x1p32) || value != static_cast<std::uint32_t>(value)) {
                    throw UsageError("labels must be whole numbers from 0 to 4294967295, but a voxel is " +
                                     formatNumber(value, 7) +
                                     "; make labels with the steps threshold and label");
                }
                return static_cast<std::uint32_t>(value);
            });
    });
    return labels;
}

DeviceArray asLabels(Context& context, const DeviceArray& array) {
    if (array.dtype == DType::UInt8 || array.dtype == DType::UInt16 || array.dtype == DType::UInt32) {
        return shapedAs(context, array, {.dtype = DType::UInt32});
    }
    return uploaded(context, asLabels(downloaded(context, array)));
}

void saveResult(const Sweep& sweep, const Volume& piece, const Box3& box) {
    if (piece.info().dtype == sweep.result.dtype()) {
        sweep.result.write(box, piece.bytes());
        return;
    }
    sweep.result.save(sweep.context, shapedAs(sweep.context, uploaded(sweep.context, piece), sweep.output()),
                      box);
}

std::vector<Index3> neighbourOffsets(int connectivity) {
    if (connectivity < 1 || connectivity > 3) {
        throw UsageError("the connectivity must be 1, 2 or 3");
    }
    std::vector<Index3> offsets;
    for (std::int64_t i = 0; i < 27; ++i) {
        const Index3 offset{i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1};
        if (const auto axes = 3 - std::ranges::count(offset, 0); axes > 0 && axes <= connectivity) {
            offsets.push_back(offset);
        }
    }
    return offsets;
}

}  // namespace voxkiln
