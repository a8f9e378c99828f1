#include "core/ops/restore/wiener.h"

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/restore/deconvolver.h"

namespace voxkiln {
namespace {

OverlappingBlocks wienerBlocks(const Index3& size, const Index3& psfSize, const WienerFilter& filter) {
    return {size, psfSize, {filter.border.mode}, filter.blocks};
}

DeviceArray wienerInBlocks(Context& context, const Patch& input, const OverlappingBlocks& blocks,
                           const Psf& psf, const WienerFilter& filter, const Output& output,
                           const Region& region = {{}, {}}) {
    const auto term = [&](Axis axis, double frequency) {
        const double identity = axis == kZ ? 1 : 0;
        return filter.regularizer == WienerFilter::Regularizer::Identity
                   ? identity
                   : 2 - 2 * std::cos(2 * std::numbers::pi * frequency);
    };
    const Deconvolver engine(context, blocks, psf);
    DeviceArray field = engine.newField();
    return engine.eachBlock(output, [&](const Box3& window) {
        const Box3 read = blocks.boxReadFor(window);
        const bool isWhole =
            region.holds(read) && (isInteger(input.array.dtype) || isAllFinite(context, input.array));
        engine.load(isWhole ? input : withGapsFilled(context, input, read, region), window,
                    {static_cast<float>(filter.border.cval)}, field);
        engine.unblur(field, {filter.weight, false, term});
        return field;
    });
}

Task prepareWiener(const Arguments& arguments) {
    const WienerFilter filter{arguments.number("weight"),
                              arguments.choice<WienerFilter::Regularizer>("regularizer"), borderOf(arguments),
                              blockWishesOf(arguments)};
    const PsfChoice psf = PsfChoice::of(arguments);
    const OverlappingBlocks blocks = wienerBlocks(arguments.input().shape.space, psf.size, filter);
    TiledTask task = deconvolutionTask(arguments, blocks, psf, [](const OverlappingBlocks&) { return 1; });
    task.run = [=, recorded = arguments.input().recorded](Context& context, const Tile& tile) {
        return wienerInBlocks(context, tile.inputs[0], blocks, *psf.forTile(context, tile), filter,
                              {tile.box, tile.dtype, tile.clipFlag}, {recorded, tile.frame});
    };
    clearOutsideRecorded(task);
    return task;
}

}  // namespace

DeviceArray wiener(Context& context, const DeviceArray& input, const Psf& psf, const WienerFilter& filter,
                   const Output& output) {
    return wienerInBlocks(context, {input, input.box()}, wienerBlocks(input.size, psf.weights.size, filter),
                          psf, filter, output);
}

Operation wienerOperation() {
    return {.name = "wiener",
            .label = "Deconvolve (Wiener)",
            .family = "Restore",
            .help =
                "Undoes the microscope's blur in one pass. It is quicker than Richardson-Lucy, but rings "
                "and can give negative voxels.",
            .footprint = Footprint::Blocks,
            .parameters = withBlocks(withBorder(withPsf(
                {{.name = "weight",
                  .label = "Weight",
                  .help = "More is smoother; less is sharper and noisier.",
                  .defaultValue = "0.01",
                  .limits = {1e-12, 1e6},
                  .slider = {0.0001, 0.2}},
                 {.name = "regularizer",
                  .label = "Regulariser",
                  .help = "What the weight holds back: curvature (laplacian), or all frequencies alike "
                          "(identity), which also dims the stack.",
                  .kind = ParameterKind::Choice,
                  .defaultValue = "laplacian",
                  .choices = {"laplacian", "identity"},
                  .advanced = true}}))),
            .prepare = prepareWiener,
            .knownAnswer = {"model=gaussian sigma=0,0,0.6 weight=1e-9 margin=0,0,15",
                            known::point,
                            known::point,
                            0.5,
                            {"gaussian sigma=0,0,0.6"}},
            .upgrade = keepEarlierOptics};
}

}  // namespace voxkiln
