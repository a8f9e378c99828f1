#include "gui/model/preview/pictures.h"

#include <algorithm>

#include "core/ops/store.h"
#include "core/ops/transform/warp_task.h"
#include "gui/model/document/stack_properties.h"
#include "gui/model/layers/volume_scene.h"

namespace voxkiln {
namespace {

/// Holds the whole frame of a large camera.
constexpr ReductionLimits kSliceLimits{
    .longestSide = 8192, .mostVoxels = std::int64_t{2560} * 2560, .mostVoxelsRead = std::int64_t{1} << 26};
/// What a local disk delivers within a second, and within a minute.
constexpr std::int64_t kVoxelsReadAtOnce = std::int64_t{1} << 27;
constexpr std::int64_t kVoxelsReadInTheEnd = std::int64_t{1} << 33;

}  // namespace

Pictures::Pictures(const Document& document, Display& display, Previewer& previewer)
    : document_(document), display_(display), previewer_(previewer), textureLimit_(kLongestTextureSide) {
    connect(&document, &Document::sourceChanged, this, &Pictures::startAfresh);
    connect(&document, &Document::pipelineChanged, this, &Pictures::faceProjection);
    connect(&document, &Document::cropChanged, this, &Pictures::readAll);
    connect(&display, &Display::placeChanged, this, &Pictures::readAll);
    connect(&display, &Display::optionsChanged, this, &Pictures::readAll);
    connect(&display, &Display::optionsChanged, this, &Pictures::keepTime);
    connect(&metronome_, &QTimer::timeout, this, &Pictures::playNext);
    connect(&stackVolume, &PictureReader::pictureChanged, this, [this] { noteLevels(stackVolume); });
    for (const Axis normal : kAxes) {
        connect(&slices[normal], &PictureReader::pictureChanged, this, [this, normal] {
            const PictureReader& reader = slices[normal];
            if (normal == display_.normal() && reader.request().source) {
                noteLevels(reader);
                if (!std::exchange(hadFirstSlice_, true)) {
                    readAll();
                }
            }
        });
    }
}

void Pictures::startAfresh() {
    visibleBoxes_ = {};
    visibleVolume_.reset();
    projectedAxis_.reset();
    hadFirstSlice_ = false;
    previewer_.clear();
    std::ranges::for_each(slices, &PictureReader::clear);
    stackVolume.clear();
    closeVolume.clear();
    if (document_.sourceChange() == SourceChange::Description) {
        display_.reinterpret(document_.source()->info());
    } else {
        display_.reset(document_.source()->info());
    }
}

bool Pictures::busy() const {
    return std::ranges::any_of(slices, &PictureReader::busy) || stackVolume.busy() || closeVolume.busy();
}

void Pictures::setVisibleBox(Axis normal, const Box3& box) {
    visibleBoxes_[normal] = box;
    if (slices[normal].request().source) {
        readSlice(normal);
    }
}

void Pictures::setTextureLimit(std::int64_t voxels) {
    if (voxels < textureLimit_) {
        textureLimit_ = voxels;
        readAll();
    }
}

void Pictures::readAll() {
    if (!document_.source()) {
        return;
    }
    readSlice(display_.normal());
    // The others touch every plane of the file, and would keep the disk from the first slice.
    if (!hadFirstSlice_) {
        return;
    }
    for (const Axis normal : kAxes) {
        if (display_.showsSlice(normal) || normal == display_.normal()) {
            readSlice(normal);
        } else {
            slices[normal].clear();
        }
    }
    stackVolume.read(volumeRequest(Box3::of(document_.source()->info().shape.space)));
    readCloseVolume();
}

void Pictures::setVisibleVolume(const Box3& box) {
    visibleVolume_ = box;
    if (stackVolume.request().source) {
        readCloseVolume();
    }
}

void Pictures::readCloseVolume() {
    if (display_.options().clipToCrop && display_.showsVolume()) {
        closeVolume.read(volumeRequest(document_.crop()));
        return;
    }
    const Index3& size = document_.source()->info().shape.space;
    // Voxels of the stack for each one of the picture.
    const auto coarseness = [&](const PictureRequest& request) {
        const PictureReduction& reduction = request.reduction;
        return static_cast<double>(product(reduction.factors)) * static_cast<double>(product(size)) /
               static_cast<double>(product(document_.source()->levels().at(reduction.level).space));
    };
    const Box3 visible = display_.showsVolume() ? visibleVolume_.value_or(Box3()) : Box3();
    if (visible.empty()) {
        closeVolume.clear();
        return;
    }
    // A margin, so that a short pan or turn needs no new read.
    const Index3 margin{visible[kZ].size() / 8, visible[kY].size() / 8, visible[kX].size() / 8};
    const PictureRequest wanted = volumeRequest(intersection(visible.grown(margin, margin), Box3::of(size)));
    const PictureRequest& last = closeVolume.request();
    if (2 * coarseness(wanted) > coarseness(stackVolume.request())) {
        closeVolume.clear();
    } else if (last.source && last.box.contains(visible) && coarseness(last) < 2 * coarseness(wanted)) {
        closeVolume.read(volumeRequest(last.box));
    } else {
        closeVolume.read(wanted);
    }
}

const PictureReader& Pictures::volumeInSight() const {
    const std::shared_ptr<const Picture>& close = closeVolume.picture();
    // A draft may be coarser than the picture of the whole.
    const bool serves = close && visibleVolume_ && close->request.box.contains(*visibleVolume_) &&
                        close->request.reduction != close->request.draft;
    return display_.options().clipToCrop || serves ? closeVolume : stackVolume;
}

void Pictures::addLayers(PictureRequest& request,
                         const std::function<std::optional<VolumeInfo>(const StackLayer&)>& grid) const {
    for (const std::int64_t channel : display_.shownChannels()) {
        if (const std::optional<std::size_t> number = display_.layerOf(channel)) {
            const StackLayer& layer = display_.layers()[*number];
            request.layers[channel] = {layer,
                                       {std::min(request.time, layer.source->info().shape.t - 1),
                                        channel - display_.channelsOfLayer(*number).begin},
                                       grid(layer)};
        }
    }
}

/// In the slice, and as fine as the layer itself unless that would be too many voxels.
VolumeInfo Pictures::sliceGridFor(const StackLayer& layer, Axis normal) const {
    const Placement& stack = document_.source()->info().placement;
    const Placement toStack = stack.inverse().after(layer.place);
    Vector3 step{1, 1, 1};
    Vector3 first{};
    first[normal] = static_cast<double>(display_.position()[normal]);
    for (const Axis axis : {rowAxisOf(normal), columnAxisOf(normal)}) {
        const auto& row = toStack.rows[axis];
        step[axis] = std::max({std::abs(row[kZ]), std::abs(row[kY]), std::abs(row[kX])});
        first[axis] = row.back();
    }
    Placement fine = Placement::scaling(step, first);
    Box3 box = layer.boundsOn(stack.after(fine));
    box[normal] = {0, 1};
    if (const std::optional<Box3>& inSight = visibleBoxes_[normal];
        inSight && box.voxels() > kSliceLimits.mostVoxels) {
        const Placement fromCorner = fine.after(translation(toVector(box.begin())));
        box = placedIn(mapBox(*inSight, {}, fromCorner, box.size()), box);
    }
    const double coarser = std::ceil(
        std::sqrt(static_cast<double>(box.voxels()) / static_cast<double>(kSliceLimits.mostVoxels)));
    VolumeInfo grid;
    grid.placement =
        stack.after(fine).after(Placement::scaling({coarser, coarser, coarser}, toVector(box.begin())));
    std::ranges::transform(box.size(), grid.shape.space.begin(), [&](std::int64_t length) {
        return divideRoundingUp(length, std::llround(coarser));
    });
    return grid;
}

PictureReduction Pictures::reductionOf(const Box3& box, ReductionLimits limits) const {
    // Whoever wrote the file's coarse levels did not know that these are labels, and has averaged them.
    limits.readsCoarseLevels =
        !correctsContentToDiscrete(document_.openOptions(), document_.source()->info());
    return planReduction(*document_.source(), box, limits);
}

void Pictures::readSlice(Axis normal) {
    const Source& source = *document_.source();
    const Range shown{display_.position()[normal], display_.position()[normal] + 1};
    PictureRequest request{document_.source(), display_.frame().t, display_.ownChannelsToRead(),
                           Box3::of(source.info().shape.space)};
    const bool cutsThroughMuch = normal != kZ && request.box.voxels() > 2 * kVoxelsReadAtOnce;
    request.box[normal] = shown;
    if (const std::optional<Box3>& inSight = visibleBoxes_[normal];
        inSight && (cutsThroughMuch || reductionOf(request.box, kSliceLimits) != PictureReduction{})) {
        Box3 visible = *inSight;
        visible[normal] = shown;
        const PictureRequest& last = slices[normal].request();
        if (last.reduction == PictureReduction{} && last.source == request.source &&
            last.box.contains(intersection(request.box, visible)) && last.box[normal] == shown) {
            request.box = last.box;
        } else {
            // A margin, so that a short pan needs no new read.
            const Index3 margin{visible[kZ].size() / 8, visible[kY].size() / 8, visible[kX].size() / 8};
            request.box = intersection(request.box, visible.grown(margin, margin));
        }
    }
    if (request.box.empty()) {
        // The view looks past the stack. One voxel keeps the reader in step.
        request.box = Box3::at(display_.position(), {1, 1, 1});
    }
    request.reduction = reductionOf(request.box, kSliceLimits);
    addLayers(request, [&](const StackLayer& layer) { return sliceGridFor(layer, normal); });
    slices[normal].read(request);
}

PictureRequest Pictures::volumeRequest(const Box3& box) const {
    // By the channels that there are, not those shown, so that hiding one does not change the others' size.
    const std::int64_t sharers = std::min<std::int64_t>(display_.channelCount(), kMostVolumeChannels);
    const auto plan = [&](std::int64_t mostRead) {
        return reductionOf(box, {textureLimit_, kMostTextureVoxels / sharers, mostRead / sharers});
    };
    PictureRequest request{document_.source(), display_.frame().t, display_.ownChannelsToRead(), box,
                           plan(kVoxelsReadInTheEnd)};
    if (box.voxels() > 2 * kVoxelsReadAtOnce / sharers && plan(kVoxelsReadAtOnce) != request.reduction) {
        request.draft = plan(kVoxelsReadAtOnce);
    }
    addLayers(request, [](const StackLayer&) { return std::nullopt; });
    return request;
}

void Pictures::noteLevels(const PictureReader& reader) {
    if (const std::shared_ptr<const Picture> picture = reader.picture()) {
        for (const auto& [channel, voxels] : picture->channels) {
            display_.noteLevels(channel, voxels.levels, &reader == &stackVolume);
        }
        for (const auto& [channel, voxels] : picture->layers) {
            if (showsLayer(display_, *picture, channel)) {
                display_.noteLevels(channel, voxels.levels, &reader == &stackVolume);
            }
        }
    }
}

/// A projection is a mere line when seen from the side, so the view that faces a new one fills the window.
void Pictures::faceProjection() {
    const Node* result = document_.shownNode();
    if (result == nullptr) {
        return;
    }
    std::optional<Axis> flattened;
    for (const Axis axis : {kX, kY, kZ}) {
        if (result->kind == ResultKind::Volume && result->info.shape.space[axis] == 1 &&
            document_.source()->info().shape.space[axis] > 1) {
            flattened = axis;
        }
    }
    const Axis facing = flattened.value_or(kZ);
    if (std::exchange(projectedAxis_, flattened) != flattened && facing != display_.normal()) {
        display_.setOption(&ViewOptions::filling,
                           facing == kZ ? Filling::None : static_cast<Filling>(facing));
    }
}

void Pictures::keepTime() {
    const ViewOptions& options = display_.options();
    const int interval = 1000 / options.framesPerSecond;
    if (options.playing == Playing::Nothing) {
        metronome_.stop();
    } else if (!metronome_.isActive() || metronome_.interval() != interval) {
        metronome_.start(interval);
    }
}

void Pictures::playNext() {
    // No frame is skipped. Only a side view or a volume that is slow to read is left behind.
    const auto isAboutToCome = [](const PictureReader& reader) {
        return reader.busy() && !reader.percentRead();
    };
    if (slices[display_.normal()].busy()) {
        return;
    }
    const Shape& shape = document_.source()->info().shape;
    if (display_.options().playing == Playing::Slices) {
        display_.setSlice((display_.slice() + 1) % shape.space[display_.normal()]);
    } else if (!previewer_.busy() && std::ranges::none_of(slices, isAboutToCome) &&
               !isAboutToCome(stackVolume) && !isAboutToCome(closeVolume)) {
        display_.setFrame({(display_.frame().t + 1) % shape.t, display_.frame().c});
    }
}

}  // namespace voxkiln
