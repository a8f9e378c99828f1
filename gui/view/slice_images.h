#pragma once

#include <QTransform>

#include "gui/model/preview/slice_pair.h"
#include "gui/view/camera.h"
#include "gui/view/plane_image.h"

class QPainter;

namespace voxkiln {

/// One plane of some layers, coloured for one camera. Only what is in sight is coloured, and no finer than
/// the screen can show, so that the cost does not grow with the stack.
class PlacedPlane {
public:
    PlacedPlane() = default;
    PlacedPlane(std::vector<Layer> layers, Axis normal, std::int64_t plane);

    bool isEmpty() const { return layers_.empty(); }
    /// Call when the camera or the scene's size has changed.
    void forgetImage() { image_.reset(); }
    void draw(QPainter& painter, const Camera& camera, const QSizeF& scene);

private:
    void colour(const Camera& camera, const QSizeF& scene, double pixelRatio);

    std::vector<Layer> layers_;
    Axis normal_ = kZ;
    std::int64_t plane_ = 0;
    std::optional<QImage> image_;
    QTransform toScene_;
};

/// The pictures that a slice view is made of.
struct SliceImages {
    SliceImages() = default;
    SliceImages(const SlicePair& pair, Axis normal, const Display& display);
    /// A plane of the 3D view's volume, for a slice that is slow to read.
    static SliceImages standIn(const Picture& volume, Axis normal, const Display& display);

    /// Call when the camera or the scene's size has changed.
    void forget();

    /// One channel of a further stack.
    struct OfLayer {
        std::size_t layer = 0;
        bool hasObjects = false;
        PlacedPlane plane;
    };

    std::vector<OfLayer> ofLayers;
    PlacedPlane before;
    PlacedPlane after;         ///< the result's channels that are not labels, or the difference
    PlacedPlane objects;       ///< those that are
    PlacedPlane underObjects;  ///< the channels in which they were found, which show through them
    std::optional<double> largestDifference;  ///< the one that is drawn brightest
};

}  // namespace voxkiln
