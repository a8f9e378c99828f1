#pragma once

#include "core/ops/classify/classify.h"
#include "gui/model/tools/corrections.h"
#include "gui/model/tools/regions.h"
#include "gui/model/tools/teaching.h"

namespace voxkiln {

enum class Tool { None, Delete, Merge, Split, Paint, Erase, Box, Ellipse, Polygon, Ruler, Teach };

/// What the left button does in the views in place of moving the crop. Positions are in the source's voxels.
class Tools : public QObject {
    Q_OBJECT

public:
    static constexpr int kWidestBrush = 199;

    /// Where the pointer is.
    struct Pointer {
        Index3 voxel{};
        Axis normal = kZ;
        double reach = 0;  ///< in voxels along x: how close it must be to a handle to take hold of it
    };

    Tools(Document& document, PipelineEditor& editor, Display& display, const Pictures& pictures,
          const Previewer& previewer);

    Tool tool() const { return tool_; }
    void choose(Tool tool);
    bool applies(Tool tool) const;
    bool drawsRegions() const {
        return tool_ == Tool::Box || tool_ == Tool::Ellipse || tool_ == Tool::Polygon;
    }
    bool hasBrush() const { return tool_ == Tool::Paint || tool_ == Tool::Erase || tool_ == Tool::Teach; }
    /// In the view that looks along `normal`, or else in the 3D view.
    bool worksIn(std::optional<Axis> normal) const;
    /// What to do next. Empty without a tool.
    std::string hint() const;

    /// In voxels along x.
    int brushWidth() const { return brushWidth_; }
    void setBrushWidth(int width);
    /// Whether a brush is a ball and a region goes through all planes, rather than keeping to the slice.
    bool reachesThroughPlanes() const { return reachesThroughPlanes_; }
    bool hasPlanes() const { return document_.source() && document_.source()->info().shape.space[kZ] > 1; }
    void setReachesThroughPlanes(bool reaches);

    const Teaching& teaching() const { return teaching_; }
    /// The class that Tool::Teach paints, or 0 while it erases.
    int paintedClass() const { return paintedClass_; }
    void teach(int label);
    void teachNewClass() { teach(teaching_.addClass()); }
    bool showsUncertainty() const { return showsUncertainty_; }
    void setShowsUncertainty(bool shows);
    /// What to preview in place of the classifier's own result.
    std::optional<TeachingView> teachingView() const;

    void press(const Pointer& pointer);
    void drag(const Index3& voxel);
    void release();
    void clickThrough(const LineOfSight& line);
    /// Closes a polygon.
    void finish();
    /// Drops what has been begun, or else the tool.
    void cancel();

    /// What has been begun, or the ruler. It has no points otherwise.
    const Marking& sketch() const { return sketch_; }
    /// With the one that is being dragged where it is now.
    std::vector<Marking> regions() const;
    /// The corners of a region, and last its middle, which moves it.
    static std::vector<Vector3> handlesOf(const Marking& region);
    /// Such as "12.4 µm". Empty until the ruler has both ends.
    std::string rulerLength() const;

signals:
    void changed();

private:
    struct Hold {
        std::size_t region = 0;
        std::size_t handle = 0;
        Index3 voxel{};
    };

    void clickObject(const Index3& voxel, std::optional<double> label);
    void pressWithBrush(const Pointer& pointer);
    void pressForRegion(const Pointer& pointer);
    void clickRuler(const Index3& voxel);
    void dragRegion(Hold& hold, const Index3& voxel);
    std::string teachingHint() const;
    void commit();
    void startAgain();

    const Document& document_;
    Display& display_;
    const Pictures& pictures_;
    Corrections corrections_;
    Regions regions_;
    Teaching teaching_;
    bool couldTeach_ = false;
    int paintedClass_ = 1;
    bool showsUncertainty_ = false;
    Tool tool_ = Tool::None;
    int brushWidth_ = 7;
    bool reachesThroughPlanes_ = true;
    Marking sketch_;
    double firstLabel_ = 0;
    std::optional<Hold> hold_;
    std::string complaint_;  ///< about the last click
    std::int64_t time_ = 0;
};

}  // namespace voxkiln
