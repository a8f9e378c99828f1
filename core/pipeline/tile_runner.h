#pragma once

#include <map>

#include "core/base/job_control.h"
#include "core/pipeline/measurements.h"
#include "core/pipeline/step_cost.h"
#include "core/pipeline/tile_queue.h"

namespace voxkiln {

/// The device flags that say whether a step has clipped a value, by node key.
using ClipFlags = std::map<std::string, DeviceBuffer>;

/// Computes boxes tile by tile on one device. While one tile's kernels run, the next is read and the one
/// before is written.
class TileRunner {
public:
    /// What outlives one box.
    struct Surroundings {
        Context& context;
        std::uint64_t budget;
        const JobControl& control;
        Stages& stages;
        const Measurements& measurements;
        StepCache& cache;
        ClipFlags& clipFlags;
        /// Hears of progress in voxels, which add up to those of each box that is asked for.
        std::function<void(double voxels)> onProgress;
        /// Waits for the device around each step, which would slow a stream down.
        bool timesSteps = false;
        /// Cuts a box that would fit into slabs anyway, so that transfers overlap with kernels.
        bool streams = true;
        /// If set, it is offered each prepared download, and says whether it has had it computed.
        std::function<bool(TileRequest&)> share;
    };

    struct Tally {
        std::int64_t tiles = 0;
        std::int64_t stepsComputed = 0;
        std::map<std::string, StepCost> stepCosts;
        bool hasEstimated = false;
    };

    explicit TileRunner(Surroundings surroundings) : with_(std::move(surroundings)) {}

    /// The sink's indices count from the box's corner.
    TileRequest writing(const NodeFrame& of, const Box3& box, Sink& sink, Frame sinkFrame,
                        bool caching) const;
    /// Stages what must be, or had better be, computed first, and chooses the tiles.
    void prepare(TileRequest& request);
    /// Computes a prepared request.
    void stream(TileRequest& request);
    /// Both of these.
    void run(TileRequest request);
    /// Computes tiles until the feed's queue is empty.
    void work(TileFeed& feed);
    /// What a scanned measurement finds in `box` of the frames of one scope.
    Table measure(const std::vector<NodeFrame>& scope, const Box3& box);

    /// `box` as one array on the device.
    DeviceArray fetch(const NodeFrame& of, const Box3& box, double progress = 0);

    /// What a step reads for `box`, computed together so that they share their steps. Empty unless that is
    /// one tile, and leaves room to work.
    std::vector<Patch> inputsAtOnce(const NodeFrame& of, const Box3& box, bool caching);
    std::vector<const FramedTable*> tablesOf(const NodeFrame& of) const;

    /// Repeats `attempt` after a failed allocation, since another program may hold memory that the device
    /// reported as ours. `shrink` comes between, and `halvings` says how often that has been done.
    void retrying(const std::function<void()>& attempt, const std::function<int()>& halvings,
                  const std::function<void()>& shrink);

    /// Runs one step's work on so many voxels, and adds it to the tally.
    void timed(const NodeFrame& step, std::int64_t voxels, const std::function<void()>& work);
    /// The same for what a step measures. That work may run other steps, which have their own tally.
    void timedMeasuring(const Node& step, std::int64_t voxels, const std::function<void()>& work);

    /// From now on, estimable steps see the box and a margin only.
    void startEstimating() { estimates_ = true; }
    Plan::Shortcuts shortcuts(bool caching = false) const;
    /// Null if the step cannot clip.
    DeviceBuffer clipFlagFor(const NodeFrame& of, DType input) const;
    const Surroundings& surroundings() const { return with_; }
    Tally& tally() { return tally_; }

private:
    struct Loaded;

    Tiling stageUntilEfficient(TileRequest& request);
    void pump(TileFeed& feed);
    Plan planFor(const QueuedTile& tile) const;
    Loaded load(Plan plan, const Loaded& previous) const;
    void copyOverlaps(const Loaded& loaded, const Loaded& previous) const;
    std::vector<Patch> runJobs(const Loaded& loaded, std::size_t count, bool caching);
    DeviceArray compute(const Loaded& loaded, const Box3& tile, bool caching);
    DeviceArray runStep(const NodeFrame& of, const Tile& work);
    std::any& memoOf(const NodeFrame& of);
    Patch gather(const Plan::Input& input, const std::vector<Patch>& patches) const;

    Surroundings with_;
    bool estimates_ = false;
    int depth_ = 0;  ///< above 0 while tiles are under way
    Tally tally_;
    std::map<const Node*, std::pair<Frame, std::any>> memos_;
};

}  // namespace voxkiln
