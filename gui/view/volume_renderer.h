#pragma once

#include <QImage>
#include <memory>

#include "gui/model/layers/volume_scene.h"
#include "gui/view/camera.h"

class QOffscreenSurface;

namespace voxkiln {

/// Draws volumes with VTK into images, in an OpenGL context of its own. This is the only class that uses VTK.
/// Make, use and destroy it on one thread. It throws Error if the graphics driver fails.
class VolumeRenderer {
public:
    struct Shot {
        Camera camera;
        QSizeF size;              ///< in the unit of Camera::pixelsPerUnit
        double raysPerPixel = 1;  ///< along each side
        double rayStride = 1;     ///< 1 passes no voxel by
    };

    VolumeRenderer(QOffscreenSurface& surface, QRgb background);
    ~VolumeRenderer();

    /// The longest side that a volume may have.
    int textureLimit() const;
    /// Whether there is no graphics card, so that drawing takes the processor from the filters.
    bool isInSoftware() const;
    /// `scene` has a channel at least.
    void load(const VolumeScene& scene);
    QImage draw(const Shot& shot);

private:
    struct Parts;

    std::unique_ptr<Parts> parts_;
};

}  // namespace voxkiln
