#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace voxkiln {

/// Long-lived threads that share the items of one loop at a time. Each has a lane number, so that it can
/// own a buffer.
class WorkerPool {
public:
    using Body = std::function<void(std::size_t item, std::size_t lane)>;

    /// The caller's thread is lane 0, so this starts `lanes - 1` threads.
    explicit WorkerPool(std::size_t lanes);

    std::size_t lanes() const { return threads_.size() + 1; }
    /// Runs `body` for items 0 to `count - 1`. After an exception no item starts, and it is thrown here.
    void forEach(std::size_t count, const Body& body);

private:
    void takeItems(std::unique_lock<std::mutex>& lock, std::size_t lane);

    std::mutex mutex_;
    std::condition_variable_any changed_;
    const Body* body_ = nullptr;
    std::size_t next_ = 0;
    std::size_t count_ = 0;
    std::size_t running_ = 0;
    std::exception_ptr failure_;
    std::vector<std::jthread> threads_;
};

}  // namespace voxkiln
