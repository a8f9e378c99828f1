#include "core/ops/transform/map_coordinates.h"

#include "core/base/error.h"
#include "core/ops/declare.h"
#include "core/ops/engine/grids.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// The size of the coordinates along each axis that has some.
using CoordinateSizes = std::array<std::optional<Index3>, 3>;

/// A displacement belongs to each voxel of the input, and so does a voxel's own index on a long axis.
Index3 mappedSize(const Index3& input, const CoordinateSizes& sizes, bool relative) {
    Index3 size{1, 1, 1};
    for (const Axis axis : kAxes) {
        for (const std::optional<Index3>& given : sizes) {
            size[axis] = std::max(size[axis], given.value_or(size)[axis]);
        }
        size[axis] = relative || (!sizes[axis] && size[axis] == 1) ? input[axis] : size[axis];
    }
    for (const std::optional<Index3>& given : sizes) {
        for (const Axis axis : kAxes) {
            if (given && (*given)[axis] != size[axis] && (*given)[axis] != 1) {
                throw UsageError("coordinates of " + formatSize(*given) + " do not match a result of " +
                                 formatSize(size) + "; each axis must be as long, or of length 1");
            }
        }
    }
    return size;
}

/// Nothing bounds the coordinates before they are read.
CoordinateMap unboundedMap(const CoordinateSizes& sizes, bool relative) {
    CoordinateMap map;
    for (const Axis axis : kAxes) {
        if (sizes[axis]) {
            map.matrix.rows[axis][axis] = relative ? 1 : 0;
            map.fieldBounds[axis] = [](const Box3&) { return Interval{}; };
        }
    }
    return map;
}

Task prepareMapCoordinates(const Arguments& arguments) {
    const Shape& shape = arguments.input().shape;
    CoordinateSizes sizes;
    std::vector<std::pair<Axis, Index3>> given;  // in the order of the inputs after the first
    for (const Axis axis : kAxes) {
        if (arguments.has(axisName(axis))) {
            const Shape& other = arguments.input(given.size() + 1).shape;
            if ((other.t != shape.t && other.t != 1) || (other.c != shape.c && other.c != 1)) {
                throw UsageError(axisName(axis) +
                                 "= must have one channel and time point, or as many as the stack");
            }
            if (arguments.input(given.size() + 1).dtype == DType::Complex64) {
                throw UsageError(axisName(axis) + "= must have real coordinates, not complex ones");
            }
            sizes[axis] = given.emplace_back(axis, other.space).second;
        }
    }
    const bool relative = arguments.flag("relative");
    const Index3 size = mappedSize(shape.space, sizes, relative);
    const Warp warp(shape.space, size, unboundedMap(sizes, relative), samplingOf(arguments));
    TiledTask task = warpTask(arguments, size, warp);
    task.inputBox = [warp, given](std::size_t input, const Box3& box) {
        return input == 0 ? warp.inputBox(box) : broadcastBox(box, given[input - 1].second);
    };
    task.scratch = [own = task.scratch, given](const Box3& box) {
        Scratch bytes = own(box);
        for (const auto& entry : given) {
            bytes.push_back(broadcastBox(box, entry.second).voxels() * sizeof(std::int64_t));
        }
        return bytes;
    };
    task.run = [warp, given](Context& context, const Tile& tile) {
        std::array<CoordinateField, 3> fields;
        for (std::size_t i = 0; i < given.size(); ++i) {
            const Patch& patch = tile.inputs[i + 1];
            fields[given[i].first] = CoordinateField::of(
                context, patch.array, broadcastBox(tile.box, given[i].second).relativeTo(patch.box));
        }
        return warp.run(context, tile.inputs[0], tile.box, tile.output(), fields);
    };
    return task;
}

Parameter coordinateParameter(Axis axis) {
    return {.name = axisName(axis),
            .label = axisName(axis) + " coordinates",
            .help = "An earlier step's id or a file, with the input's " + axisName(axis) +
                    " index for each voxel of the result. Without it, voxels keep their own.",
            .kind = ParameterKind::Input};
}

}  // namespace

DeviceArray mapCoordinates(Context& context, const DeviceArray& input, const CoordinateArrays& coordinates,
                           bool relative, const Sampling& sampling, const Output& output) {
    CoordinateSizes sizes;
    for (const Axis axis : kAxes) {
        if (const auto& array = coordinates[axis]) {
            sizes[axis] = array->size;
        }
    }
    const Index3 size = mappedSize(input.size, sizes, relative);
    const Warp warp(input.size, size, unboundedMap(sizes, relative), sampling);
    const Box3 box = warp.regionOf(output);
    std::array<CoordinateField, 3> fields;
    for (const Axis axis : kAxes) {
        if (const auto& array = coordinates[axis]) {
            fields[axis] = CoordinateField::of(context, *array, broadcastBox(box, array->size));
        }
    }
    return warp.run(context, {input, input.box()}, box, output, fields);
}

Operation mapCoordinatesOperation() {
    return {
        .name = "map_coordinates",
        .label = "Map coordinates",
        .family = "Transform",
        .help = "Samples the stack at places that other stacks give, such as a deformation field.",
        .footprint = Footprint::Whole,
        .parameters = withSampling({coordinateParameter(kZ),
                                    coordinateParameter(kY),
                                    coordinateParameter(kX),
                                    {.name = "relative",
                                     .label = "Displacements",
                                     .help = "The coordinates count from each voxel's own index.",
                                     .kind = ParameterKind::Flag,
                                     .defaultValue = "false"}}),
        .prepare = prepareMapCoordinates,
        .knownAnswer = {.settings = "input=source x=places mode=nearest",
                        .input = known::ramp,
                        .result = [](double z, double y,
                                     double x) { return known::ramp(z, y, known::ramp(z, y, x) - 100.25); },
                        .tolerance = 0.01,
                        .before = {"subtract other=100.25 id=places"}},
        .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
