#pragma once

#include <condition_variable>
#include <exception>
#include <list>
#include <set>

#include "core/pipeline/evaluator.h"
#include "core/pipeline/tile_runner.h"

namespace voxkiln {

/// What an Evaluator keeps of one device from one job to the next.
struct Station {
    Context& context;
    MemoryBudget budget;
    StepCache cache;
    ClipFlags clipFlags;
    std::int64_t tiles = 0;
};

/// The devices of one job. The first works on the job's own thread, and alone does what cannot be shared:
/// previews, measuring and sweeps. The others join it, each on a thread, to empty a queue of tiles.
class Crew {
public:
    struct Setting {
        std::stop_token stop;
        Stages& stages;
        const Measurements& measurements;
        bool isPreview = false;
        // Both are called on the job's thread.
        std::function<void(double voxels)> onProgress;
        std::function<void(const std::string& wait)> onWait;
        bool streams = true;
    };

    Crew(std::span<Station> stations, Setting setting);

    TileRunner& first() { return members_.front().runner; }
    /// Computes one of `frames` like downloads, or holds it back so that it shares a queue with the next.
    void add(TileRequest request, std::size_t frames);
    bool holdsAny() const { return !held_.empty(); }
    /// Computes what is held back.
    void flush();

    /// Whether any device has clipped a value of the node.
    bool hasClipped(const Node& node);
    /// With the counts, and the notices that concern devices.
    Report report();
    /// For an exception that leaves the job: says which device has failed, if there are several.
    [[noreturn]] void rethrowNamed(const std::exception_ptr& failure) const;

private:
    /// Gives a device the job's limit and manner for as long as it lives.
    struct Member {
        Member(Station& home, TileRunner::Surroundings surroundings,
               std::function<void(const std::string&)> onWait);
        ~Member();
        Member(const Member&) = delete;
        Member& operator=(const Member&) = delete;

        Station& station;
        TileRunner runner;
    };

    bool retileForAll(TileRequest& request, std::size_t frames);
    void workTogether(std::span<TileRequest> requests);
    /// Does not throw: a failure stops all the devices, and is kept.
    void work(Member& member, TileFeed& feed);
    void fail(const Member& member, const std::exception_ptr& failure);
    void tellProgress(double voxels);
    void waitForHelpers();

    Setting setting_;
    std::stop_source abort_;
    std::stop_callback<std::function<void()>> relay_;
    JobControl control_;
    std::list<Member> members_;
    std::vector<TileRequest> held_;
    std::set<std::string> notices_;

    std::mutex mutex_;
    std::condition_variable changed_;
    double untold_ = 0;  ///< progress of the other devices
    std::size_t helping_ = 0;
    std::exception_ptr failure_;
    const Member* failed_ = nullptr;
};

}  // namespace voxkiln
