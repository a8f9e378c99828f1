#include "gui/view/plane_image.h"

namespace voxkiln {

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

}  // namespace voxkiln
