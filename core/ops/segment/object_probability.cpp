#include "core/ops/segment/object_probability.h"

#include "core/ops/measure/object_tally.h"
#include "core/ops/segment/declare.h"
#include "core/ops/segment/distance.h"
#include "core/ops/segment/host_labels.h"
#include "core/ops/segment/known_blocks.h"

namespace voxkiln {
namespace {

/// `tally` has the distances as its intensities.
void divideByDeepest(const ObjectTally& tally, const Volume& labels, Volume& distances) {
    const std::span label = labels.voxels<std::uint32_t>();
    const std::span distance = distances.voxels<float>();
    float deepest = 0;
    for (std::size_t voxel = 0; voxel < label.size(); ++voxel) {
        if (label[voxel] != 0 && (voxel == 0 || label[voxel] != label[voxel - 1])) {
            deepest = static_cast<float>(tally.at(label[voxel]).maximum);
        }
        // An object that fills the stack is infinitely deep everywhere.
        distance[voxel] = label[voxel] == 0 ? 0 : std::isinf(deepest) ? 1 : distance[voxel] / deepest;
    }
}

void probabilityInPieces(Sweep& sweep, const Vector3& step) {
    const Store& labels = sweep.inputs.front();
    const Store distances =
        sweep.result.dtype() == DType::Float32 ? sweep.result : sweep.makeStore(DType::Float32, sweep.box);
    distanceInPieces(sweep, DistanceTo::OtherLabels, step, distances, 0.5);
    const std::vector<Box3> pieces = hostPieces(sweep);
    ObjectTally tally;
    for (const Box3& piece : pieces) {
        tally.add(asLabels(labels.read(piece)), piece, distances.read(piece));
        sweep.advanceBy(piece, 4);
    }
    for (const Box3& piece : pieces) {
        Volume part = distances.read(piece);
        divideByDeepest(tally, asLabels(labels.read(piece)), part);
        saveResult(sweep, part, piece);
        sweep.advanceBy(piece, 4);
    }
}

Task prepareObjectProbability(const Arguments& arguments) {
    const Vector3 step = voxelSizeInUnits(arguments);
    TiledTask task = wholeStackTask(
        arguments, DType::Float32, Content::Intensity,
        [step](Context& context, const std::vector<DeviceArray>& inputs) {
            return objectProbability(context, inputs.front(), step);
        },
        [](const Index3& size) {
            Scratch arrays = distanceScratch(size);
            arrays.push_back(product(size) * sizeof(std::uint32_t));
            return arrays;
        });
    tellAboutUnits(arguments);
    task.hostBytesPerVoxel = 2 * sizeof(float) + byteSize(arguments.input().dtype);
    return sweptUnlessItFits(task, [step](Sweep& sweep) { probabilityInPieces(sweep, step); });
}

}  // namespace

DeviceArray objectProbability(Context& context, const DeviceArray& labels, const Vector3& step,
                              const Output& output) {
    const DeviceArray numbers = asLabels(context, labels);
    Volume distances = downloaded(context, distanceToOtherLabels(context, numbers, step));
    const Volume onHost = downloaded(context, numbers);
    ObjectTally tally;
    tally.add(onHost, labels.box(), distances);
    divideByDeepest(tally, onHost, distances);
    return shapedAs(context, uploaded(context, distances), output);
}

Operation objectProbabilityOperation() {
    return {
        .name = "object_probability",
        .label = "Object probability (StarDist)",
        .family = "Segment",
        .help =
            "Each voxel of a labelled object becomes its distance to the outside of that object, scaled so "
            "that the deepest is 1.",
        .footprint = Footprint::Whole,
        .parameters = {unitsParameter("In which distances are compared.")},
        .prepare = prepareObjectProbability,
        .knownAnswer = {"", known::numberedBlocks,
                        [](double z, double y, double x) { return known::depthInBlock(z, y, x) / 3; }, 1e-6}};
}

}  // namespace voxkiln
