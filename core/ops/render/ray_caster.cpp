#include "core/ops/render/ray_caster.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/ops/engine/specimen.h"

namespace voxkiln {
namespace {

Vector3 halfLengthsOf(const RayView& view) {
    Vector3 half{};
    for (const Axis axis : kAxes) {
        half[axis] = static_cast<double>(view.stackSize[axis]) * view.voxelSize[axis] / 2;
    }
    return half;
}

/// 1 over the distance from the eye to the middle of the stack.
double nearnessOf(const RayView& view) {
    const Vector3 half = halfLengthsOf(view);
    return std::sin(view.perspective * std::numbers::pi / 360) / std::hypot(half[kZ], half[kY], half[kX]);
}

/// The camera's forward (z), down (y) or right (x) in the stack's indices, times `length`.
Vector3 cameraAxis(const RayView& view, Axis which, double length) {
    Vector3 unit{};
    unit[which] = 1;
    Vector3 turned = view.turn.apply(unit);
    for (const Axis axis : kAxes) {
        // Quarter turns must run along the axes exactly.
        turned[axis] = std::abs(turned[axis]) < 1e-12 ? 0 : turned[axis] * length / view.voxelSize[axis];
    }
    return turned;
}

/// The kernel's `view`.
std::vector<float> viewTable(const RayView& view) {
    const double finest = std::ranges::min(view.voxelSize);
    const double spread = finest * view.pixelSize * nearnessOf(view);
    Vector3 middle{};
    Vector3 relativeSize{};
    for (const Axis axis : kAxes) {
        middle[axis] = static_cast<double>(view.stackSize[axis] - 1) / 2;
        relativeSize[axis] = view.voxelSize[axis] / finest;
    }
    std::vector<float> table;
    for (const Vector3& vector : {middle, cameraAxis(view, kX, view.pixelSize),
                                  cameraAxis(view, kY, view.pixelSize), cameraAxis(view, kZ, finest),
                                  cameraAxis(view, kX, spread), cameraAxis(view, kY, spread), relativeSize}) {
        for (const double part : {vector[kX], vector[kY], vector[kZ], 0.0}) {
            table.push_back(static_cast<float>(part));
        }
    }
    return table;
}

void tryCasting(Context& context, const KernelSpec& kernel) {
    constexpr Index3 kSize{5, 9, 19};
    const Specimen in = Specimen::forKernel(context, kernel, kSize);
    RayCaster caster(context, {.stackSize = kSize, .width = kSize[kX], .height = kSize[kY]}, {});
    caster.add(in.array, {0, kSize[kZ]});
    const std::vector<float> picture = caster.picture();
    forEachVoxelOf(Box3::of({1, kSize[kY], kSize[kX]}), [&](const Index3& at) {
        expectNumber(picture[offsetOf(at, kSize)],
                     std::ranges::max(in.within(Box3::at(at, {kSize[kZ], 1, 1}))), in.rounding());
    });
}

}  // namespace

std::array<double, 2> RayView::extent() const {
    std::array<double, 2> lengths{};
    for (unsigned signs = 0; signs < 8; ++signs) {
        Vector3 corner = halfLengthsOf(*this);
        for (const Axis axis : kAxes) {
            corner[axis] *= ((signs >> axis) & 1U) != 0 ? 1 : -1;
        }
        const Vector3 seen = turn.conjugate().apply(corner);
        const double enlarged = 2 / (1 + seen[kZ] * nearnessOf(*this));
        lengths = {std::max(lengths[0], std::abs(seen[kX]) * enlarged),
                   std::max(lengths[1], std::abs(seen[kY]) * enlarged)};
    }
    return lengths;
}

int RayView::senseAlongZ() const {
    const double spread = pixelSize * nearnessOf(*this);
    const double forward = cameraAxis(*this, kZ, 1)[kZ];
    const double reach = std::abs(cameraAxis(*this, kX, spread)[kZ]) * static_cast<double>(width) +
                         std::abs(cameraAxis(*this, kY, spread)[kZ]) * static_cast<double>(height);
    return forward >= reach ? 1 : forward < -reach ? -1 : 0;
}

RayCaster::RayCaster(Context& context, const RayView& view, const RayLight& light)
    : context_(context), view_(view), light_(light) {
    if (!(view.perspective >= 0 && view.perspective <= kWidestPerspective)) {
        throw UsageError("the perspective must lie between 0 and " + formatNumber(kWidestPerspective) +
                         " degrees");
    }
    if (!(light.attenuation >= 0 && light.attenuation <= 1)) {
        throw UsageError("the attenuation must lie between 0 and 1");
    }
    rays_ = context.memory().allocate(DType::Complex64, {1, view.height, view.width});
    const std::vector<std::array<float, 2>> fresh(product(rays_.size),
                                                  {-std::numeric_limits<float>::infinity(), 1});
    context.transfers().upload(rays_, std::as_bytes(std::span(fresh)));
}

void RayCaster::add(const DeviceArray& slab, const Range& planes, int sense) {
    const Index3& size = view_.stackSize;
    const Index3 needed{std::min(planes.end + 1, size[kZ]) - planes.begin, size[kY], size[kX]};
    if (planes.begin < 0 || planes.end > size[kZ] || slab.size != needed) {
        throw UsageError("these planes need an array of " + formatSize(needed) + ", not " +
                         formatSize(slab.size));
    }
    if (slab.dtype == DType::Complex64) {
        refuseComplex();
    }
    const double operationsPerSample = 100;
    context_.kernels().run(
        {"render/ray_cast.cl", "cast_rays", {1, 8, 8}, {{"IN", dtypeName(slab.dtype)}}, tryCasting},
        {rays_.size, 2 * operationsPerSample * static_cast<double>(std::ranges::max(slab.size))},
        {slab, size, KernelArgument::toInt(planes.begin), KernelArgument::toInt(planes.end),
         context_.memory().tableOf(viewTable(view_)), sense, light_.nearest ? 1 : 0,
         static_cast<float>(light_.darkest), static_cast<float>(1 / (light_.brightest - light_.darkest)),
         static_cast<float>(light_.attenuation * light_.attenuation), rays_, rays_.size});
}

std::vector<float> RayCaster::picture() const {
    std::vector<std::array<float, 2>> rays(product(rays_.size));
    context_.transfers().download(rays_, std::as_writable_bytes(std::span(rays)));
    std::vector<float> pixels(rays.size());
    std::ranges::transform(rays, pixels.begin(), [](const auto& ray) { return ray[0]; });
    return pixels;
}

}  // namespace voxkiln
