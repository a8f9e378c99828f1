#pragma once

#include <QObject>

#include "gui/model/document/document.h"
#include "gui/model/layers/display.h"
#include "gui/model/layers/picture_reader.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {

/// The voxels that the views draw, kept in step with the document and the display. Plays through slices or
/// time as fast as they come.
class Pictures : public QObject {
    Q_OBJECT

public:
    Pictures(const Document& document, Display& display, Previewer& previewer);

    /// The voxels that a slice view has room for. It matters only if a plane is too costly to read whole.
    void setVisibleBox(Axis normal, const Box3& box);
    /// The voxels that the 3D view has room for. It matters only if the stack is too large to be shown whole.
    void setVisibleVolume(const Box3& box);
    /// What the 3D view is to draw: the finest picture that holds all that is in sight.
    const PictureReader& volumeInSight() const;
    /// The longest side of a 3D texture on this screen's graphics card.
    void setTextureLimit(std::int64_t voxels);
    /// Whether the main slice view has something to draw.
    bool hasSlice() const { return slices[display_.normal()].picture() != nullptr; }
    bool busy() const;

    /// By the axis that they look along. Those of hidden views are empty.
    std::array<PictureReader, 3> slices;
    PictureReader stackVolume;
    /// Empty unless the 3D view is clipped to the crop, or has come close enough to show more.
    PictureReader closeVolume;

private:
    void startAfresh();
    void readAll();
    PictureReduction reductionOf(const Box3& box, ReductionLimits limits) const;
    void readSlice(Axis normal);
    void readCloseVolume();
    /// `grid` gives the voxels to see a layer on.
    void addLayers(PictureRequest& request,
                   const std::function<std::optional<VolumeInfo>(const StackLayer&)>& grid) const;
    VolumeInfo sliceGridFor(const StackLayer& layer, Axis normal) const;
    PictureRequest volumeRequest(const Box3& box) const;
    void noteLevels(const PictureReader& reader);
    void faceProjection();
    void keepTime();
    void playNext();

    const Document& document_;
    Display& display_;
    Previewer& previewer_;
    std::array<std::optional<Box3>, 3> visibleBoxes_;
    std::optional<Box3> visibleVolume_;
    std::int64_t textureLimit_;
    bool hadFirstSlice_ = false;
    std::optional<Axis> projectedAxis_;
    QTimer metronome_;
};

}  // namespace voxkiln
