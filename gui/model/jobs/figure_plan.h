#pragma once

#include "core/jobs/render/render.h"
#include "gui/model/jobs/export_plan.h"
#include "gui/model/preview/previewer.h"

namespace voxkiln {

enum class FigureView { Slice, Projection, Turning };

/// What the user picks in the dialog for figures and movies.
struct FigureChoices {
    std::filesystem::path path;
    bool mayReplace = false;
    bool isMovie = false;
    FigureView view = FigureView::Projection;
    ExportRegion region = ExportRegion::Whole;
    std::int64_t size = 1;
    double framesPerSecond = 10;
    bool montage = false;
    bool scaleBar = true;
    bool clock = false;
    bool names = false;
};

/// A figure that no longer depends on the document.
struct FigurePlan {
    std::shared_ptr<const Graph> graph;
    std::vector<NodePointer> layers;  ///< those that the request draws, and that the graph does not hold
    RenderRequest request;
};

/// The result of the steps that are shown, with the channels, layers and looks of the views. Throws
/// UsageError.
FigurePlan planFigure(const Document& document, const Display& display, const Previewer& previewer,
                      const FigureChoices& choices);

/// Draws the newest plan small, off the UI thread.
class FigureSketcher : public QObject {
    Q_OBJECT

public:
    explicit FigureSketcher(const Devices& devices);

    /// Needs a device. `size` is the longer side.
    void sketch(FigurePlan plan, std::int64_t frame, std::int64_t size);
    bool busy() const { return worker_.busy(); }

signals:
    /// 0xffRRGGBB, row by row.
    void sketched(const std::vector<std::uint32_t>& pixels, int width);
    void failed(const QString& message);

private:
    const Devices& devices_;
    std::optional<Context> context_;  ///< only jobs touch it
    Worker worker_;
};

}  // namespace voxkiln
