#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "core/device/context.h"
#include "core/pipeline/tiling.h"

namespace voxkiln {

/// A box to compute, and what becomes of its tiles.
struct TileRequest {
    enum class Use {
        Download,  ///< from any device and any thread; a tile may come again
        Copy,      ///< on the device that asks; a tile may come again
        Sum,       ///< on the device that asks; a tile that came again would count twice
    };

    NodeFrame of;
    Box3 box;
    Use use = Use::Download;
    std::function<void(Context&, const DeviceArray&, const Box3& tile)> consume;
    bool caching = false;  ///< steps are taken from the step cache, and kept there
    double progress = static_cast<double>(box.voxels());  ///< to report over all of its tiles
    int halvings = 0;                                     ///< of its tiles, after failed attempts

    // From TileRunner::prepare.
    Tiling tiling;
    std::optional<Plan> plan;  ///< if the cache leaves one tile to do, until that is begun
};

struct QueuedTile {
    TileRequest* request = nullptr;
    Box3 box;
};

/// The tiles of prepared requests, in order. Any thread may take one.
class TileQueue {
public:
    explicit TileQueue(std::span<TileRequest> requests) : requests_(requests) {}

    std::optional<QueuedTile> take();

private:
    std::mutex mutex_;
    std::span<TileRequest> requests_;  ///< not yet begun
    TileRequest* current_ = nullptr;
    std::vector<Box3> tiles_;
    std::size_t taken_ = 0;
};

/// What one device has taken from a queue and not yet finished.
class TileFeed {
public:
    /// Takes a first tile at once, so that no device is left out for being slow to start.
    explicit TileFeed(TileQueue& queue) : queue_(&queue) { takeFromQueue(); }

    bool empty() const { return held_.empty(); }
    std::optional<QueuedTile> next();
    QueuedTile finishOldest();
    /// Starts the unfinished tiles again in halves, as it will later ones of the same requests. Returns those
    /// requests.
    std::vector<TileRequest*> halve();
    /// The most that it has halved a request that is unfinished.
    int halvings() const;

private:
    void takeFromQueue();
    void hold(const QueuedTile& tile, int halvings);

    TileQueue* queue_;
    std::deque<QueuedTile> held_;
    std::size_t begun_ = 0;
    std::map<const TileRequest*, int> halvings_;
};

}  // namespace voxkiln
