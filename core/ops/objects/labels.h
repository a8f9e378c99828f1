#pragma once

#include "core/ops/objects/pair_table.h"
#include "core/ops/pieces.h"

// Which labels there are, and what stands in their place. Arrays of labels are uint32, and 0 is no label.

namespace voxkiln {

/// In order.
std::vector<std::uint32_t> labelsIn(Context& context, const DeviceArray& labels);

/// For a float32 result, it gives the bits.
using LabelMap = std::function<std::uint32_t(std::uint32_t label)>;
/// `valueOf` is called once for each label. The background stays 0.
DeviceArray mapLabels(Context& context, const DeviceArray& labels, const LabelMap& valueOf,
                      DType dtype = DType::UInt32);

/// A store of any type as uint32. Loading throws UsageError for a voxel that is no label.
Field labelsOf(const Sweep& sweep, const Store& store);
Field mapped(const Sweep& sweep, const Field& labels, const LabelMap& valueOf, DType dtype = DType::UInt32);
/// The same for labels that all have a place in `values`, which must outlive the field.
Field numbered(const Sweep& sweep, const Field& labels, const std::vector<std::uint32_t>& values);
/// The voxels of each label, for labels below `count`.
std::vector<std::int64_t> sizesOf(const Sweep& sweep, const Field& labels, std::size_t count);
/// The labels in `kept`, which are in order, numbered from `first`; or as they are, if that is 0.
Field keeping(const Sweep& sweep, const Field& labels, std::vector<std::uint32_t> kept, std::uint32_t first);
/// `labels` where `mask` is not 0. Both are uint32.
Field within(const Sweep& sweep, const Field& labels, const Field& mask);
/// `labels`, and `others` where they are 0.
Field overlaid(const Sweep& sweep, const Field& labels, const Field& others);
/// In order.
std::vector<std::uint32_t> allLabels(const Sweep& sweep, const Field& labels);

/// The voxels that labels of `a` share with labels of `b`, where both patches are. A pair may come more than
/// once. `expected` is a guess at their number.
void countOverlaps(Context& context, const Patch& a, const Patch& b, std::size_t expected,
                   const std::function<void(const NumberedPair&)>& visit);

/// The offsets of the voxels that touch one, in raster order.
std::vector<Index3> neighbourOffsets(int connectivity);

}  // namespace voxkiln
