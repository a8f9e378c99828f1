#pragma once

#include "core/ops/composition.h"
#include "core/ops/pieces.h"

namespace voxkiln {

/// A grid on which a swept step keeps float32 results of its own, with NaN for what is missing. It starts at
/// 0.
class WorkingGrid {
public:
    /// It is quicker if it knows that nothing is missing.
    WorkingGrid(Sweep sweep, const Index3& size, bool mayHaveGaps);

    const Sweep& sweep() const { return sweep_; }
    Index3 size() const { return sweep_.box.size(); }
    Field field(const Store& store) const { return Field::of(sweep_, store); }

    /// The last stage that `build` adds. The stack's edge reflects.
    Store compute(const std::vector<Store>& inputs, const std::function<void(Composition&)>& build) const;
    Store formula(std::string_view text, const std::vector<Store>& inputs,
                  const std::array<double, 4>& constants = {}, DType dtype = DType::Float32) const;
    /// Both leave out what is missing. Axes of length 1 are left alone.
    Composition::Value blur(Composition& steps, Composition::Value input, const Vector3& sigma) const;
    Composition::Value extreme(Composition& steps, Composition::Value input, Fold fold,
                               const Vector3& radius) const;
    Store blurred(const Store& input, const Vector3& sigma) const;

    /// The grid of its blocks. The last of an axis may be cut short.
    WorkingGrid coarser(const Index3& factor) const;
    /// On that grid, the means of the finite voxels that `task` makes.
    Store blockMeans(const TiledTask& task, const std::vector<Store>& inputs, const Index3& factor) const;
    Store blockMeans(const Store& input, const Index3& factor, const Recorded& recorded = {}) const;
    /// Back from that grid, for a store of four bytes a voxel. With `margins`, a voxel is 0 unless they are
    /// above 0 where it lies between the blocks, which keeps an outline smooth.
    Store enlarged(const Store& blocks, const Index3& factor, const Store* margins = nullptr) const;

private:
    Sweep sweep_;
    bool mayHaveGaps_;
};

/// Sigmas at which the blurs of a working grid end.
inline constexpr double kWorkingTruncate = 3;

/// The axes along which noise is told from structure: the two finest that are longer than 1.
std::vector<Axis> planeAxes(const Vector3& voxelsPerLength, const Index3& size);
/// A second difference along those axes, which leaves white noise as large as it was. `isBroad` takes it of
/// pairs of voxels, and so also sees noise that neighbours share.
SeparableFilter roughnessFilter(const std::vector<Axis>& axes, bool isBroad);

}  // namespace voxkiln
