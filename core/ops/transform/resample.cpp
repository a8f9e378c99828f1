#include "core/ops/transform/resample.h"

#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

Task prepareResample(const Arguments& arguments) {
    const VolumeInfo& input = arguments.input();
    const VolumeInfo& like = arguments.input(1);
    requireComparableVoxels(input, like);
    // Our own export of a crop says where it lies on a source that does not.
    const Placement toLike = like.toWorld().inverse().after(input.toWorld());
    const bool overlaps =
        Box3::of(like.shape.space)
            .contains(Box3::at(rounded(toLike.apply(middleOf(input.shape.space))), {1, 1, 1}));
    const bool liesOnIt =
        Box3::of(input.shape.space)
            .contains(Box3::at(rounded(toLike.inverse().apply(middleOf(like.shape.space))), {1, 1, 1}));
    const bool sharesWorld = input.world.has_value() == like.world.has_value() || overlaps || liesOnIt;
    if (!sharesWorld) {
        arguments.tell(
            "only one of the stacks says where it lies, so their first voxels are taken to coincide.");
    }
    const Placement matrix = sharesWorld ? input.toWorld().inverse().after(like.toWorld())
                                         : input.placement.inverse().after(like.placement);
    TiledTask task = warpTask(arguments, like.shape.space, snappedToVoxels(matrix), samplingOf(arguments));
    placeOnGrid(task.result, like);
    task.readings = readingsOf({alongside(arguments, 0)});
    return task;
}

}  // namespace

Operation resampleOperation() {
    return {
        .name = "resample",
        .label = "Resample onto a stack",
        .family = "Transform",
        .help = "Puts the specimen on the voxels of another stack, by where the two lie.",
        .footprint = Footprint::Mapped,
        .parameters = withSampling(
            {{.name = "like",
              .label = "Onto",
              .help = "The stack whose voxels the result is to have: a file, an earlier step's id or source.",
              .kind = ParameterKind::Input,
              .required = true}}),
        .prepare = prepareResample,
        .knownAnswer = {"input=source like=step1",
                        known::ramp,
                        [](double z, double y, double x) { return known::ramp(2 * z + 0.5, y, 2 * x + 0.5); },
                        0.01,
                        {"bin size=2,1,2"}},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
