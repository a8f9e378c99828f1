#include "core/ops/filter/footprint.h"

#include "core/ops/engine/ball.h"

namespace voxkiln {

Parameter windowShapeParameter() {
    return {.name = "shape",
            .label = "Shape",
            .help =
                "A box is fastest. A ball leaves round things round: with size 7 it holds the voxels "
                "within 3 of its centre, and a size in micrometres is its diameter.",
            .kind = ParameterKind::Choice,
            .defaultValue = "box",
            .choices = {"box", "ball"}};
}

ShapedWindow ShapedWindow::of(const Arguments& arguments) {
    if (arguments.text("shape") == "box") {
        return {arguments.sizes("size")};
    }
    // A size in micrometres is one that changes with the voxel size.
    VolumeInfo coarser = arguments.input();
    for (std::optional<double>& step : coarser.spacing) {
        step = step ? std::optional(2 * *step) : std::nullopt;
    }
    const Vector3 widths = arguments.factors("size");
    const Vector3 coarserWidths = arguments.withInput(coarser).factors("size");
    Vector3 radii{};
    for (const Axis axis : kAxes) {
        radii[axis] = (widths[axis] - (coarserWidths[axis] == widths[axis] ? 1 : 0)) / 2;
    }
    return {windowOfReach(reachOfBall(radii)), radii};
}

Composition::Value ShapedWindow::addExtreme(Composition& steps, Composition::Value input, Fold fold,
                                            const Border& border, bool reflected) const {
    if (!ballRadii) {
        return steps.separable(input, {fold, size, {}, border, reflected});
    }
    const BallFilter filter{fold, *ballRadii, border};
    const DType dtype = steps.typeOf(input);
    filter.check(dtype);
    return steps.add(
        {.inputs = {input},
         .dtype = dtype,
         .run = [filter](
                    Context& context,
                    const Tile& tile) { return applyBall(context, tile.input(), filter, tile.output()); },
         .window = size,
         .scratch = [filter, dtype](const Index3&, const Index3& to) { return filter.scratch(dtype, to); },
         .narrows = false});
}

}  // namespace voxkiln
