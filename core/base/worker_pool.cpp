#include "core/base/worker_pool.h"

#include <exception>
#include <utility>

namespace voxkiln {

struct WorkerPool::Loop {
    const Body& body;
    std::size_t count = 0;
    std::size_t next = 0;
    std::size_t running = 0;
    std::exception_ptr failure;
    std::condition_variable ended;
};

WorkerPool::WorkerPool(std::size_t lanes) {
    for (std::size_t lane = 1; lane < lanes; ++lane) {
        threads_.emplace_back([this, lane](const std::stop_token& stop) {
            std::unique_lock lock(mutex_);
            while (hasItems_.wait(lock, stop, [this] { return !waiting_.empty(); })) {
                runItem(*waiting_.front(), lane, lock);
            }
        });
    }
}

void WorkerPool::forEach(std::size_t count, const Body& body) {
    if (count == 0) {
        return;
    }
    Loop loop{body, count};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&loop);
    if (count > 1) {
        hasItems_.notify_all();
    }
    while (loop.next < loop.count) {
        runItem(loop, 0, lock);
    }
    loop.ended.wait(lock, [&] { return loop.running == 0; });
    if (loop.failure) {
        std::rethrow_exception(std::move(loop.failure));
    }
}

void WorkerPool::runItem(Loop& loop, std::size_t lane, std::unique_lock<std::mutex>& lock) {
    const std::size_t item = loop.next++;
    if (loop.next == loop.count) {
        std::erase(waiting_, &loop);
    }
    ++loop.running;
    lock.unlock();
    std::exception_ptr failure;
    try {
        loop.body(item, lane);
    } catch (...) {
        failure = std::current_exception();
    }
    lock.lock();
    if (failure && !loop.failure) {
        loop.failure = std::move(failure);
        loop.next = loop.count;
        std::erase(waiting_, &loop);
    }
    if (--loop.running == 0 && loop.next == loop.count) {
        loop.ended.notify_one();
    }
}

}  // namespace voxkiln
