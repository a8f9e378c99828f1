#include "core/pipeline/crew.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/device/kernel_runner.h"
#include "core/device/memory_pool.h"
#include "core/device/quirks.h"
#include "core/device/transfers.h"
#include "core/ops/sweep.h"

namespace voxkiln {
namespace {

/// So that a faster device can take more of them.
constexpr std::size_t kTilesPerDevice = 4;
constexpr std::size_t kMostFramesHeld = 256;
/// The most extra work on halos that is worth tiles small enough for every device.
constexpr double kWasteWorthSharing = 1.5;

/// The pool rounds sizes up, so the cache takes somewhat more than it counts.
std::uint64_t previewTileBytes(const Station& station) {
    return station.budget.device - station.cache.capacity() - station.budget.device / 12;
}

/// Whether they round alike.
bool areTwins(const Context& a, const Context& b) {
    return a.device().name == b.device().name && a.device().driverVersion == b.device().driverVersion &&
           a.prefersVectors() == b.prefersVectors();
}

}  // namespace

Crew::Member::Member(Station& home, TileRunner::Surroundings surroundings,
                     std::function<void(const std::string&)> onWait)
    : station(home), runner(std::move(surroundings)) {
    const TileRunner::Surroundings& with = runner.surroundings();
    with.context.memory().setLimit(std::min(station.budget.device, with.context.device().memoryBytes));
    with.context.kernels().setManner({with.control.stop, with.timesSteps, std::move(onWait)});
}

Crew::Member::~Member() {
    station.tiles += runner.tally().tiles;
    station.context.kernels().setManner({});
    station.context.memory().setLimit(station.context.device().memoryBytes);
}

Crew::Crew(std::span<Station> stations, Setting setting)
    : setting_(std::move(setting)),
      relay_(setting_.stop, [this] { abort_.request_stop(); }),
      control_{abort_.get_token()} {
    const bool shares = !setting_.isPreview && std::ranges::all_of(stations, [](const Station& station) {
        return takesConcurrentCalls(station.context.device());
    });
    for (Station& station : stations.first(shares ? stations.size() : 1)) {
        TileRunner::Surroundings with{
            .context = station.context,
            .budget = setting_.isPreview ? previewTileBytes(station) : station.budget.device,
            .control = control_,
            .stages = setting_.stages,
            .measurements = setting_.measurements,
            .cache = station.cache,
            .clipFlags = station.clipFlags,
            .timesSteps = setting_.isPreview,
            .streams = setting_.streams};
        if (members_.empty()) {
            with.onProgress = [this](double voxels) { tellProgress(voxels); };
            with.share = [this](TileRequest& request) {
                const bool isShared = retileForAll(request, 1);
                if (isShared) {
                    workTogether({&request, 1});
                }
                return isShared;
            };
        } else {
            with.onProgress = [this](double voxels) {
                const std::lock_guard lock(mutex_);
                untold_ += voxels;
                changed_.notify_all();
            };
        }
        members_.emplace_back(station, std::move(with), members_.empty() ? setting_.onWait : nullptr);
    }
}

void Crew::add(TileRequest request, std::size_t frames) {
    first().prepare(request);
    // Stages are too large to keep for many frames at once.
    const bool mayWait = setting_.stages.empty();
    if (!retileForAll(request, mayWait ? frames : 1)) {
        flush();
        TileQueue queue({&request, 1});
        TileFeed feed(queue);
        first().work(feed);
        return;
    }
    held_.push_back(std::move(request));
    if (!mayWait || held_.size() == kMostFramesHeld) {
        flush();
    }
}

void Crew::flush() {
    if (holdsAny()) {
        std::vector<TileRequest> requests = std::exchange(held_, {});
        workTogether(requests);
    }
}

/// False, with the tiles as they were, if the first device had better do it alone.
bool Crew::retileForAll(TileRequest& request, std::size_t frames) {
    if (members_.size() == 1) {
        return false;
    }
    const Plan::Shortcuts shortcuts = first().shortcuts();

    DeviceInfo least = members_.front().station.context.device();
    TileLimits limits{.budget = members_.front().station.budget.device,
                      .leastTiles = (kTilesPerDevice * members_.size() + frames - 1) / frames};
    for (const Member& member : members_) {
        const DeviceInfo& device = member.station.context.device();
        least.largestAllocation = std::min(least.largestAllocation, device.largestAllocation);
        limits.budget = std::min(limits.budget, member.station.budget.device);
    }
    const Tiling tiling = chooseTiling(request.of, request.box, shortcuts, least, limits);
    if (tiling.waste > kWasteWorthSharing * request.tiling.waste) {
        notices_.insert("The first device computed " + request.of.node->name +
                        " alone, because another has too little memory for it.");
        return false;
    }
    request.tiling = tiling;
    return true;
}

void Crew::workTogether(std::span<TileRequest> requests) {
    TileQueue queue(requests);
    std::list<TileFeed> feeds;
    while (feeds.size() < members_.size()) {
        feeds.emplace_back(queue);
    }
    {
        std::vector<std::jthread> helpers;
        try {
            auto feed = std::next(feeds.begin());
            for (auto member = std::next(members_.begin()); feed != feeds.end() && !feed->empty();
                 ++member, ++feed) {
                if (!areTwins(members_.front().station.context, member->station.context)) {
                    notices_.insert(
                        "The devices differ, so the last digits of a result may depend on which of them took "
                        "a tile.");
                }
                const std::lock_guard lock(mutex_);
                helpers.emplace_back([this, member, feed] {
                    work(*member, *feed);
                    const std::lock_guard ending(mutex_);
                    --helping_;
                    changed_.notify_all();
                });
                ++helping_;
            }
            work(members_.front(), feeds.front());
            waitForHelpers();
        } catch (...) {
            fail(members_.front(), std::current_exception());
        }
    }
    if (failure_) {
        try {
            std::rethrow_exception(failure_);
        } catch (const OutOfMemory& error) {
            throw DoesNotFit(error.problem());  // all devices have been stopped, so nobody may try again
        }
    }
}

void Crew::work(Member& member, TileFeed& feed) {
    try {
        member.runner.work(feed);
    } catch (...) {
        fail(member, std::current_exception());
    }
}

void Crew::fail(const Member& member, const std::exception_ptr& failure) {
    {
        const std::lock_guard lock(mutex_);
        if (!failure_) {
            failure_ = failure;
            failed_ = &member;
        }
    }
    abort_.request_stop();
}

void Crew::tellProgress(double voxels) {
    {
        const std::lock_guard lock(mutex_);
        voxels += std::exchange(untold_, 0);
    }
    setting_.onProgress(voxels);
}

void Crew::waitForHelpers() {
    std::unique_lock lock(mutex_);
    while (helping_ > 0 || untold_ > 0) {
        changed_.wait(lock, [this] { return helping_ == 0 || untold_ > 0; });
        lock.unlock();
        tellProgress(0);
        lock.lock();
    }
}

bool Crew::hasClipped(const Node& node) {
    for (const Member& member : members_) {
        const auto flag = member.station.clipFlags.find(node.key);
        if (flag == member.station.clipFlags.end() || !flag->second) {
            continue;
        }
        std::int32_t clipped = 0;
        try {
            member.station.context.transfers().read(flag->second,
                                                    std::as_writable_bytes(std::span(&clipped, 1)));
        } catch (const Error&) {
            failed_ = &member;
            throw;
        }
        if (clipped != 0) {
            return true;
        }
    }
    return false;
}

Report Crew::report() {
    Report report{.estimated = first().tally().hasEstimated, .stepCosts = first().tally().stepCosts};
    for (Member& member : members_) {
        report.tiles += member.runner.tally().tiles;
        report.stepsComputed += member.runner.tally().stepsComputed;
        const std::vector<std::string> notices = member.station.context.concludeJob();
        notices_.insert(notices.begin(), notices.end());
    }
    report.notices.assign(notices_.begin(), notices_.end());
    return report;
}

void Crew::rethrowNamed(const std::exception_ptr& failure) const {
    if (members_.size() == 1) {
        std::rethrow_exception(failure);
    }
    const DeviceInfo& device = (failed_ != nullptr ? *failed_ : members_.front()).station.context.device();
    const std::string where = "on device " + std::to_string(device.number) + " (" + device.name + "), ";
    try {
        std::rethrow_exception(failure);
    } catch (const DeviceError& error) {
        throw DeviceError(where + error.problem().cause, error.problem().remedy, error.problem().alternative);
    } catch (const OutOfMemory& error) {
        if (failed_ == nullptr) {
            throw;  // it names the step, and may be about RAM
        }
        throw OutOfMemory(where + error.problem().cause, error.problem().remedy, error.problem().alternative);
    }
}

}  // namespace voxkiln
