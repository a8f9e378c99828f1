#include "gui/view/slice_images.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "core/ops/render/colour_map.h"

namespace voxkiln {
namespace {

std::vector<Layer> layersOf(const Picture& picture, const Display& display) {
    std::vector<Layer> layers;
    for (const auto& [channel, voxels] : picture.channels) {
        if (display.isShown(channel)) {
            layers.push_back({voxels.volume, display.look(channel)});
        }
    }
    return layers;
}

}  // namespace

PlacedPlane::PlacedPlane(std::vector<Layer> layers, Axis normal, std::int64_t plane)
    : layers_(std::move(layers)), normal_(normal), plane_(plane) {}

void PlacedPlane::draw(QPainter& painter, const Camera& camera, const QSizeF& scene) {
    if (isEmpty()) {
        return;
    }
    if (!image_) {
        colour(camera, scene, painter.device()->devicePixelRatioF());
    }
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setTransform(toScene_, true);
    painter.drawImage(0, 0, *image_);
    painter.restore();
}

void PlacedPlane::colour(const Camera& camera, const QSizeF& scene, double pixelRatio) {
    image_.emplace();
    const VolumeInfo& info = layers_.front().volume.info();
    const Axis rows = rowAxisOf(normal_);
    const Axis columns = columnAxisOf(normal_);
    const auto voxelCorner = [&](double column, double row) {
        Vector3 index{};
        index[normal_] = static_cast<double>(plane_);
        index[columns] = column - 0.5;
        index[rows] = row - 0.5;
        return QRectF({}, scene).center() + camera.project(info.placement.apply(index));
    };
    const QPointF origin = voxelCorner(0, 0);
    const QPointF across = voxelCorner(1, 0) - origin;
    const QPointF down = voxelCorner(0, 1) - origin;
    const QTransform voxelsToScene(across.x(), across.y(), down.x(), down.y(), origin.x(), origin.y());
    if (!voxelsToScene.isInvertible()) {
        return;
    }
    const QRectF inSight = voxelsToScene.inverted().mapRect(QRectF({}, scene));
    const auto covering = [&](double from, double to, Axis axis) {
        const auto length = static_cast<double>(info.shape.space[axis]);
        return Range{static_cast<std::int64_t>(std::clamp(std::floor(from), 0.0, length)),
                     static_cast<std::int64_t>(std::clamp(std::ceil(to), 0.0, length))};
    };
    Box3 box;
    box[normal_] = {plane_, plane_ + 1};
    box[rows] = covering(inSight.top(), inSight.bottom(), rows);
    box[columns] = covering(inSight.left(), inSight.right(), columns);
    if (box.empty()) {
        return;
    }
    const QSizeF voxels(static_cast<double>(box[columns].size()), static_cast<double>(box[rows].size()));
    const auto pixelsFor = [&](double count, const QPointF& step) {
        return static_cast<std::int64_t>(std::ceil(count * std::hypot(step.x(), step.y()) * pixelRatio));
    };
    image_ = blendedImage(layers_, PlaneSampling::of(box, normal_, pixelsFor(voxels.height(), down),
                                                     pixelsFor(voxels.width(), across)));
    toScene_ = QTransform::fromScale(voxels.width() / image_->width(), voxels.height() / image_->height()) *
               QTransform::fromTranslate(static_cast<double>(box[columns].begin),
                                         static_cast<double>(box[rows].begin)) *
               voxelsToScene;
}

SliceImages::SliceImages(const SlicePair& pair, Axis normal, const Display& display) {
    if (pair.picture()) {
        before = {layersOf(*pair.picture(), display), normal, 0};
        for (const auto& [channel, voxels] : pair.picture()->layers) {
            if (showsLayer(display, *pair.picture(), channel)) {
                const ChannelLook look = display.look(channel);
                ofLayers.push_back({display.layerOf(channel).value_or(0),
                                    look.coloursObjects,
                                    {{{voxels.volume, look}}, normal, 0}});
            }
        }
    }
    const Preview* preview = pair.preview();
    if (preview == nullptr) {
        return;
    }
    if (showsOverlay(*preview, display)) {
        std::vector<Layer> layers;
        for (const ChannelPreview& layer : preview->overlay) {
            layers.push_back(
                {layer.volume,
                 {.contrast = layer.levels.bulk, .colourMap = layers.empty() ? "magenta" : "green"}});
        }
        after = {std::move(layers), normal, pair.previewPlane()};
    } else if (display.options().comparison != Comparison::Difference) {
        std::vector<Layer> images;
        std::vector<Layer> numbered;
        std::vector<Layer> unfiltered;
        for (const std::int64_t channel : channelsToDraw(*preview, display)) {
            const ChannelPreview& result = preview->channels.at(channel);
            const ChannelLook look = result.lookIn(display, channel);
            (look.coloursObjects ? numbered : images).push_back({result.volume, look});
            const auto own = pair.picture()->channels.find(channel);
            // Objects that a step has removed must not show through.
            if (look.coloursObjects && own != pair.picture()->channels.end() &&
                !isDiscrete(own->second.volume.info().content[0])) {
                unfiltered.push_back({own->second.volume, display.look(channel)});
            }
        }
        if (images.empty() || preview->channels.begin()->second.isUncertainty) {
            // What else the stack shows is no rival to the objects, and may be what is counted in them.
            unfiltered = layersOf(*pair.picture(), display);
            std::erase_if(unfiltered,
                          [](const Layer& layer) { return isDiscrete(layer.volume.info().content[0]); });
        }
        after = {std::move(images), normal, pair.previewPlane()};
        objects = {std::move(numbered), normal, pair.previewPlane()};
        underObjects = {std::move(unfiltered), normal, 0};
    } else if (const std::optional<Volume> difference = pair.difference(display.frame().c)) {
        const Levels levels = measureLevels(*difference);
        // Where all differences are equal, the levels have been widened past them.
        const bool isEven = std::ranges::adjacent_find(difference->voxels<float>(), std::not_equal_to()) ==
                            difference->voxels<float>().end();
        largestDifference = std::max(std::abs(levels.bulk.low), isEven ? 0 : std::abs(levels.bulk.high));
        after = {
            {{*difference, ColourMap::lookOfDifferences(*largestDifference > 0 ? *largestDifference : 1)}},
            normal,
            0};
    }
}

void SliceImages::forget() {
    for (PlacedPlane* plane : {&before, &after, &objects, &underObjects}) {
        plane->forgetImage();
    }
    for (OfLayer& each : ofLayers) {
        each.plane.forgetImage();
    }
}

SliceImages SliceImages::standIn(const Picture& volume, Axis normal, const Display& display) {
    const VolumeInfo& grid = volume.info();
    Vector3 index{};
    index[normal] = static_cast<double>(display.position()[normal]);
    const Vector3 inGrid =
        grid.placement.inverse().apply(volume.request.source->info().placement.apply(index));
    SliceImages images;
    images.before = {layersOf(volume, display), normal,
                     std::clamp<std::int64_t>(nearestVoxel(inGrid)[normal], 0, grid.shape.space[normal] - 1)};
    return images;
}

}  // namespace voxkiln
