#include "gui/view/plane_image.h"

namespace voxkiln {
namespace {

PlaneSampling wholePlaneOf(const Volume& volume, Axis normal, std::int64_t plane) {
    Box3 box = Box3::of(volume.info().shape.space);
    box[normal] = {plane, plane + 1};
    return PlaneSampling::of(box, normal);
}

}  // namespace

QImage blendedImage(const std::vector<Layer>& layers, const PlaneSampling& sampling) {
    QImage image(static_cast<int>(sampling.columns.size()), static_cast<int>(sampling.rows.size()),
                 QImage::Format_RGB32);
    if (image.isNull()) {
        return image;
    }
    image.fill(Qt::black);
    const std::span pixels(reinterpret_cast<std::uint32_t*>(image.bits()),
                           sampling.columns.size() * sampling.rows.size());
    for (const Layer& layer : layers) {
        addColours(layer.volume, sampling, layer.look, pixels);
    }
    return image;
}

QImage planeImage(const Volume& volume, Axis normal, std::int64_t plane, const ChannelLook& look) {
    return blendedImage({{volume, look}}, wholePlaneOf(volume, normal, plane));
}

}  // namespace voxkiln
