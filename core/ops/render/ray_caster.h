#pragma once

#include <vector>

#include "core/device/context.h"
#include "core/device/device_array.h"
#include "core/ops/transform/quaternion.h"

namespace voxkiln {

inline constexpr double kWidestPerspective = 120;

/// A camera that looks at the middle of a stack. Lengths are physical.
struct RayView {
    Index3 stackSize{};
    Vector3 voxelSize{1, 1, 1};
    /// Of the camera. Unturned, it looks along +z, with x to the right and y down.
    Quaternion turn;
    /// The angle that the stack's diagonal takes up, in degrees. With 0 the rays are parallel.
    double perspective = 0;
    double pixelSize = 1;  ///< at the middle of the stack
    std::int64_t width = 1;
    std::int64_t height = 1;

    /// The width and height of the least picture that shows the whole stack.
    std::array<double, 2> extent() const;
    /// 1 if all rays go up in z, -1 if all go down, else 0.
    int senseAlongZ() const;
};

/// What a ray makes of its samples.
struct RayLight {
    /// Samples are mapped so that these two become 0 and 1.
    double darkest = 0;
    double brightest = 1;
    /// From 0 to 1. A sample v lets 1 - attenuation^2 * v of the light pass, for each finest voxel of length.
    double attenuation = 0;
    bool nearest = false;  ///< else samples are trilinear
};

/// A maximum projection, built up slab by slab. How the stack is cut into slabs changes no bit of it.
class RayCaster {
public:
    RayCaster(Context& context, const RayView& view, const RayLight& light);

    /// Follows the rays through `planes`. `slab` starts at the first of them, and has one more at its end if
    /// the stack has. With attenuation the slabs must come in the order in which the rays meet them; `sense`
    /// then picks the rays that go up (1) or down (-1) in z.
    void add(const DeviceArray& slab, const Range& planes, int sense = 0);
    /// Row by row. A ray that met no number gives minus infinity.
    std::vector<float> picture() const;

private:
    Context& context_;
    RayView view_;
    RayLight light_;
    DeviceArray rays_;  ///< the brightest sample and the light that is left, as one complex number a ray
};

}  // namespace voxkiln
