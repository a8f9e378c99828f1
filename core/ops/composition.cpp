#include "core/ops/composition.h"

#include <algorithm>
#include <numeric>

#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/separable.h"

namespace voxkiln {

Composition::Value Composition::add(Stage stage) {
    stages_.push_back(std::move(stage));
    return last();
}

DType Composition::typeOf(Value value) const {
    return value < inputs_.size() ? inputs_[value].dtype : stages_.at(value - inputs_.size()).dtype;
}

Composition::Value Composition::separable(Value input, const SeparableFilter& filter) {
    const DType dtype = typeOf(input);
    if (filter.copiesVoxels() && filter.border.mode == BorderMode::Constant) {
        keyOfCval(filter.border.cval, dtype);
    }
    return add(
        {{input},
         filter.resultType(dtype),
         [filter](Context& context, const Tile& tile) {
             return applySeparable(context, tile.input(), filter, tile.output());
         },
         filter.window,
         filter.reflected,
         [filter, dtype](const Index3& from, const Index3& to) { return filter.scratch(dtype, from, to); },
         !filter.copiesVoxels()});
}

Composition::Value Composition::averageOfRecorded(Value input, const SeparableFilter& filter) {
    const Recorded& recorded = inputs_.front().recorded;
    if (recorded.isAll() && isInteger(typeOf(input))) {
        return separable(input, filter);
    }
    return add(
        {{input},
         DType::Float32,
         [filter, recorded, size = inputs_.front().shape.space](Context& context, const Tile& tile) {
             return averageAroundGaps(context, tile, filter, {recorded, tile.frame}, size);
         },
         filter.window,
         filter.reflected,
         [filter](const Index3& from, const Index3& to) { return scratchAroundGaps(filter, from, to); }});
}

Composition::Value Composition::gapsAsNan(Value input) {
    const Recorded& recorded = inputs_.front().recorded;
    if (recorded.isAll()) {
        return input;
    }
    return add(
        {{input}, DType::Float32, [recorded](Context& context, const Tile& tile) {
             return withGapsAsNan(context, tile.inputs.front(), tile.box, {recorded, tile.frame}).array;
         }});
}

Composition::Value Composition::rank(Value input, const RankFilter& filter) {
    const DType dtype = typeOf(input);
    filter.check(dtype);
    return add({{input},
                dtype,
                [filter](Context& context, const Tile& tile) {
                    return applyRank(context, tile.input(), filter, tile.output());
                },
                filter.window,
                false,
                [filter, dtype](const Index3&, const Index3& to) { return filter.scratch(dtype, to); },
                false});
}

Composition::Value Composition::formula(std::string_view text, std::vector<Value> inputs,
                                        const Constants& constants) {
    return formula(voxelFormula(text, true), std::move(inputs), constants);
}

Composition::Value Composition::formula(const Formula& parsed, std::vector<Value> inputs,
                                        const Constants& constants) {
    return add(
        {std::move(inputs), DType::Float32, [parsed, constants](Context& context, const Tile& tile) {
             return applyFormula(context, parsed, {tile.inputs, tile.box, constants(tile)}, tile.output());
         }});
}

Composition::Value Composition::formula(std::string_view text, std::vector<Value> inputs,
                                        const std::array<double, 4>& constants) {
    return formula(text, std::move(inputs), Constants([constants](const Tile&) { return constants; }));
}

/// The box of every value. A stack that repeats is taken as endless, so that no stage meets its edge.
std::vector<Box3> Composition::boxesFor(const Box3& box) const {
    const Index3& size = inputs_.front().shape.space;
    std::vector<Box3> boxes(inputs_.size() + stages_.size(), box);
    for (std::size_t index = stages_.size(); index-- > 0;) {
        const Stage& stage = stages_[index];
        const Box3 positions = windowsOver(boxes[inputs_.size() + index], stage.window, stage.reflected);
        for (const Value input : stage.inputs) {
            boxes[input] =
                hull(boxes[input], mode_ == BorderMode::Wrap ? positions : boxReadBy(positions, size, mode_));
        }
    }
    for (std::size_t input = 1; input < inputs_.size(); ++input) {
        for (const Axis axis : kAxes) {
            boxes[input][axis] =
                inputs_[input].shape.space[axis] < size[axis] ? Range{0, 1} : boxes[input][axis];
        }
    }
    return boxes;
}

Scratch Composition::scratchFor(const Box3& box) const {
    const std::vector<Box3> boxes = boxesFor(box);
    Scratch kept;
    Scratch passing;
    const auto total = [](const Scratch& sizes) {
        return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
    };
    for (std::size_t index = 0; index < stages_.size(); ++index) {
        const Stage& stage = stages_[index];
        const Box3& own = boxes[inputs_.size() + index];
        if (index + 1 < stages_.size()) {
            kept.push_back(own.voxels() * byteSize(stage.dtype));
        }
        if (stage.scratch) {
            passing = std::max(passing, stage.scratch(boxes[stage.inputs.front()].size(), own.size()),
                               [&](const Scratch& a, const Scratch& b) { return total(a) < total(b); });
        }
    }
    kept.insert(kept.end(), passing.begin(), passing.end());
    return kept;
}

DeviceArray Composition::run(Context& context, const Tile& tile) const {
    const std::vector<Box3> boxes = boxesFor(tile.box);
    std::vector<Patch> values = tile.inputs;
    for (const Stage& stage : stages_) {
        Tile own = tile;
        own.box = boxes[values.size()];
        own.inputs.clear();
        std::ranges::transform(stage.inputs, std::back_inserter(own.inputs),
                               [&](Value input) { return values[input]; });
        if (&stage != &stages_.back()) {
            own.dtype = stage.dtype;
            own.clipFlag = nullptr;
        }
        values.push_back({stage.run(context, own), own.box});
    }
    return values.back().array;
}

TiledTask Composition::task(std::optional<DType> dtype) const {
    TiledTask task{{inputs_.front()}};
    task.result.dtype = dtype.value_or(stages_.back().dtype);
    if (std::ranges::any_of(stages_, &Stage::narrows)) {
        task.computesIntensities();
    }
    const auto self = std::make_shared<const Composition>(*this);
    task.inputBox = [self](std::size_t input, const Box3& box) { return self->boxesFor(box)[input]; };
    task.scratch = [self](const Box3& box) { return self->scratchFor(box); };
    task.run = [self](Context& context, const Tile& tile) { return self->run(context, tile); };
    return task;
}

DeviceArray Composition::apply(Context& context, const DeviceArray& input, const Output& output) const {
    const Box3 box = output.region.value_or(input.box());
    Patch patch{input, input.box()};
    if (const Box3 needed = boxesFor(box).front(); !patch.box.contains(needed)) {
        patch = {applySeparable(context, input, {.fold = Fold::Maximum, .border = {mode_}}, {needed}),
                 needed};
    }
    return run(context, {{patch}, box, output.dtype.value_or(stages_.back().dtype), output.clipFlag});
}

}  // namespace voxkiln
