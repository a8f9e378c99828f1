#include "gui/model/preview/slice_pair.h"

#include <algorithm>
#include <cmath>

namespace voxkiln {
namespace {

bool holdsVoxel(const Box3& box, const Index3& voxel) {
    return box.contains(Box3::at(voxel, {1, 1, 1}));
}

/// Calls `use(i, value)` for the i-th of `count` evenly spaced points, if that lies in `volume`.
template <class Use>
void alongLine(const Volume& volume, const Vector3& start, const Vector3& step, std::int64_t count,
               const Use& use) {
    const Index3& size = volume.info().shape.space;
    visitDType(volume.info().dtype, [&]<class Voxel>(Voxel) {
        const Voxel* voxels = volume.voxels<Voxel>().data();
        for (std::int64_t point = 0; point < count; ++point) {
            std::int64_t offset = 0;
            bool inside = true;
            for (const Axis axis : kAxes) {
                const double index = start[axis] + step[axis] * static_cast<double>(point) + 0.5;
                inside = inside && index >= 0 && index < static_cast<double>(size[axis]);
                offset = inside ? offset * size[axis] + static_cast<std::int64_t>(index) : 0;
            }
            if (inside) {
                use(point, static_cast<double>(voxels[offset]));
            }
        }
    });
}

}  // namespace

Index3 nearestVoxel(const Vector3& index) {
    const auto nearest = [&](Axis axis) { return static_cast<std::int64_t>(std::floor(index[axis] + 0.5)); };
    return {nearest(kZ), nearest(kY), nearest(kX)};
}

std::vector<std::int64_t> channelsToDraw(const Preview& preview, const Display& display) {
    std::vector<std::int64_t> held;
    std::vector<std::int64_t> shown;
    for (const auto& entry : preview.channels) {
        held.push_back(entry.first);
    }
    std::ranges::set_intersection(held, display.shownChannels(), std::back_inserter(shown));
    return shown.empty() ? held : shown;
}

SlicePair::SlicePair(Axis normal, std::shared_ptr<const Picture> picture,
                     std::shared_ptr<const Preview> preview)
    : normal_(normal), picture_(std::move(picture)) {
    if (!picture_ || !preview || preview->isUnfiltered || preview->frame.t != picture_->request.time ||
        !preview->crop[normal].contains(picture_->request.box[normal])) {
        return;
    }
    preview_ = std::move(preview);
    const VolumeInfo& result = preview_->volume.info();
    toPreview_ = result.placement.inverse().after(picture_->request.source->info().placement);
    Vector3 middle{};
    for (const Axis axis : kAxes) {
        middle[axis] = static_cast<double>(preview_->crop[axis].begin + preview_->crop[axis].end - 1) / 2;
    }
    middle[normal] = static_cast<double>(slice());
    previewPlane_ = std::clamp<std::int64_t>(nearestVoxel(toPreview_.apply(middle))[normal], 0,
                                             result.shape.space[normal] - 1);
}

std::optional<double> SlicePair::before(std::int64_t channel, Vector3 point) const {
    if (picture_ && picture_->layers.contains(channel)) {
        const LayerRequest& shown = picture_->request.layers.at(channel);
        const Volume& voxels = picture_->layers.at(channel).volume;
        point[normal_] = static_cast<double>(slice());
        const Vector3 place = picture_->request.source->info().placement.apply(point);
        const Index3 voxel = nearestVoxel(voxels.info().placement.inverse().apply(place));
        const bool isInside = holdsVoxel(Box3::of(shown.layer.source->info().shape.space),
                                         nearestVoxel(shown.layer.place.inverse().apply(place))) &&
                              holdsVoxel(Box3::of(voxels.info().shape.space), voxel);
        return isInside ? std::optional(voxels.at({}, voxel)) : std::nullopt;
    }
    if (!picture_ || picture_->isReduced() || !picture_->channels.contains(channel)) {
        return {};
    }
    point[normal_] = static_cast<double>(slice());
    const Box3& box = picture_->request.box;
    if (!holdsVoxel(box, nearestVoxel(point))) {
        return {};
    }
    return picture_->channels.at(channel).volume.at(
        {}, Box3::at(nearestVoxel(point), {1, 1, 1}).relativeTo(box).begin());
}

std::optional<double> SlicePair::after(std::int64_t channel, Vector3 point) const {
    if (!preview_ || !preview_->channels.contains(channel)) {
        return {};
    }
    point[normal_] = static_cast<double>(slice());
    const Volume& result = preview_->channels.at(channel).volume;
    Index3 voxel = nearestVoxel(toPreview_.apply(point));
    voxel[normal_] = previewPlane_;
    if (!holdsVoxel(preview_->crop, nearestVoxel(point)) ||
        !holdsVoxel(Box3::of(result.info().shape.space), voxel)) {
        return {};
    }
    return result.at({}, voxel);
}

std::optional<Volume> SlicePair::difference(std::int64_t channel) const {
    if (!preview_ || picture_->isReduced() || !picture_->channels.contains(channel) ||
        !preview_->channels.contains(channel)) {
        return {};
    }
    const Box3 box = intersection(preview_->crop, picture_->request.box);
    if (box.empty()) {
        return {};
    }
    const Volume& stack = picture_->channels.at(channel).volume;
    VolumeInfo info = stack.info().cropped(Box::in({}, box.relativeTo(picture_->request.box)));
    info.dtype = DType::Float32;
    Volume differences(info);
    std::ranges::fill(differences.voxels<float>(), 0.0F);

    // In storage order: `outer` is the slower of the two axes that lie in the slice.
    const Axis outer = normal_ == kZ ? kY : kZ;
    const Axis inner = normal_ == kX ? kY : kX;
    const std::int64_t length = box[inner].size();
    Vector3 stackStep{};
    stackStep[inner] = 1;
    Vector3 resultStep{};
    for (const Axis axis : {outer, inner}) {
        resultStep[axis] = toPreview_.rows[axis][inner];
    }
    std::vector<double> unfiltered(length);
    for (std::int64_t row = 0; row < box[outer].size(); ++row) {
        Vector3 start{};
        Vector3 inStack{};
        for (const Axis axis : kAxes) {
            const std::int64_t index = box[axis].begin + (axis == outer ? row : 0);
            start[axis] = static_cast<double>(index);
            inStack[axis] = static_cast<double>(index - picture_->request.box[axis].begin);
        }
        Vector3 inResult = toPreview_.apply(start);
        inResult[normal_] = static_cast<double>(previewPlane_);
        float* target = differences.voxels<float>().data() + row * length;
        alongLine(stack, inStack, stackStep, length,
                  [&](std::int64_t at, double value) { unfiltered[at] = value; });
        alongLine(preview_->channels.at(channel).volume, inResult, resultStep, length,
                  [&](std::int64_t at, double value) {
                      const double change = value - unfiltered[at];
                      target[at] = std::isnan(change) ? 0 : static_cast<float>(change);
                  });
    }
    return differences;
}

Vector3 stepAcross(const ProfileLine& line, Axis normal, const Placement& source) {
    const Axis rows = rowAxisOf(normal);
    const Axis columns = columnAxisOf(normal);
    const Vector3 size = source.steps();
    const double down = (line.to[rows] - line.from[rows]) * size[rows];
    const double across = (line.to[columns] - line.from[columns]) * size[columns];
    const double scale = std::min(size[rows], size[columns]) / std::max(std::hypot(down, across), 1e-300);
    Vector3 step{};
    step[rows] = across * scale / size[rows];
    step[columns] = -down * scale / size[columns];
    return step;
}

std::optional<double> Profile::widthAtHalfMaximum(const std::vector<double>& curve) const {
    std::ptrdiff_t peak = 0;
    double lowest = HUGE_VAL;
    for (std::ptrdiff_t at = 0; at < std::ssize(curve); ++at) {
        peak = curve[at] > curve[peak] || std::isnan(curve[peak]) ? at : peak;
        lowest = std::fmin(lowest, curve[at]);
    }
    const auto crossing = [&](std::ptrdiff_t step) -> double {
        for (std::ptrdiff_t at = peak + step; at >= 0 && at < std::ssize(curve) && !std::isnan(curve[at]);
             at += step) {
            if (const double half = (curve[peak] + lowest) / 2; curve[at] < half) {
                return std::lerp(distances[at], distances[at - step],
                                 (half - curve[at]) / (curve[at - step] - curve[at]));
            }
        }
        return NAN;
    };
    const double width = crossing(1) - crossing(-1);
    return std::isfinite(width) ? std::optional(width) : std::nullopt;
}

Profile SlicePair::profile(std::int64_t channel, const ProfileLine& line, int width) const {
    constexpr double kMostProfileSteps = 16384;
    const Spacing& spacing = picture_->request.source->info().spacing;
    const Axis rows = rowAxisOf(normal_);
    const Axis columns = columnAxisOf(normal_);
    const double down = std::abs(line.to[rows] - line.from[rows]);
    const double across = std::abs(line.to[columns] - line.from[columns]);
    Profile profile{.calibrated = spacing[rows] && spacing[columns]};
    const double length = profile.calibrated ? std::hypot(down * *spacing[rows], across * *spacing[columns])
                                             : std::hypot(down, across);
    const auto steps = static_cast<int>(std::min(std::round(std::max(down, across)), kMostProfileSteps));
    const Vector3 sideways = stepAcross(line, normal_, picture_->request.source->info().placement);
    const auto meanAcross = [&](const Vector3& middle, auto valueAt) {
        double sum = 0;
        for (int lane = 0; lane < width; ++lane) {
            Vector3 point = middle;
            for (const Axis axis : kAxes) {
                point[axis] += (lane - (width - 1) / 2.0) * sideways[axis];
            }
            sum += (this->*valueAt)(channel, point).value_or(NAN);
        }
        return sum / width;
    };
    for (int step = 0; step <= steps; ++step) {
        const double part = step / std::max<double>(steps, 1);
        Vector3 point{};
        for (const Axis axis : kAxes) {
            point[axis] = std::lerp(line.from[axis], line.to[axis], part);
        }
        profile.distances.push_back(part * length);
        profile.before.push_back(meanAcross(point, &SlicePair::before));
        profile.after.push_back(meanAcross(point, &SlicePair::after));
    }
    return profile;
}

}  // namespace voxkiln
