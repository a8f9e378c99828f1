#include "core/ops/transform/geometric_transform.h"

#include <future>
#include <thread>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/host_formula.h"
#include "core/ops/transform/warp_task.h"

namespace voxkiln {
namespace {

/// Bounds the host memory that coordinates take on their way to the device.
constexpr std::int64_t kCoordinatesAtOnce = 1 << 22;
constexpr std::int64_t kCoordinatesPerThread = 1 << 15;

HostFormula parseCoordinateFormula(std::string_view text) {
    return HostFormula(Formula::parse(text, {"z", "y", "x", "nz", "ny", "nx"}));
}

/// One coordinate of the input, as a formula of the result's indices.
class CoordinateFormula {
public:
    CoordinateFormula(const std::string& text, const Index3& inputSize)
        : formula_(parseCoordinateFormula(text)), inputSize_(toVector(inputSize)) {}

    bool isIndexAlong(Axis axis) const {
        return formula_.formula().terms.size() == 1 && formula_.formula().uses(axis);
    }

    Interval bounds(const Box3& box) const {
        std::array<Interval, 6> variables;
        for (const Axis axis : kAxes) {
            variables[axis] = {static_cast<double>(box[axis].begin), static_cast<double>(box[axis].end - 1)};
            variables[3 + axis] = {inputSize_[axis], inputSize_[axis]};
        }
        return formula_.bounds(variables);
    }

    /// It is computed only along the axes that it uses.
    Box3 varyingPart(Box3 box) const {
        for (const Axis axis : kAxes) {
            box[axis] = formula_.formula().uses(axis) ? box[axis] : Range{0, 1};
        }
        return box;
    }

    CoordinateField field(Context& context, const Box3& wanted) const {
        const Box3 box = varyingPart(wanted);
        const DeviceArray field = context.memory().allocate(DType::Float64, box.size());
        const std::int64_t rows =
            std::clamp<std::int64_t>(kCoordinatesAtOnce / field.size[kX], 1, field.size[kY]);
        const std::int64_t planes =
            std::max<std::int64_t>(kCoordinatesAtOnce / field.size[kX] / field.size[kY], 1);
        for (std::int64_t z = box[kZ].begin; z < box[kZ].end; z += planes) {
            for (std::int64_t y = box[kY].begin; y < box[kY].end; y += rows) {
                const Box3 part =
                    intersection(Box3::at({z, y, box[kX].begin}, {planes, rows, field.size[kX]}), box);
                const std::vector<std::int64_t> values = valuesIn(part);
                const DeviceArray staged{context.memory().bufferHolding(std::as_bytes(std::span(values))),
                                         field.dtype, part.size()};
                context.kernels().copy(staged, staged.box(), field, part.relativeTo(box).begin());
            }
        }
        return {field.buffer, field.size};
    }

private:
    std::vector<std::int64_t> valuesIn(const Box3& box) const {
        std::vector<std::int64_t> values(box.voxels());
        const std::int64_t rows = box[kZ].size() * box[kY].size();
        const std::int64_t threads = std::clamp<std::int64_t>(
            box.voxels() / kCoordinatesPerThread, 1, std::max(std::thread::hardware_concurrency(), 1U));
        std::vector<std::future<void>> work;
        for (std::int64_t i = 0; i < threads; ++i) {
            const Range share{rows * i / threads, rows * (i + 1) / threads};
            work.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async,
                                      [&, share] { fillRows(box, share, values); }));
        }
        for (std::future<void>& share : work) {
            share.get();
        }
        return values;
    }

    void fillRows(const Box3& box, const Range& rows, std::span<std::int64_t> values) const {
        std::array<std::vector<double>, 6> variables{
            {{0}, {0}, {}, {inputSize_[kZ]}, {inputSize_[kY]}, {inputSize_[kX]}}};
        for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
            variables[kX].push_back(static_cast<double>(x));
        }
        std::vector<std::vector<double>> working;
        for (std::int64_t row = rows.begin; row < rows.end; ++row) {
            const std::int64_t z = box[kZ].begin + row / box[kY].size();
            variables[kZ][0] = static_cast<double>(z);
            variables[kY][0] = static_cast<double>(box[kY].begin + row % box[kY].size());
            std::ranges::transform(formula_.evaluate(variables, working),
                                   values.begin() + row * box[kX].size(), CoordinateField::valueOf);
        }
    }

    HostFormula formula_;
    Vector3 inputSize_;
};

/// The formulas that need a field. One that is a plain index goes into the matrix.
class FormulaWarp {
public:
    FormulaWarp(const std::array<std::string, 3>& texts, const Index3& inputSize, const Index3& size,
                const Sampling& sampling)
        : warp_(inputSize, size, parse(texts, inputSize), sampling) {}

    const Warp& warp() const { return warp_; }

    Scratch scratch(const Box3& box, DType input) const {
        Scratch bytes = warp_.scratch(box, input);
        for (const auto& entry : formulas_) {
            bytes.push_back(entry.second.varyingPart(box).voxels() * sizeof(std::int64_t));
        }
        return bytes;
    }

    DeviceArray run(Context& context, const Patch& input, const Box3& box, const Output& output) const {
        std::array<CoordinateField, 3> fields;
        for (const auto& [axis, formula] : formulas_) {
            fields[axis] = formula.field(context, box);
        }
        return warp_.run(context, input, box, output, fields);
    }

private:
    CoordinateMap parse(const std::array<std::string, 3>& texts, const Index3& inputSize) {
        CoordinateMap map{Placement::scaling({0, 0, 0})};
        for (const Axis axis : kAxes) {
            const CoordinateFormula formula(texts[axis], inputSize);
            const auto plain =
                std::ranges::find_if(kAxes, [&](Axis along) { return formula.isIndexAlong(along); });
            if (plain != kAxes.end()) {
                map.matrix.rows[axis][*plain] = 1;
            } else {
                map.fieldBounds[axis] = [formula](const Box3& box) { return formula.bounds(box); };
                formulas_.emplace_back(axis, formula);
            }
        }
        return map;
    }

    std::vector<std::pair<Axis, CoordinateFormula>> formulas_;  ///< first, because parse() fills it
    Warp warp_;
};

Task prepareGeometricTransform(const Arguments& arguments) {
    const Index3 size = resultSizeOf(arguments);
    const auto plan = std::make_shared<const FormulaWarp>(
        std::array{arguments.text("z"), arguments.text("y"), arguments.text("x")},
        arguments.input().shape.space, size, samplingOf(arguments));
    TiledTask task = warpTask(arguments, size, plan->warp());
    task.scratch = [plan, input = arguments.input().dtype](const Box3& box) {
        return plan->scratch(box, input);
    };
    task.run = [plan](Context& context, const Tile& tile) {
        return plan->run(context, tile.inputs[0], tile.box, tile.output());
    };
    return task;
}

Parameter coordinateFormulaParameter(Axis axis) {
    return {.name = axisName(axis),
            .label = axisName(axis) + " in the input",
            .help = "A formula of the result's indices z, y and x, and of the input's size nz, ny and nx.",
            .kind = ParameterKind::Text,
            .defaultValue = axisName(axis),
            .check = [](const Value& value) { parseCoordinateFormula(std::get<std::string>(value)); }};
}

}  // namespace

DeviceArray geometricTransform(Context& context, const DeviceArray& input,
                               const std::array<std::string, 3>& formulas, const Index3& size,
                               const Sampling& sampling, const Output& output) {
    const FormulaWarp plan(formulas, input.size, size, sampling);
    return plan.run(context, {input, input.box()}, plan.warp().regionOf(output), output);
}

Operation geometricTransformOperation() {
    return {.name = "geometric_transform",
            .label = "Transform by formulas",
            .family = "Transform",
            .help = "Bends the specimen: formulas say where in the input each voxel of the result lies.",
            .footprint = Footprint::Mapped,
            .parameters = withSampling({coordinateFormulaParameter(kZ), coordinateFormulaParameter(kY),
                                        coordinateFormulaParameter(kX), resultShapeParameter()}),
            .prepare = prepareGeometricTransform,
            .knownAnswer = {"y=y+2*sin(x/20) x=x*x/nx mode=nearest", known::ramp,
                            [](double z, double y, double x) {
                                return known::ramp(z, y + 2 * std::sin(x / 20), x * x / known::kSize[kX]);
                            },
                            0.02},
            .alsoTakes = {DType::Complex64}};
}

}  // namespace voxkiln
