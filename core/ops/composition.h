#pragma once

#include "core/ops/declare.h"
#include "core/ops/engine/formula.h"

namespace voxkiln {

/// Builds a local operation out of the engines, with no kernel of its own. Every stage lies on the input's
/// grid, and treats the stack's edge by the one border rule. The last stage is the result.
class Composition {
public:
    /// An input, counted from 0, or the result of a stage.
    using Value = std::size_t;
    /// The formula's p, q, r and s, from what was measured.
    using Constants = std::function<std::array<double, 4>(const Tile&)>;

    struct Stage {
        std::vector<Value> inputs;
        DType dtype = DType::Float32;
        std::function<DeviceArray(Context&, const Tile&)> run;
        Index3 window{1, 1, 1};
        bool reflected = false;
        std::function<Scratch(const Index3& inputSize, const Index3& size)> scratch;
        bool narrows = true;
    };

    explicit Composition(std::vector<VolumeInfo> inputs, BorderMode mode = BorderMode::Nearest)
        : inputs_(std::move(inputs)), mode_(mode) {}
    /// For a function over a device array; see apply().
    Composition(const DeviceArray& input, BorderMode mode)
        : Composition({VolumeInfo::of({.space = input.size}, input.dtype)}, mode) {}

    Value add(Stage stage);
    Value separable(Value input, const SeparableFilter& filter);
    /// The same, leaving out voxels that are missing. Its weights add up to 1.
    Value averageOfRecorded(Value input, const SeparableFilter& filter);
    /// `input` with NaN where nothing was recorded.
    Value gapsAsNan(Value input);
    Value rank(Value input, const RankFilter& filter);
    /// a, b, c and d are `inputs`.
    Value formula(const Formula& parsed, std::vector<Value> inputs, const Constants& constants);
    Value formula(std::string_view text, std::vector<Value> inputs, const Constants& constants);
    Value formula(std::string_view text, std::vector<Value> inputs,
                  const std::array<double, 4>& constants = {});
    Value last() const { return inputs_.size() + stages_.size() - 1; }
    DType typeOf(Value value) const;

    /// With the last stage's type, unless `dtype` is given.
    TiledTask task(std::optional<DType> dtype = {}) const;
    TiledTask task(const Arguments& arguments) const {
        return task(arguments.resultType(stages_.back().dtype));
    }
    DeviceArray apply(Context& context, const DeviceArray& input, const Output& output) const;

private:
    std::vector<Box3> boxesFor(const Box3& box) const;
    Scratch scratchFor(const Box3& box) const;
    DeviceArray run(Context& context, const Tile& tile) const;

    std::vector<VolumeInfo> inputs_;
    BorderMode mode_;
    std::vector<Stage> stages_;
};

}  // namespace voxkiln
