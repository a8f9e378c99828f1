#pragma once

#include <QObject>

#include "gui/model/preview/likeness.h"
#include "gui/model/support/worker.h"

namespace voxkiln {

class Document;
class LivePreview;
class PipelineEditor;

struct SweepAxis {
    std::size_t step = 0;
    const Parameter* parameter = nullptr;
    std::vector<std::string> values;
};

/// It has a preview or a problem once it has been computed.
struct SweepTile {
    Pipeline pipeline;
    std::vector<std::string> captions;  ///< one for each axis
    std::shared_ptr<const Preview> preview;
    std::string problem;
    std::optional<Likeness> likeness;
    std::string whyNoLikeness;
};

/// Previews the crop for every combination of the values of one or two settings, off the UI thread.
class ParameterSweep : public QObject {
    Q_OBJECT

public:
    explicit ParameterSweep(Document& document, const PipelineEditor& editor, const LivePreview& livePreview);

    /// Varies the document's present steps. `reference` is empty, or a stack to compare the tiles with.
    /// Throws UsageError unless there are one or two different axes.
    void start(const std::vector<SweepAxis>& axes, const std::filesystem::path& reference = {});
    /// The finished tiles stay.
    void cancel();
    void clear();
    /// As clear, and lets go of the device. It does not wait for the tile that is being computed.
    void close();
    bool busy() const { return worker_.busy(); }
    /// Why the sweep as a whole did not start or finish.
    const std::string& problem() const { return problem_; }

    /// The first axis runs fastest.
    const std::vector<SweepTile>& tiles() const { return tiles_; }
    /// The length of the first axis if there are two.
    std::optional<std::size_t> columns() const { return columns_; }
    bool hasReference() const { return hasReference_; }
    std::size_t finishedTiles() const { return finished_; }
    /// By SSIM or, where there is none, by PSNR.
    std::optional<std::size_t> likestTile() const;
    /// Gives the document the tile's values, if they have been seen to work.
    bool adopt(std::size_t tile);

signals:
    void tilesReplaced();
    void tileFinished(std::size_t tile);
    /// Whether it is busy, or its problem.
    void stateChanged();

private:
    struct Job;

    void layOutTiles(const std::vector<SweepAxis>& axes);
    void run(const Job& job, const Worker::Link& link);
    SweepTile compute(const Job& job, SweepTile tile, const Source* reference, const JobControl& control);
    void fail(const std::string& problem);

    Document& document_;
    const PipelineEditor& editor_;
    const LivePreview& livePreview_;
    std::vector<SweepTile> tiles_;
    std::optional<std::size_t> columns_;
    std::size_t finished_ = 0;
    bool hasReference_ = false;
    std::string problem_;
    std::unique_ptr<PreviewEngine> engine_;  ///< only jobs touch it
    Worker worker_;
};

}  // namespace voxkiln
