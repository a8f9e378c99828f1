#pragma once

#include <memory>
#include <optional>

#include "gui/model/layers/display.h"
#include "gui/model/layers/picture_reader.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {

/// The voxel that a point lies in.
Index3 nearestVoxel(const Vector3& index);

/// The channels of `preview` to draw: those shown or, if the result has none of them, all that it holds.
std::vector<std::int64_t> channelsToDraw(const Preview& preview, const Display& display);

/// Whether the two stacks that a step has lined up are drawn in place of its result.
inline bool showsOverlay(const Preview& preview, const Display& display) {
    return !preview.overlay.empty() && display.options().showsOverlay &&
           display.options().comparison != Comparison::Difference;
}

/// At a right angle to the line in the specimen, and as long as the slice's finer voxel side.
Vector3 stepAcross(const ProfileLine& line, Axis normal, const Placement& source);

/// Values along a line. Those that are not known are NaN.
struct Profile {
    bool calibrated = false;
    std::vector<double> distances;  ///< from the start, in µm if calibrated, else in voxels
    std::vector<double> before;
    std::vector<double> after;

    /// Of the highest peak of one of the curves, halfway between it and the curve's lowest value. Nothing
    /// unless the curve falls that far on both sides.
    std::optional<double> widthAtHalfMaximum(const std::vector<double>& curve) const;
};

/// One slice before and after the steps. Points are in the source's voxel indices, and count as lying in the
/// slice whatever their index along the normal is.
class SlicePair {
public:
    SlicePair() = default;
    /// Either of the two may be null. A preview of another time point or other slices is left out.
    SlicePair(Axis normal, std::shared_ptr<const Picture> picture, std::shared_ptr<const Preview> preview);

    const Picture* picture() const { return picture_.get(); }
    const Preview* preview() const { return preview_.get(); }
    /// Needs a picture.
    std::int64_t slice() const { return picture_->request.box[normal_].begin; }
    /// The plane of the preview's volumes that lies in the slice. Needs a preview.
    std::int64_t previewPlane() const { return previewPlane_; }

    /// A reduced picture has no values to give.
    std::optional<double> before(std::int64_t channel, Vector3 point) const;
    std::optional<double> after(std::int64_t channel, Vector3 point) const;
    /// After minus before as float32, on the source's voxels inside the crop. It is 0 where the result has no
    /// voxel.
    std::optional<Volume> difference(std::int64_t channel) const;
    /// A value for each voxel that the line passes along its longer side: the mean of `width` across it.
    /// Needs a picture.
    Profile profile(std::int64_t channel, const ProfileLine& line, int width) const;

private:
    Axis normal_ = kZ;
    std::shared_ptr<const Picture> picture_;
    std::shared_ptr<const Preview> preview_;
    Placement toPreview_;
    std::int64_t previewPlane_ = 0;
};

}  // namespace voxkiln
