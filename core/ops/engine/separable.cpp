#include "core/ops/engine/separable.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"

namespace voxkiln {
namespace {

// These mirror kernels/separable.
constexpr std::int64_t kRun = 16;
constexpr std::int64_t kTablePadding = 2 * kRun;
constexpr std::int64_t kPlaneGroup = 256;
/// The longest window of the tuned kernels, and the chunk in which the generic one sums.
constexpr std::int64_t kChunk = 129;

/// A voxel type as kernels name it, which includes the int64 of wide sums.
struct Element {
    std::string name;
    std::size_t bytes;

    static Element of(DType dtype) { return {dtypeName(dtype), byteSize(dtype)}; }
};

/// How a filter is computed for one voxel type.
struct Arithmetic {
    std::string fold;
    Element total;    ///< in registers
    Element between;  ///< in memory, between passes
    bool exactSums = false;
};

Arithmetic arithmeticFor(const SeparableFilter& filter, DType input) {
    if (filter.copiesVoxels()) {
        return {filter.fold == Fold::Minimum ? "FOLD_MINIMUM" : "FOLD_MAXIMUM", Element::of(input),
                Element::of(input)};
    }
    const Index3& window = filter.window;
    const double largest = std::max(highestValue(input), -lowestValue(input));
    const double beforeX = largest * static_cast<double>(window[kZ] * window[kY]);
    const double largestSum = beforeX * static_cast<double>(window[kX]);
    const bool outsideFits = filter.border.mode != BorderMode::Constant || canHold(input, filter.border.cval);
    if (filter.fold == Fold::Weighted || !isInteger(input) || !outsideFits || largestSum >= 0x1p62) {
        return {"FOLD_WEIGHTED", Element::of(DType::Float32), Element::of(DType::Float32)};
    }
    const Element total = largestSum < 0x1p30 ? Element::of(DType::Int32) : Element{"int64", 8};
    const DType narrow = isSigned(input) ? DType::Int16 : DType::UInt16;
    return {"FOLD_SUM", total, beforeX <= highestValue(narrow) ? Element::of(narrow) : total, true};
}

/// A blur whose slider has reached 0 keeps its passes, because without them it would need a new kernel.
bool takesPass(const SeparableFilter& filter, Axis axis, const Index3& resultSize) {
    return filter.window[axis] > 1 ||
           (filter.fold == Fold::Weighted && product(filter.window) == 1 && resultSize[axis] > 1);
}

/// An array between passes. Along an axis not yet filtered, it holds the input's indices in `box`.
struct Layer {
    DeviceBuffer buffer;
    Element element;
    Box3 box;
};

struct AxisPass {
    std::vector<std::int32_t> table;  ///< indices into the input
    Range read;                       ///< their hull
    std::vector<float> weights{1};
    std::int32_t taps = 1;
    std::uint64_t outside = 0;
};

class SeparableRun {
public:
    SeparableRun(Context& context, const DeviceArray& input, const SeparableFilter& filter,
                 const Output& output)
        : context_(context),
          filter_(filter),
          arithmetic_(arithmeticFor(filter, input.dtype)),
          region_(output.region.value_or(input.box())),
          clipFlag_(output.clipFlag),
          layer_{input.buffer, Element::of(input.dtype), input.box()},
          result_(context.memory().allocate(output.dtype.value_or(filter.resultType(input.dtype)),
                                            region_.size())) {
        double outside = filter.border.mode == BorderMode::Constant ? filter.border.cval : 0;
        for (const Axis axis : kAxes) {
            passes_[axis] = planPass(axis, input, outside);
            wanted_[axis] = passes_[axis].read;
            const bool changes = takesPass(filter, axis, region_.size()) || passes_[axis].weights[0] != 1;
            if (changes || !input.box()[axis].contains(region_[axis])) {
                axes_.push_back(axis);
            }
        }
        if (axes_.empty()) {
            axes_.push_back(kX);
        }
    }

    DeviceArray run() {
        const bool fuses = isTuned(kY) && isTuned(kX) && axes_.back() == kX && arithmetic_.total.bytes <= 4;
        for (const Axis axis : axes_) {
            if (fuses && axis != kZ) {
                foldPlanes();
                break;
            }
            if (axis != kX && isTuned(axis)) {
                foldColumns(axis);
            } else {
                foldAxis(axis);
            }
        }
        return result_;
    }

private:
    /// Leaves in `outside` what this pass makes of it, which is what the next pass finds there.
    AxisPass planPass(Axis axis, const DeviceArray& input, double& outside) const {
        AxisPass pass{.taps = KernelArgument::toInt(filter_.window[axis])};
        pass.table = indexTable(windowsOver(region_, filter_.window, filter_.reflected)[axis],
                                input.size[axis], filter_.border.mode);
        pass.read = {input.size[axis] - 1, 1};
        for (const std::int64_t index : pass.table) {
            if (index != kOutside) {
                pass.read = {std::min(pass.read.begin, index), std::max(pass.read.end, index + 1)};
            }
        }
        pass.read.end = std::max(pass.read.end, pass.read.begin + 1);
        if (filter_.copiesVoxels()) {
            pass.outside = keyOfCval(outside, input.dtype);
        } else if (arithmetic_.exactSums) {
            pass.outside = static_cast<std::uint64_t>(static_cast<std::int64_t>(outside));
            for (int earlier = 0; earlier < axis; ++earlier) {
                pass.outside *= filter_.window[earlier];
            }
        } else {
            const float even = filter_.fold == Fold::Mean ? 1 / static_cast<float>(pass.taps) : 1;
            pass.weights =
                filter_.fold == Fold::Weighted ? filter_.weights[axis] : std::vector(pass.taps, even);
            pass.outside = floatAsBits(outside);
            outside *= std::accumulate(pass.weights.begin(), pass.weights.end(), 0.0);
        }
        return pass;
    }

    /// A run would be wasted on a single result, as in a projection.
    bool isTuned(Axis axis) const {
        return !context_.prefersVectors() && passes_[axis].taps <= kChunk &&
               (passes_[axis].taps == 1 || region_[axis].size() > 1);
    }

    DeviceBuffer table(Axis axis) {
        std::vector<std::int32_t> indices = passes_[axis].table;
        for (std::int32_t& index : indices) {
            index -= index == kOutside ? 0 : static_cast<std::int32_t>(layer_.box[axis].begin);
        }
        indices.insert(indices.end(), kTablePadding, indices.back());
        return context_.memory().tableOf(indices);
    }

    DeviceBuffer weights(Axis axis) { return context_.memory().tableOf(passes_[axis].weights); }
    std::int64_t divisor() const { return product(filter_.window); }
    float reciprocal() const { return static_cast<float>(1 / static_cast<double>(divisor())); }

    /// Where the wanted part starts in the current layer, leaving out the axes that tables address.
    Index3 corner(std::initializer_list<Axis> byTable) const {
        Index3 begin = wanted_.relativeTo(layer_.box).begin();
        for (const Axis axis : byTable) {
            begin[axis] = 0;
        }
        return begin;
    }

    /// The array that the pass along `axis` fills.
    Layer nextLayer(Axis axis) {
        wanted_[axis] = region_[axis];
        if (axis == axes_.back()) {
            return {result_.buffer, Element::of(result_.dtype), region_};
        }
        if (wanted_[kY].size() * wanted_[kX].size() > kLargestDevicePlane) {
            throw OutOfMemory("a plane of " + formatSize(wanted_.size()) +
                              " is too large for one device array");
        }
        return {context_.memory().allocateBytes(wanted_.voxels() * arithmetic_.between.bytes),
                arithmetic_.between, wanted_};
    }

    KernelSpec spec(const std::string& file, const std::string& name, const Index3& group,
                    const Layer& next) const {
        KernelSpec kernel{"separable/" + file, name, group};
        kernel.defines = {{arithmetic_.fold, "1"}, {"IN", layer_.element.name}, {"OUT", next.element.name}};
        if (arithmetic_.exactSums) {
            kernel.defines["SUM"] = arithmetic_.total.name;
            if (next.buffer != result_.buffer) {
                kernel.defines["PARTIAL"] = "1";
            } else if (filter_.fold == Fold::Mean) {
                kernel.defines["DIVIDES"] = "1";
            }
        }
        return kernel;
    }

    void foldAxis(Axis axis) {
        const AxisPass& pass = passes_[axis];
        const Layer next = nextLayer(axis);
        const std::int64_t lanes = context_.prefersVectors() ? 64 : 1;
        KernelSpec kernel = spec("generic.cl", "fold_axis", rowGroup(context_), next);
        kernel.defines.insert({{"LANES", std::to_string(lanes)}, {"CHUNK", std::to_string(kChunk)}});
        if (axis == kX && lanes > 1) {
            kernel.defines["ALONG_X"] = "1";
        }
        const Index3 size = next.box.size();
        Index3 along{};
        along[axis] = 1;
        context_.kernels().run(
            kernel,
            {{size[kZ], size[kY], divideRoundingUp(size[kX], lanes)},
             (lanes > 1 ? 64.0 : 8.0) * (pass.taps + 4)},
            {layer_.buffer, layer_.box.size(), corner({axis}), next.buffer, size, along, table(axis),
             weights(axis), pass.taps, pass.outside, divisor(), reciprocal(), clipFlag_});
        layer_ = next;
    }

    void foldColumns(Axis axis) {
        const AxisPass& pass = passes_[axis];
        const Layer next = nextLayer(axis);
        const Axis across = axis == kZ ? kY : kZ;
        const auto strides = [&](const Box3& box) {
            const Index3 natural{box[kY].size() * box[kX].size(), box[kX].size(), 1};
            return Index3{natural[across], natural[axis], 1};
        };
        const Index3 size{next.box[across].size(), next.box[axis].size(), next.box[kX].size()};
        context_.kernels().run(
            spec("columns.cl", "fold_columns", {1, 1, 128}, next),
            {{size[kZ], divideRoundingUp(size[kY], kRun), size[kX]}, kRun * (pass.taps + 20.0)},
            {layer_.buffer, offsetOf(corner({axis}), layer_.box.size()), strides(layer_.box), next.buffer,
             strides(next.box), size, table(axis), weights(axis), pass.taps, pass.outside, divisor(),
             reciprocal(), clipFlag_});
        layer_ = next;
    }

    void foldPlanes() {
        const AxisPass& y = passes_[kY];
        const AxisPass& x = passes_[kX];
        const Layer next = nextLayer(kX);
        const Index3 size = result_.size;
        const std::int64_t groups = divideRoundingUp(size[kX], (kPlaneGroup + 1 - x.taps) / kRun * kRun);
        const std::int64_t span = roundUp(divideRoundingUp(size[kX], groups), kRun);
        context_.kernels().run(
            spec("planes.cl", "fold_planes", {1, 1, kPlaneGroup}, next),
            {{size[kZ], divideRoundingUp(size[kY], kRun), divideRoundingUp(size[kX], span) * kPlaneGroup},
             kRun * (y.taps + x.taps + 40.0)},
            {layer_.buffer, offsetOf(corner({kY, kX}), layer_.box.size()), layer_.box.size(), next.buffer,
             size, KernelArgument::toInt(span), table(kY), weights(kY), y.taps, y.outside, table(kX),
             weights(kX), x.taps, x.outside, divisor(), reciprocal(), clipFlag_});
    }

    Context& context_;
    const SeparableFilter& filter_;
    Arithmetic arithmetic_;
    Box3 region_;
    DeviceBuffer clipFlag_;
    Layer layer_;
    DeviceArray result_;
    std::array<AxisPass, 3> passes_;
    std::vector<Axis> axes_;  ///< those that need a pass
    Box3 wanted_;             ///< the part of the current layer that later passes read
};

}  // namespace

SeparableFilter SeparableFilter::weighted(std::array<std::vector<float>, 3> weights, const Border& border) {
    const Index3 window{std::ssize(weights[kZ]), std::ssize(weights[kY]), std::ssize(weights[kX])};
    return {Fold::Weighted, window, std::move(weights), border};
}

Scratch SeparableFilter::scratch(DType input, const Index3& inputSize, const Index3& resultSize) const {
    const std::size_t bytes = arithmeticFor(*this, input).between.bytes;
    const auto passes = [&](Axis axis) { return takesPass(*this, axis, resultSize); };
    Scratch sizes;
    Index3 size = inputSize;
    for (const Axis axis : {kZ, kY}) {
        size[axis] = resultSize[axis];
        if (passes(axis) && (passes(kX) || (axis == kZ && passes(kY)))) {
            sizes.push_back(product(size) * bytes);
        }
    }
    return sizes;
}

DeviceArray applySeparable(Context& context, const DeviceArray& input, const SeparableFilter& filter,
                           const Output& output) {
    for (const Axis axis : kAxes) {
        if (filter.window[axis] < 1 ||
            (filter.fold == Fold::Weighted && std::ssize(filter.weights[axis]) != filter.window[axis])) {
            throw UsageError("a window of " + formatSize(filter.window) + " is empty or lacks weights");
        }
    }
    return SeparableRun(context, input, filter, output).run();
}

}  // namespace voxkiln
