#include "core/ops/classify/features.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/memory_pool.h"
#include "core/ops/engine/formula_map.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/grids.h"
#include "core/ops/engine/padded_floats.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/engine/rows.h"
#include "core/ops/engine/specimen.h"
#include "core/ops/filter/gaussian.h"

namespace voxkiln {
namespace {

/// An odd number of cache lines, or the features of one voxel would all compete for one place in the cache.
std::int64_t strideOfFeatures(const Box3& box) {
    return roundUp(box.voxels(), 32) + 16;
}

void tryFeatures(Context& context, const KernelSpec& kernel);

/// One scale of the features of a box.
class FeatureScale {
public:
    FeatureScale(const Features& features, std::int64_t scale, const Box3& box) : box_(box) {
        constexpr double kTruncate = 3;
        for (const Axis axis : kAxes) {
            sigma_[axis] = std::ldexp(features.sigma[axis], static_cast<int>(scale));
            reach_[axis] = sigma_[axis] > 0 ? 1 : 0;
        }
        blur = gaussianFilter(sigma_, kTruncate, {});
        const auto readBy = [&](const Box3& positions) {
            return boxReadBy(positions, features.stackSize, BorderMode::Reflect);
        };
        sloped = features.hasTexture ? readBy(windowsOver(box, blur.window)) : box;
        blurred = intersection(margined(), Box3::of(features.stackSize));
        read = readBy(windowsOver(blurred, blur.window));
    }

    Box3 margined() const { return sloped.grown(reach_, reach_); }

    /// `smooth` holds margined().
    void addShape(Context& context, const DeviceArray& smooth, const FeatureArrays& arrays,
                  std::int64_t first) const {
        launch(
            context, "shape_features", box_,
            {smooth, smooth.size, box_.relativeTo(margined()).begin(), reach_, sigmaAlong(kZ), sigmaAlong(kY),
             sigmaAlong(kX), arrays.values, first * arrays.stride, arrays.stride, box_.size()});
    }

    void addTexture(Context& context, const DeviceArray& smooth, const FeatureArrays& arrays,
                    std::int64_t first) const {
        const auto stepAlong = [&](Axis axis) { return reach_[axis] * stridesOf(smooth.size)[axis]; };
        const auto entry = [&](Axis one, Axis other) {
            const DeviceArray product = context.memory().allocate(DType::Float32, sloped.size());
            launch(context, "slope_product", sloped,
                   {smooth, smooth.size, reach_, stepAlong(one), sigmaAlong(one), stepAlong(other),
                    sigmaAlong(other), product, product.size});
            return applySeparable(context, product, blur, {box_.relativeTo(sloped)});
        };
        const DeviceArray xx = entry(kX, kX);
        const auto inDepth = [&](Axis other) { return reach_[kZ] > 0 ? entry(kZ, other) : xx; };
        launch(context, "texture_features", box_,
               {xx, entry(kX, kY), entry(kY, kY), inDepth(kX), inDepth(kY), inDepth(kZ),
                KernelArgument::toInt(reach_[kZ]), arrays.values, first * arrays.stride, arrays.stride,
                box_.size()});
    }

    SeparableFilter blur;
    Box3 sloped;   ///< where derivatives are taken
    Box3 blurred;  ///< the part of margined() that lies in the stack
    Box3 read;

private:
    float sigmaAlong(Axis axis) const { return static_cast<float>(sigma_[axis]); }

    static void launch(Context& context, const std::string& name, const Box3& box,
                       std::initializer_list<KernelArgument> arguments) {
        const auto [depth, height, width] = box.size();
        context.kernels().run({"classify/features.cl",
                               name,
                               rowGroup(context),
                               {{"IN", "float32"}, {"OUT", "float32"}},
                               tryFeatures},
                              {{depth, height, divideRoundingUp(width, floatLanes(context))}, 1000},
                              arguments);
    }

    Box3 box_;
    Vector3 sigma_{};
    Index3 reach_{};
};

/// On a parabola across a slanted line, whose derivatives are exact. So narrow a blur changes nothing.
void tryFeatures(Context& context, const KernelSpec& /*kernel*/) {
    constexpr double kSigma = 0.125;
    constexpr double kSteepness = 3 * kSigma;  // of 2 z - 2 y + x
    const Features features{{kSigma, kSigma, kSigma}, 1, true, {2, 3, 45}};
    const FeatureScale scale(features, 0, Box3::of(features.stackSize));
    const auto along = [](const Index3& at) {
        return static_cast<double>(2 * at[kZ] - 2 * at[kY] + at[kX] - 20);
    };
    const Specimen smooth(context, DType::Float32, scale.margined().size(),
                          [&](const Index3& at) { return std::pow(along(at) - 1, 2); });
    const FeatureArrays arrays(context, scale.sloped, features.count());
    scale.addShape(context, smooth.array, arrays, 0);
    scale.addTexture(context, smooth.array, arrays, 6);
    const std::vector<std::complex<double>> found = voxelsOf(context, arrays.values);
    forEachVoxelOf(arrays.box, [&](const Index3& at) {
        const double slope = 2 * std::abs(along(at)) * kSteepness;
        const double bend = 2 * kSteepness * kSteepness;
        std::int64_t offset = offsetOf(at, features.stackSize);
        for (const double answer : {along(at) * along(at), slope, bend, bend, 0.0, 0.0, slope}) {
            expectNumber(found[offset].real(), answer, 1e-3);
            offset += arrays.stride;
        }
    });
}

}  // namespace

FeatureArrays::FeatureArrays(Context& context, const Box3& of, std::int64_t count)
    : box(of),
      stride(strideOfFeatures(of)),
      values(context.memory().allocate(DType::Float32, {count, 1, stride})) {}

std::uint64_t FeatureArrays::bytesFor(const Box3& box, std::int64_t count) {
    return count * strideOfFeatures(box) * sizeof(float);
}

void Features::check() const {
    constexpr double kWidestSigma = 256;
    const double widest = std::ldexp(std::ranges::max(sigma), static_cast<int>(scales - 1));
    if (widest > kWidestSigma) {
        throw UsageError("the widest scale is " + formatNumber(widest, 4) + " voxels, and the most is " +
                         formatNumber(kWidestSigma) + "; use fewer scales, or bin the stack first");
    }
}

Box3 Features::inputBox(const Box3& box) const {
    return FeatureScale(*this, scales - 1, box).read;
}

Scratch Features::scratch(const Box3& box) const {
    const FeatureScale widest(*this, scales - 1, box);
    const auto floats = [](const Box3& of) -> std::uint64_t { return of.voxels() * sizeof(float); };
    Scratch sizes = scratchAroundGaps(widest.blur, widest.read.size(), widest.blurred.size());
    sizes.insert(sizes.end(), {floats(widest.read), floats(widest.blurred), floats(widest.margined())});
    sizes.insert(sizes.end(), hasTexture ? 6 : 0, floats(box));
    return sizes;
}

void Features::compute(Context& context, const Patch& input, const Region& region,
                       const FeatureArrays& arrays, std::int64_t first) const {
    const Box3 read = inputBox(arrays.box);
    const bool hasGaps =
        !region.holds(read) || (!isInteger(input.array.dtype) && !isAllFinite(context, input.array));
    const Patch marked = hasGaps ? withGapsAsNan(context, input, read, region) : input;
    for (std::int64_t number = 0; number < scales; ++number) {
        const FeatureScale scale(*this, number, arrays.box);
        const Tile tile{{marked}, scale.blurred};
        const DeviceArray smooth =
            paddedFloats(context,
                         hasGaps ? averageAroundGaps(context, tile, scale.blur, region, stackSize)
                                 : applySeparable(context, marked.array, scale.blur, tile.output()),
                         scale.margined().relativeTo(scale.blurred), {BorderMode::Nearest});
        const std::int64_t own = first + number * count() / scales;
        scale.addShape(context, smooth, arrays, own);
        if (hasTexture) {
            scale.addTexture(context, smooth, arrays, own + 6);
        }
    }
}

}  // namespace voxkiln
