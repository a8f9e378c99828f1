#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace voxkiln {

/// Long-lived threads that share the items of loops. Within a loop each has a lane number, so that it can
/// own a buffer.
class WorkerPool {
public:
    using Body = std::function<void(std::size_t item, std::size_t lane)>;

    /// The caller's thread is lane 0, so this starts `lanes - 1` threads.
    explicit WorkerPool(std::size_t lanes);

    std::size_t lanes() const { return threads_.size() + 1; }
    /// Runs `body` for items 0 to `count - 1`. After an exception no item starts, and it is thrown here.
    /// Several threads may call this at once: each works on its own loop, and the pool on the oldest.
    void forEach(std::size_t count, const Body& body);

private:
    struct Loop;

    void runItem(Loop& loop, std::size_t lane, std::unique_lock<std::mutex>& lock);

    std::mutex mutex_;
    std::condition_variable_any hasItems_;
    std::deque<Loop*> waiting_;  ///< those with items that nobody has taken, oldest first
    std::vector<std::jthread> threads_;
};

}  // namespace voxkiln
