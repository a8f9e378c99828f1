#include "core/base/worker_pool.h"

#include <utility>

namespace voxkiln {

WorkerPool::WorkerPool(std::size_t lanes) {
    for (std::size_t lane = 1; lane < lanes; ++lane) {
        threads_.emplace_back([this, lane](const std::stop_token& stop) {
            std::unique_lock lock(mutex_);
            while (changed_.wait(lock, stop, [this] { return next_ < count_; })) {
                takeItems(lock, lane);
            }
        });
    }
}

void WorkerPool::forEach(std::size_t count, const Body& body) {
    std::unique_lock lock(mutex_);
    body_ = &body;
    next_ = 0;
    count_ = count;
    if (count > 1) {
        changed_.notify_all();
    }
    takeItems(lock, 0);
    changed_.wait(lock, [this] { return running_ == 0; });
    if (failure_) {
        std::rethrow_exception(std::exchange(failure_, nullptr));
    }
}

void WorkerPool::takeItems(std::unique_lock<std::mutex>& lock, std::size_t lane) {
    while (next_ < count_) {
        const std::size_t item = next_++;
        ++running_;
        lock.unlock();
        std::exception_ptr failure;
        try {
            (*body_)(item, lane);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        --running_;
        if (failure && !failure_) {
            failure_ = failure;
            next_ = count_;
        }
    }
    if (running_ == 0 && lane != 0) {
        changed_.notify_all();
    }
}

}  // namespace voxkiln
