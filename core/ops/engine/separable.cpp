#include "core/ops/engine/separable.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/device/cpu_kernels.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/keys.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

// These mirror kernels/separable.
constexpr std::int64_t kRun = 16;
constexpr std::int64_t kTablePadding = 2 * kRun;
constexpr std::int64_t kPlaneGroup = 256;
/// The longest window of the tuned kernels, and the chunk in which the generic one sums.
constexpr std::int64_t kChunk = 129;
constexpr std::int64_t kStrip = 64;
constexpr std::int64_t kWidestSpan = 1024;
constexpr std::int64_t kRingBytes = 256 << 10;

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
    const bool staysNarrow = byteSize(input) == 1 && beforeX <= highestValue(narrow);
    return {"FOLD_SUM", total, staysNarrow ? Element::of(narrow) : total, true};
}

/// The name in OpenCL C of the type that a fold works on.
std::string totalName(const Arithmetic& arithmetic) {
    if (arithmetic.fold == "FOLD_WEIGHTED") {
        return "float";
    }
    return storedKeyName(arithmetic.total.bytes).substr(arithmetic.exactSums ? 1 : 0);
}

/// One kernel's share of a filter.
struct Leg {
    Axis axis;
    bool withX = false;  ///< the pass along x follows in the same kernel
    bool isTuned = false;
    KernelSpec kernel;
};

/// An array between passes. Along an axis not yet filtered, it holds the input's indices in `box`.
struct Layer {
    DeviceBuffer buffer;
    Element element;
    Box3 box;
};

struct AxisPass {
    std::vector<std::int32_t> table;  ///< indices into the input
    Range read;                       ///< their hull
    std::int64_t first = 0;           ///< the position that the table starts at
    std::int64_t length = 0;          ///< of the input
    std::vector<float> weights{1};
    std::int32_t taps = 1;
    std::uint64_t outside = 0;
};

KernelSpec::Trial legTrial(const Leg& leg, const Arithmetic& arithmetic);

class SeparableRun {
public:
    SeparableRun(Context& context, const DeviceArray& input, const SeparableFilter& filter,
                 Arithmetic arithmetic, const Output& output)
        : context_(context),
          filter_(filter),
          arithmetic_(std::move(arithmetic)),
          region_(output.region.value_or(input.box())),
          clipFlag_(output.clipFlag),
          hasIntegers_(isInteger(input.dtype)),
          layer_{input.buffer, Element::of(input.dtype), input.box()},
          result_(context.memory().allocate(output.dtype.value_or(filter.resultType(input.dtype)),
                                            region_.size())) {
        double outside = filter.border.mode == BorderMode::Constant ? filter.border.cval : 0;
        for (const Axis axis : kAxes) {
            passes_[axis] = planPass(axis, input, outside);
            wanted_[axis] = passes_[axis].read;
            const bool changes = filter.window[axis] > 1 || passes_[axis].weights[0] != 1;
            if (changes || !input.box()[axis].contains(region_[axis])) {
                axes_.push_back(axis);
            }
        }
        if (axes_.empty()) {
            axes_.push_back(kX);
        }
    }

    DeviceArray run() {
        std::vector<Leg> legs = chooseLegs();
        const auto isUsable = [&](const Leg& leg) {
            return !leg.isTuned || context_.kernels().accepts(leg.kernel);
        };
        if (!std::ranges::all_of(legs, isUsable)) {
            mayTune_ = false;
            legs = legsAlong(axes_);
        }
        return runLegs(legs);
    }

    DeviceArray runLegs(const std::vector<Leg>& legs) {
        for (const Leg& leg : legs) {
            if (!leg.isTuned) {
                foldAxis(leg);
            } else if (context_.prefersVectors()) {
                foldRows(leg);
            } else if (leg.withX) {
                foldPlanes(leg);
            } else {
                foldColumns(leg);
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
        pass.first = windowsOver(region_, filter_.window, filter_.reflected)[axis].begin;
        pass.length = input.size[axis];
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
        return mayTune_ && (!context_.prefersVectors() || hasLargeStacks(context_)) &&
               passes_[axis].taps <= kChunk && (passes_[axis].taps == 1 || region_[axis].size() > 1);
    }

    std::vector<Leg> legsAlong(const std::vector<Axis>& axes) const {
        const bool fuses = isTuned(kY) && isTuned(kX) && axes.back() == kX && arithmetic_.total.bytes <= 4;
        std::vector<Leg> legs;
        for (const Axis axis : axes) {
            Leg leg =
                fuses && axis != kZ ? Leg{kY, true, true} : Leg{axis, false, axis != kX && isTuned(axis)};
            const bool isLast = leg.withX || axis == axes.back();
            leg.kernel = kernelOf(leg, legs.empty(), isLast);
            legs.push_back(leg);
            if (isLast) {
                break;
            }
        }
        return legs;
    }

    /// When a slider takes the window along z to 1, a later pass would have to convert the integers, in a
    /// kernel of its own. Rather than wait for that, a preview keeps the first pass, which changes no bit.
    std::vector<Leg> chooseLegs() {
        const auto isAtHand = [&](const Leg& leg) { return context_.kernels().isAtHand(leg.kernel); };
        std::vector<Leg> legs = legsAlong(axes_);
        if (axes_.front() != kZ && hasIntegers_ && !std::ranges::all_of(legs, isAtHand)) {
            std::vector<Axis> longer = axes_;
            longer.insert(longer.begin(), kZ);
            if (std::vector<Leg> known = legsAlong(longer); std::ranges::all_of(known, isAtHand)) {
                return known;
            }
        }
        return legs;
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

    KernelSpec kernelOf(const Leg& leg, bool isFirst, bool isLast) const {
        KernelSpec kernel;
        if (!leg.isTuned) {
            kernel = {"separable/generic.cl",
                      "fold_axis",
                      rowGroup(context_),
                      {{"LANES", std::to_string(genericLanes())}, {"CHUNK", std::to_string(kChunk)}}};
            if (leg.axis == kX && genericLanes() > 1) {
                kernel.defines["ALONG_X"] = "1";
            }
        } else if (context_.prefersVectors()) {
            kernel = {"separable/rows.cl",
                      "fold_rows",
                      {1, 1, 1},
                      {{"RING", std::to_string(ringLength())},
                       {"WIDEST", std::to_string(kWidestSpan + kChunk - 1)},
                       {"TOTAL", totalName(arithmetic_)}}};
        } else if (leg.withX) {
            kernel = {"separable/planes.cl", "fold_planes", {1, 1, kPlaneGroup}};
        } else {
            kernel = {"separable/columns.cl", "fold_columns", {1, 1, 128}};
        }
        kernel.defines.insert({{arithmetic_.fold, "1"},
                               {"IN", isFirst ? layer_.element.name : arithmetic_.between.name},
                               {"OUT", isLast ? dtypeName(result_.dtype) : arithmetic_.between.name}});
        if (arithmetic_.exactSums) {
            kernel.defines["SUM"] = arithmetic_.total.name;
            if (!isLast) {
                kernel.defines["PARTIAL"] = "1";
            } else if (filter_.fold == Fold::Mean) {
                kernel.defines["DIVIDES"] = "1";
            }
        }
        kernel.trial = legTrial(leg, arithmetic_);
        // A CPU's kernel is one program, with x and without.
        kernel.trialCase =
            leg.isTuned && context_.prefersVectors() ? (leg.withX ? "along y and x" : "along one axis") : "";
        return kernel;
    }

    std::int64_t genericLanes() const { return context_.prefersVectors() ? 64 : 1; }
    std::int64_t ringLength() const {
        return kRingBytes / static_cast<std::int64_t>(arithmetic_.total.bytes);
    }

    /// Of an array, as (across the axis, along it, x).
    static Index3 turned(const Index3& values, Axis axis) {
        return {values[axis == kZ ? kY : kZ], values[axis], values[kX]};
    }

    void foldAxis(const Leg& leg) {
        const Axis axis = leg.axis;
        const AxisPass& pass = passes_[axis];
        const Layer next = nextLayer(axis);
        const std::int64_t lanes = genericLanes();
        const Index3 size = next.box.size();
        Index3 along{};
        along[axis] = 1;
        context_.kernels().run(
            leg.kernel,
            {{size[kZ], size[kY], divideRoundingUp(size[kX], lanes)},
             (lanes > 1 ? 64.0 : 8.0) * (pass.taps + 4)},
            {layer_.buffer, layer_.box.size(), corner({axis}), next.buffer, size, along, table(axis),
             weights(axis), pass.taps, pass.outside, divisor(), reciprocal(), clipFlag_});
        layer_ = next;
    }

    void foldRows(const Leg& leg) {
        const AxisPass& pass = passes_[leg.axis];
        const AxisPass& x = passes_[kX];
        const Layer next = nextLayer(leg.withX ? kX : leg.axis);
        const Index3 size = turned(next.box.size(), leg.axis);
        const std::int32_t tapsX = leg.withX ? x.taps : 0;
        // The strip to spare keeps the rows of the ring from competing for the same places in the cache.
        const std::int64_t halo = roundUp(std::max(tapsX - 1, 0), kStrip) + kStrip;
        const std::int64_t widest =
            std::min((ringLength() / pass.taps - halo) / kStrip * kStrip, kWidestSpan);
        const std::int64_t span =
            roundUp(divideRoundingUp(size[kX], divideRoundingUp(size[kX], widest)), kStrip);
        const std::int64_t spans = divideRoundingUp(size[kX], span);
        // Each run fills its ring anew, so there are only as many as keep all cores busy.
        const std::int64_t runs =
            divideRoundingUp(8 * (context_.device().computeUnits + 1L), spans * size[kZ]);
        const std::int64_t run = std::clamp<std::int64_t>(divideRoundingUp(size[kY], runs), kRun, 1024);

        Index3 inside{0, size[kX], 0};
        if (leg.withX) {
            const std::int64_t count = std::ssize(x.table);
            const std::int64_t begin = std::clamp<std::int64_t>(-x.first, 0, count);
            const std::int64_t end = std::clamp(x.length - x.first, begin, count);
            inside = {begin < end ? x.table[begin] - layer_.box[kX].begin : 0, end, begin};
        }
        const Index3 start = leg.withX ? corner({kY, kX}) : corner({leg.axis});
        context_.kernels().run(
            leg.kernel,
            {{size[kZ], divideRoundingUp(size[kY], run), spans},
             static_cast<double>(std::min(run, size[kY]) * span * (pass.taps + tapsX + 20)) / 2},
            {layer_.buffer,
             offsetOf(start, layer_.box.size()),
             turned(stridesOf(layer_.box.size()), leg.axis),
             next.buffer,
             turned(stridesOf(next.box.size()), leg.axis),
             size,
             KernelArgument::toInt(span),
             KernelArgument::toInt(run),
             KernelArgument::toInt(span + halo - kStrip / 2),
             table(leg.axis),
             weights(leg.axis),
             pass.taps,
             pass.outside,
             leg.withX ? table(kX) : nullptr,
             weights(kX),
             tapsX,
             x.outside,
             inside,
             divisor(),
             reciprocal(),
             clipFlag_});
        layer_ = next;
    }

    void foldColumns(const Leg& leg) {
        const Axis axis = leg.axis;
        const AxisPass& pass = passes_[axis];
        const Layer next = nextLayer(axis);
        const auto strides = [&](const Box3& box) { return turned(stridesOf(box.size()), axis); };
        const Index3 size = turned(next.box.size(), axis);
        context_.kernels().run(
            leg.kernel, {{size[kZ], divideRoundingUp(size[kY], kRun), size[kX]}, kRun * (pass.taps + 20.0)},
            {layer_.buffer, offsetOf(corner({axis}), layer_.box.size()), strides(layer_.box), next.buffer,
             strides(next.box), size, table(axis), weights(axis), pass.taps, pass.outside, divisor(),
             reciprocal(), clipFlag_});
        layer_ = next;
    }

    void foldPlanes(const Leg& leg) {
        const AxisPass& y = passes_[kY];
        const AxisPass& x = passes_[kX];
        const Layer next = nextLayer(kX);
        const Index3 size = result_.size;
        const std::int64_t groups = divideRoundingUp(size[kX], (kPlaneGroup + 1 - x.taps) / kRun * kRun);
        const std::int64_t span = roundUp(divideRoundingUp(size[kX], groups), kRun);
        context_.kernels().run(
            leg.kernel,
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
    bool hasIntegers_;
    bool mayTune_ = true;
    Layer layer_;
    DeviceArray result_;
    std::array<AxisPass, 3> passes_;
    std::vector<Axis> axes_;  ///< those that need a pass
    Box3 wanted_;             ///< the part of the current layer that later passes read
};

/// The definition, for a trial.
double foldedAt(const Specimen& in, const SeparableFilter& filter, const Index3& at) {
    const std::vector<double> values =
        in.within(windowsOver(Box3::at(at, {1, 1, 1}), filter.window), filter.border);
    if (filter.copiesVoxels()) {
        return filter.fold == Fold::Minimum ? std::ranges::min(values) : std::ranges::max(values);
    }
    double sum = 0;
    auto value = values.begin();
    forEachVoxelOf(Box3::of(filter.window), [&](const Index3& tap) {
        const auto& weights = filter.weights;
        sum += *value++ * (filter.fold == Fold::Weighted
                               ? weights[kZ][tap[kZ]] * weights[kY][tap[kY]] * weights[kX][tap[kX]]
                               : 1);
    });
    return filter.fold == Fold::Mean ? sum / static_cast<double>(values.size()) : sum;
}

KernelSpec::Trial legTrial(const Leg& leg, const Arithmetic& arithmetic) {
    return [leg, arithmetic](Context& context, const KernelSpec& kernel) {
        const bool isLinear = arithmetic.fold == "FOLD_WEIGHTED" || arithmetic.exactSums;
        const Fold fold = !isLinear ? (arithmetic.fold == "FOLD_MINIMUM" ? Fold::Minimum : Fold::Maximum)
                          : !arithmetic.exactSums              ? Fold::Weighted
                          : kernel.defines.contains("DIVIDES") ? Fold::Mean
                                                               : Fold::Sum;
        SeparableFilter filter{fold, {1, 1, 1}, {{{1}, {1}, {1}}}, {BorderMode::Constant, 3}};
        for (const Axis axis : {leg.axis, leg.withX ? kX : leg.axis}) {
            filter.weights[axis] = {0.125, 0.5, -0.25, 0.375, 0.25};
            filter.window[axis] = std::ssize(filter.weights[axis]);
        }
        // Longer than a run along the axis, and than a group's share of a row.
        const Specimen in =
            Specimen::forKernel(context, kernel, leg.axis == kZ ? Index3{19, 2, 299} : Index3{2, 19, 299});
        const DeviceArray result =
            SeparableRun(context, in.array, filter, arithmetic, {.dtype = kernel.type("OUT")})
                .runLegs({{leg.axis, leg.withX, leg.isTuned, kernel}});
        expectVoxels(
            context, result, [&](const Index3& at) { return foldedAt(in, filter, at); },
            fold == Fold::Weighted || (isLinear && !isInteger(result.dtype)) ? in.rounding() : 0);
    };
}

}  // namespace

SeparableFilter SeparableFilter::weighted(std::array<std::vector<float>, 3> weights, const Border& border) {
    const Index3 window{std::ssize(weights[kZ]), std::ssize(weights[kY]), std::ssize(weights[kX])};
    return {Fold::Weighted, window, std::move(weights), border};
}

Scratch SeparableFilter::scratch(DType input, const Index3& inputSize, const Index3& resultSize) const {
    const std::size_t bytes = arithmeticFor(*this, input).between.bytes;
    const auto passes = [&](Axis axis) { return window[axis] > 1; };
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
    return SeparableRun(context, input, filter, arithmeticFor(filter, input.dtype), output).run();
}

}  // namespace voxkiln
