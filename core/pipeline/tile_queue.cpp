#include "core/pipeline/tile_queue.h"

#include <algorithm>
#include <utility>

namespace voxkiln {

std::optional<QueuedTile> TileQueue::take() {
    const std::lock_guard lock(mutex_);
    if (taken_ == tiles_.size()) {
        if (requests_.empty()) {
            return {};
        }
        current_ = &requests_.front();
        requests_ = requests_.subspan(1);
        tiles_ = current_->tiling.tilesOf(current_->box);
        taken_ = 0;
    }
    return QueuedTile{current_, tiles_[taken_++]};
}

std::optional<QueuedTile> TileFeed::next() {
    if (begun_ == held_.size()) {
        takeFromQueue();
    }
    return begun_ < held_.size() ? std::optional(held_[begun_++]) : std::nullopt;
}

QueuedTile TileFeed::finishOldest() {
    const QueuedTile oldest = held_.front();
    held_.pop_front();
    --begun_;
    return oldest;
}

std::vector<TileRequest*> TileFeed::halve() {
    std::vector<TileRequest*> requests;
    for (const QueuedTile& tile : std::exchange(held_, {})) {
        if (requests.empty() || requests.back() != tile.request) {
            requests.push_back(tile.request);
            ++halvings_[tile.request];
        }
        hold(tile, 1);
    }
    begun_ = 0;
    return requests;
}

int TileFeed::halvings() const {
    int most = 0;
    for (const QueuedTile& tile : held_) {
        most = std::max(most, halvings_.at(tile.request));
    }
    return most;
}

void TileFeed::takeFromQueue() {
    if (const std::optional<QueuedTile> tile = queue_->take()) {
        hold(*tile, halvings_.try_emplace(tile->request, tile->request->halvings).first->second);
    }
}

void TileFeed::hold(const QueuedTile& tile, int halvings) {
    std::vector<Box3> parts{tile.box};
    for (int done = 0; done < halvings; ++done) {
        parts = halved(parts);
    }
    for (const Box3& part : parts) {
        held_.push_back({tile.request, part});
    }
}

}  // namespace voxkiln
