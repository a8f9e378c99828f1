#include "core/ops/objects/exchange.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryGatheringRecords(Context& context, const KernelSpec& kernel) {
    const Specimen in(context, kernel.type("IN"), kSpecimenSize, 100);
    const Index3 last{2, 6, 298};
    const std::vector<double> found = voxelsAt(context, in.array, {offsetOf(last, kSpecimenSize), 1});
    expectNumber(found[0], in(last));
    expectNumber(found[1], in({0, 0, 1}));
}

void tryAsLabels(Context& context, const KernelSpec& kernel) {
    const VoxelValues numbers = [](const Index3& at) { return static_cast<double>((at[kY] + at[kX]) % 99); };
    expectVoxels(context,
                 asLabels(context, Specimen(context, kernel.type("IN"), kSpecimenSize, numbers).array),
                 numbers);
}

}  // namespace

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

std::vector<double> voxelsAt(Context& context, const DeviceArray& array,
                             const std::vector<std::int64_t>& offsets) {
    if (offsets.empty()) {
        return {};
    }
    std::vector<double> values;
    visitDType(array.dtype, [&]<class Voxel>(Voxel) {
        const DeviceBuffer found = bufferOf(context, std::vector<Voxel>(offsets.size()));
        runOverItems(context,
                     {.file = "label/voxels.cl",
                      .name = "gather",
                      .defines = {{"IN", dtypeName(array.dtype)}},
                      .trial = tryGatheringRecords},
                     std::ssize(offsets), 20,
                     {array, bufferOf(context, offsets), KernelArgument::toInt(std::ssize(offsets)), found});
        const std::vector<Voxel> voxels = valuesIn<Voxel>(context, found, offsets.size());
        values.assign(voxels.begin(), voxels.end());
    });
    return values;
}

DeviceArray asLabels(Context& context, const DeviceArray& array) {
    if (array.dtype == DType::UInt32) {
        return array;
    }
    if (array.dtype == DType::UInt8 || array.dtype == DType::UInt16) {
        return convert(context, array, {.dtype = DType::UInt32});
    }
    DeviceArray labels = context.memory().allocate(DType::UInt32, array.size);
    const DeviceBuffer worst = zeroInt(context);
    runOverRows(context,
                {.file = "label/voxels.cl",
                 .name = "as_labels",
                 .defines = {{"IN", dtypeName(array.dtype)}, {"OUT", "uint32"}},
                 .trial = tryAsLabels},
                array.size, {array, array.size, labels, worst});
    if (const auto key = static_cast<std::uint32_t>(readInt(context, worst)); key != 0) {
        throw UsageError("labels must be whole numbers from 0 to 4294967295, but a voxel is " +
                         formatNumber(valueOfKey(key, DType::Float32), 7) +
                         "; make labels with the steps threshold and label");
    }
    return labels;
}

}  // namespace voxkiln
