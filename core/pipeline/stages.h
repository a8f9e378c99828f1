#pragma once

#include <list>
#include <mutex>

#include "core/base/read_cache_limit.h"
#include "core/ops/store.h"
#include "core/pipeline/evaluator.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {

/// What stays on the host from one job to the next.
struct KeptResults {
    /// Every time point of a step that several results are made from.
    struct Whole {
        Range channels;
        Store store;
    };

    /// A frame that later frames of a result read again, because a store is exported a frame a job.
    struct Input {
        std::string key;
        Box3 box;
        Store store;
        std::optional<std::int64_t>
            channel;  ///< of the result, if it is that one's next time point which does
    };

    std::map<std::string, Whole> whole;  ///< by the node's key
    std::vector<Input> inputs;
    std::string inputsFor;  ///< the key of that result
};

/// Results of steps kept on the host, so that the steps before them run once. They are in RAM as far as it is
/// allowed, and then in temporary files. Any thread may call it.
class Stages {
public:
    /// What is kept takes its share of the budget.
    Stages(const MemoryBudget& budget, const KeptResults& kept);

    /// Keeps what `fill` writes, which is `box` as frame 0, 0. If there is no room it does nothing and
    /// returns false: the box is then computed again when it is needed.
    bool add(const NodeFrame& of, const Box3& box, bool mayUseDisk, const std::function<void(Sink&)>& fill);
    void keep(const NodeFrame& of, const Box3& box, Store store);
    /// Without a source if `box` is not kept.
    Store find(const NodeFrame& of, const Box3& box) const;
    bool empty() const;
    /// Forgets what `finished` was made from, unless `next` is made from it too.
    void drop(const NodeFrame& finished, const std::optional<NodeFrame>& next = {});

    /// Room for `box`, which counts for as long as a copy exists. Throws OutOfMemory in the name of the step.
    Store makeStore(DType dtype, const Box3& box, const std::string& stepName);
    /// The same for what only saves time: without a source if there is none.
    Store roomIfAny(DType dtype, const Box& box, bool mayUseDisk);
    std::uint64_t hostBytes() const { return hostBytes_; }

private:
    struct Stage {
        NodeFrame of;
        Box3 box;
        Store store;
    };

    /// Without a source if there is no room. Throws FileError if the temporary folder cannot be written.
    Store tryToMakeStore(DType dtype, const Box& box, std::size_t mostOnDisk);

    const KeptResults& kept_;
    std::uint64_t hostBytes_;
    std::uint64_t storeBytes_;  ///< what the readers' caches leave of that
    ReadCacheLimit readCaches_;
    mutable std::mutex mutex_;
    std::list<Stage> stages_;
    std::list<std::weak_ptr<const Source>> inMemory_;
    std::list<std::weak_ptr<const Source>> onDisk_;
};

}  // namespace voxkiln
