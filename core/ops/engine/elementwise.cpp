#include "core/ops/engine/elementwise.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

void tryMap(Context& context, const KernelSpec& kernel, VoxelMap map) {
    const Specimen in = Specimen::forKernel(context, kernel);
    const DType type = in.array.dtype;
    const Specimen other(context, kernel.type(map.other != nullptr ? "OTHER" : "IN"), in.array.size,
                         in.largest, 1);
    map.other = map.other != nullptr ? &other.array : nullptr;
    map.otherRegion = other.array.box();
    map.step = {1, 1, map.step[kX] > 1 ? 2 : 1};
    const double bound = std::exp2(std::floor(std::log2(in.largest / 2)));
    const auto boundAs = [&](bool isWhole) {
        return isWhole ? static_cast<std::uint64_t>(bound) : floatAsBits(bound);
    };

    VoxelValues answer = [&](const Index3& at) {
        return in.complexAt({at[kZ], at[kY], at[kX] * map.step[kX]});
    };
    double tolerance = 0;
    if (map.name == "MAP_COMPLEX_PART") {
        tolerance = map.first == 1 ? 1e-4 : in.rounding();
        answer = [&](const Index3& at) {
            const std::complex<double> value = in.complexAt(at);
            return std::array{std::abs(value), std::arg(value), value.real(), value.imag()}.at(map.first);
        };
    } else if (map.name == "MAP_KEY_BETWEEN") {
        map.first = keyOf(0, type);
        map.second = keyOf(bound, type);
        answer = [&](const Index3& at) { return in(at) >= 0 && in(at) <= bound ? 1 : 0; };
    } else if (map.name == "MAP_REPLACE_OUTLIER") {
        map.first = map.second = boundAs(isInteger(type));
        answer = [&](const Index3& at) { return std::abs(in(at)-other(at)) >= bound ? other(at) : in(at); };
    } else if (map.name.starts_with("MAP_SUBTRACT")) {
        map.first = boundAs(map.name == "MAP_SUBTRACT_INTEGER");
        answer = [&](const Index3& at) { return in(at) - (map.other != nullptr ? other(at) : bound); };
    }
    expectVoxels(context, applyMap(context, in.array, map, {.dtype = kernel.type("OUT")}), answer, tolerance);
}

}  // namespace

DeviceArray applyMap(Context& context, const DeviceArray& input, const VoxelMap& map, const Output& output) {
    const Box3 region = output.region.value_or(input.box());
    if (!input.box().contains(region)) {
        throw UsageError("the box " + formatBox(region) + " passes the edge of its array");
    }
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = divideRoundingUp(region[axis].size(), map.step[axis]);
    }
    DeviceArray result = context.memory().allocate(output.dtype.value_or(map.resultType), size);
    KernelSpec spec{.file = "elementwise/map.cl", .name = "map_voxels"};
    spec.defines = {{map.name, "1"}, {"IN", dtypeName(input.dtype)}, {"OUT", dtypeName(result.dtype)}};
    spec.trial = [&map](Context& device, const KernelSpec& kernel) { tryMap(device, kernel, map); };
    if (map.step[kX] > 1) {
        spec.defines["STRIDED"] = "1";
    }

    const DeviceArray other = map.other != nullptr ? *map.other : DeviceArray{};
    Index3 stride = stridesOf(other.size);
    if (map.other != nullptr) {
        spec.defines["OTHER"] = dtypeName(other.dtype);
        for (const Axis axis : kAxes) {
            const std::int64_t length = map.otherRegion[axis].size();
            if ((length != 1 && length != result.size[axis]) || !other.box().contains(map.otherRegion)) {
                throw UsageError("arrays of " + formatSize(result.size) + " and " +
                                 formatSize(map.otherRegion.size()) + " voxels do not match");
            }
            stride[axis] = length == 1 ? 0 : stride[axis];
        }
    }
    runOverRows(
        context, spec, result.size,
        {input, input.size, region.begin(), map.step, other, offsetOf(map.otherRegion.begin(), other.size),
         stride, result, result.size, map.first, map.second, output.clipFlag});
    return result;
}

}  // namespace voxkiln
