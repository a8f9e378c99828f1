#include "core/ops/classify/forest.h"

#include "core/device/memory_pool.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

/// Tree n votes for the second class where feature n is above 20.
void tryForest(Context& context, const KernelSpec& kernel) {
    constexpr std::int32_t kTrees = 3;
    FeatureArrays features(context, Box3::of({2, 3, 45}), kTrees);
    const Specimen values(context, DType::Float32, features.values.size, 40);
    features.values = values.array;
    Forest forest{.labels = {3, 7}};
    for (std::uint32_t tree = 0; tree < kTrees; ++tree) {
        forest.roots.push_back(static_cast<std::int32_t>(forest.nodes.size()));
        forest.nodes.insert(forest.nodes.end(), {{20, tree | 2U << Forest::kFeatureBits}, {0, 0}, {0, 1}});
    }
    expectVoxels(context, askForest(context, forest, features, {}, {.dtype = kernel.type("OUT")}),
                 [&](const Index3& at) {
                     int votes = 0;
                     for (std::int64_t tree = 0; tree < kTrees; ++tree) {
                         votes += values({tree, 0, offsetOf(at, features.box.size())}) > 20 ? 1 : 0;
                     }
                     return 2 * votes > kTrees ? 7.0 : 3.0;
                 });
}

}  // namespace

DeviceArray askForest(Context& context, const Forest& forest, const FeatureArrays& features,
                      const Ballot& ballot, const Output& output) {
    MemoryPool& memory = context.memory();
    DeviceArray result = memory.allocate(output.dtype.value_or(DType::Float32), features.box.size());
    const auto toInt = KernelArgument::toInt;
    const std::int64_t run = floatLanes(context);
    const auto [depth, height, width] = result.size;
    context.kernels().run({"classify/forest.cl",
                           "forest_votes",
                           rowGroup(context),
                           {{"IN", "float32"}, {"OUT", dtypeName(result.dtype)}},
                           tryForest},
                          {{depth, height, divideRoundingUp(width, run)},
                           static_cast<double>(200 * run * std::ssize(forest.roots))},
                          {features.values, features.stride, toInt(ballot.channels),
                           toInt(features.values.size[kZ] / ballot.channels), memory.tableOf(forest.nodes),
                           memory.tableOf(forest.roots), toInt(std::ssize(forest.roots)),
                           memory.tableOf(forest.labels), static_cast<std::int32_t>(ballot.reading),
                           toInt(ballot.chosen), result, result.size, output.clipFlag});
    return result;
}

}  // namespace voxkiln
