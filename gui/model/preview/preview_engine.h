#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/pipeline/evaluator.h"
#include "core/session/preferences.h"
#include "gui/model/layers/display.h"
#include "gui/model/layers/reduction.h"
#include "gui/model/preview/channel_scatter.h"
#include "gui/model/preview/result_channels.h"

namespace voxkiln {

struct PreviewRequest {
    std::shared_ptr<const Graph> graph;
    const Node* node = nullptr;  ///< the one of `graph` to compute
    std::string stepLabel;       ///< names the node, unless it is the graph's result
    DeviceInfo device;
    ComputeSettings settings;
    Frame frame;                         ///< with the selected channel
    std::vector<std::int64_t> channels;  ///< all that are visible, ascending
    Box3 crop;                           ///< in the source's voxels
    /// Which to show, where the steps make several channels of one.
    std::int64_t component = 0;
    /// Those whose range of values a slider needs.
    std::vector<const Node*> nodesToGauge;
    /// Set if `node` only counts points: binds the same steps so that they end in a list of those.
    std::function<std::shared_ptr<const Graph>()> bindCountedPoints;
    bool measuresAll = false;       ///< the table is of the whole stack at all time points
    bool scattersChannels = false;  ///< the table compares the first two frames that it reads
    bool hasClasses = false;        ///< its labels fill the stack
    bool isUncertainty = false;     ///< `node` runs from 0 to 1, and is drawn over the stack
    /// If set, this is to be answered, and there is no preview yet.
    std::shared_ptr<const Inquiry> inquiry;

    bool isWholeFrame() const { return crop == Box3::of(graph->source().info.shape.space); }
    bool operator==(const PreviewRequest& other) const;
};

struct StepTime {
    StepCost cost;        ///< for the crop, in the visible channels
    bool reused = false;  ///< the cache served the step, and the time is that of an earlier preview
};

struct ChannelPreview {
    Volume volume;
    Levels levels;
    std::int64_t inResult = 0;   ///< which channel of the result it is
    bool hasOtherScale = false;  ///< the stack's contrast would burn it out, or leave it black
    bool isUncertainty = false;  ///< as in PreviewRequest
    ChosenObjects foreground;    ///< of classes: all but the commonest, which would hide the others in 3D

    /// `channel` is that of the source.
    ChannelLook lookIn(const Display& display, std::int64_t channel) const {
        return isUncertainty ? ChannelLook{.colourMap = "fire", .autoContrast = AutoContrast::Off}
                             : display.lookOfResult(channel, volume.info().content[0], levels, hasOtherScale);
    }
};

/// A spot that the table counts in its objects.
struct TakenPoint {
    std::int64_t channel = 0;  ///< of the source
    Vector3 position{};        ///< in the source's voxels
};

struct Preview {
    Frame frame;
    Box3 crop;
    bool isWholeFrame = false;  ///< the crop leaves nothing out
    /// The selected channel inside the crop: the result or, if that is a table, what the table measures.
    Volume volume;
    Box box;  ///< where `volume` lies in the whole result
    Levels levels;
    std::map<std::int64_t, ChannelPreview> channels;  ///< the same for each visible channel of the source
    std::optional<ColumnTable> table;          ///< of the crop in all channels, at the frame's time point
    std::optional<ColumnTable> countedPoints;  ///< if `table` only says how many there are
    ResultChannels tableChannels;              ///< what its column c counts
    bool tableHasShifts = false;               ///< so it is of the whole stack
    bool tableIsOfAll = false;                 ///< as in PreviewRequest::measuresAll
    std::vector<TakenPoint> takenPoints;
    std::optional<ChannelScatter> scatter;
    std::vector<ChannelPreview> overlay;  ///< the two stacks that the step has lined up, if it has
    bool isUnfiltered = false;  ///< the table measures the source, so there is no after to compare with
    Report report;
    std::string stepLabel;
    std::map<std::string, StepTime> stepTimes;  ///< by id
    std::map<std::string, Interval> ranges;     ///< by id, for the result and the nodes to gauge
    int deviceNumber = 0;
    std::int64_t milliseconds = 0;
};

/// The part of a device's memory that previews may hold. An export, which runs alongside, has the rest.
MemoryBudget previewBudget(const DeviceInfo& device, const ComputeSettings& settings);
/// The volume that stands for `node` in a picture: itself, or what its table measures.
const Node& picturedNode(const Node& node);
/// Of all the channels that the preview will hold.
std::uint64_t previewBytes(const PreviewRequest& request);
/// What previews that are held at one time may take of the RAM.
std::uint64_t mostPreviewBytes();

/// An open device with the cache of its steps. Its calls take long, and come from one thread at a time.
class PreviewEngine {
public:
    PreviewEngine(const PreviewRequest& request, const MemoryBudget& budget);

    /// Whether it has the request's device and settings.
    bool serves(const PreviewRequest& request) const;
    Preview compute(const PreviewRequest& request, Accuracy accuracy, const JobControl& control);
    /// After compute() has failed with `message`: the id of the first step that fails, if it is a step.
    std::string stepToBlame(const PreviewRequest& request, const std::string& message,
                            const JobControl& control);
    Evaluator& evaluator() { return *evaluator_; }
    /// Forgets the results of steps, and keeps the kernels. compute() does so when the stack is another.
    void releaseMemory();

private:
    struct Gauge {
        std::string of;  ///< the node's key and the box
        Levels levels;
    };

    void addTable(const PreviewRequest& request, Accuracy accuracy, const JobControl& control,
                  Preview& preview);
    void addTakenPoints(const PreviewRequest& request, Accuracy accuracy, const JobControl& control,
                        Preview& preview);
    void addScatter(const PreviewRequest& request, Accuracy accuracy, const JobControl& control,
                    Preview& preview);
    void addAlignment(const Node& shown, const PreviewRequest& request, Accuracy accuracy,
                      const JobControl& control, Preview& preview);
    void noteTimes(const Node& node, std::int64_t channel, const Report& report, Preview& preview);
    const Levels& gauge(const Node& node, const Box& box, Accuracy accuracy, const JobControl& control);

    ComputeSettings settings_;
    Context context_;
    MemoryBudget budget_;
    std::optional<Evaluator> evaluator_;
    std::string stackIdentity_;
    std::pair<std::string, ColumnTable> tableOfAll_;                      ///< the last, by its node's key
    std::map<std::pair<std::string, std::int64_t>, StepCost> lastCosts_;  ///< by key and channel
    std::map<std::pair<std::string, std::int64_t>, Gauge> gauges_;        ///< by id and channel
};

}  // namespace voxkiln
