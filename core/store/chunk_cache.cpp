#include "core/store/chunk_cache.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "core/base/platform.h"
#include "core/base/read_cache_limit.h"
#include "core/base/worker_pool.h"

namespace voxkiln {
namespace {

struct AllCaches {
    std::mutex mutex;  ///< also for what is in each
    std::list<ChunkCache*> idlestFirst;
    std::uint64_t bytes = 0;
};

/// Never destroyed, because another thread may still read at exit.
AllCaches& allCaches() {
    static auto* const kCaches = new AllCaches;
    return *kCaches;
}

}  // namespace

/// Counts the threads of one call as busy: its own, and a helper for each further missing chunk and idle
/// core.
class ChunkCache::Visit {
public:
    Visit(ChunkCache& cache, std::size_t count, const IndexOf& indexOf) : cache_(cache) {
        static const std::size_t kCores = std::max(std::thread::hardware_concurrency(), 1U);
        const std::lock_guard lock(allCaches().mutex);
        std::size_t missing = 0;
        for (std::size_t item = 0;
             item < count && missing + cache_.busyThreads_ < std::max(kCores, cache_.lanes_); ++item) {
            missing += cache_.entries_.contains(indexOf(item)) ? 0 : 1;
        }
        threads_ = std::max<std::size_t>(missing, 1);
        cache_.busyThreads_ += threads_;
    }
    ~Visit() {
        const std::lock_guard lock(allCaches().mutex);
        cache_.busyThreads_ -= threads_;
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

    std::size_t threads() const { return threads_; }

private:
    ChunkCache& cache_;
    std::size_t threads_ = 1;
};

ChunkCache::ChunkCache(std::uint64_t capacity, std::size_t lanes) : capacity_(capacity), lanes_(lanes) {
    const std::lock_guard lock(allCaches().mutex);
    turn_ = allCaches().idlestFirst.insert(allCaches().idlestFirst.end(), this);
}

ChunkCache::~ChunkCache() {
    const std::lock_guard lock(allCaches().mutex);
    allCaches().idlestFirst.erase(turn_);
    allCaches().bytes -= bytes_;
}

std::uint64_t ChunkCache::capacityFor(double layerBytes) {
    constexpr double kLeast = 64 << 20;
    // Two layers, because some threads start on the next while others finish the last.
    const double most = std::max(kLeast, static_cast<double>(usableMemory()) / 8);
    return static_cast<std::uint64_t>(std::clamp(2 * layerBytes, kLeast, most));
}

void ChunkCache::forEach(std::size_t count, const IndexOf& indexOf, const Decode& decode, const Use& use) {
    const Visit visit(*this, count, indexOf);
    // Rather than wait for a chunk that another thread is decoding, a lane goes on to the next.
    std::vector<std::map<ChunkIndex, Chunk>> postponed(visit.threads());
    WorkerPool(visit.threads()).forEach(count, [&](std::size_t item, std::size_t lane) {
        const ChunkIndex index = indexOf(item);
        postponed[lane].emplace(index, fetch(index, decode));
        std::erase_if(postponed[lane], [&](const auto& wanted) {
            const bool ready = wanted.second.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
            if (ready) {
                use(wanted.first, wanted.second.get());
            }
            return ready;
        });
    });
    for (const auto& lane : postponed) {
        for (const auto& [index, chunk] : lane) {
            use(index, chunk.get());
        }
    }
}

ChunkCache::Chunk ChunkCache::fetch(const ChunkIndex& index, const Decode& decode) {
    std::unique_lock lock(allCaches().mutex);
    if (const auto found = entries_.find(index); found != entries_.end()) {
        if (found->second.bytes > 0) {
            oldestFirst_.splice(oldestFirst_.end(), oldestFirst_, found->second.age);
        }
        return found->second.chunk;
    }
    std::promise<std::vector<std::byte>> promise;
    Chunk chunk = promise.get_future().share();
    entries_[index].chunk = chunk;
    lock.unlock();
    try {
        promise.set_value(decode(index));
    } catch (...) {
        promise.set_exception(std::current_exception());
        lock.lock();
        entries_.erase(index);
        throw;
    }
    keep(index, chunk.get().capacity());
    return chunk;
}

void ChunkCache::keep(const ChunkIndex& index, std::uint64_t bytes) {
    constexpr std::uint64_t kBookkeepingBytes = 384;
    std::vector<Chunk> dropped;  // freed outside the lock
    const std::lock_guard lock(allCaches().mutex);
    Entry& entry = entries_.at(index);
    entry.age = oldestFirst_.insert(oldestFirst_.end(), index);
    entry.bytes = bytes + kBookkeepingBytes;
    bytes_ += entry.bytes;
    AllCaches& all = allCaches();
    all.bytes += entry.bytes;
    all.idlestFirst.splice(all.idlestFirst.end(), all.idlestFirst, turn_);
    // The newest stays even if it alone is too large: the next plane will want it again.
    while (bytes_ > capacity_ && oldestFirst_.size() > 1) {
        dropped.push_back(dropOldest());
    }
    const std::uint64_t limit = ReadCacheLimit::now();
    for (auto cache = all.idlestFirst.begin(); cache != all.idlestFirst.end() && all.bytes > limit; ++cache) {
        while (all.bytes > limit && (*cache)->oldestFirst_.size() > (*cache == this ? 1U : 0U)) {
            dropped.push_back((*cache)->dropOldest());
        }
    }
}

ChunkCache::Chunk ChunkCache::dropOldest() {
    Entry oldest = std::move(entries_.extract(oldestFirst_.front()).mapped());
    oldestFirst_.pop_front();
    bytes_ -= oldest.bytes;
    allCaches().bytes -= oldest.bytes;
    return std::move(oldest.chunk);
}

}  // namespace voxkiln
