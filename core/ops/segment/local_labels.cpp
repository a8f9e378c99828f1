#include "core/ops/segment/local_labels.h"

#include "core/ops/engine/ball.h"
#include "core/ops/objects/exchange.h"

namespace voxkiln {

Content maskOrLabels(const Arguments& arguments) {
    return arguments.content() == Content::Mask ? Content::Mask : Content::Labels;
}

TiledTask localLabelTask(const Arguments& arguments, const LocalLabelStep& step) {
    TiledTask task =
        windowTask(arguments, arguments.input().dtype, windowOfReach(step.reach), BorderMode::Constant);
    task.result.content = maskOrLabels(arguments);
    task.scratch = [arrays = step.arrays, inputBox = task.inputBox](const Box3& box) {
        Scratch sizes(arrays + 1, inputBox(0, box).voxels() * sizeof(std::uint32_t));
        sizes.push_back(box.voxels() * sizeof(std::uint32_t));
        return sizes;
    };
    task.run = [run = step.run, check = expectContent(arguments, step.takes), inputBox = task.inputBox](
                   Context& context, const Tile& tile) {
        const Box3 read = inputBox(0, tile.box);
        const DeviceArray input = partOf(context, tile.inputs.front(), read);
        check({.context = context, .box = read, .inputs = {Store::onDevice(context, input, read)}});
        return shapedAs(context, run(context, asLabels(context, input), tile.box.relativeTo(read)),
                        {{}, tile.dtype, tile.clipFlag});
    };
    clearOutsideRecorded(task);
    return task;
}

}  // namespace voxkiln
