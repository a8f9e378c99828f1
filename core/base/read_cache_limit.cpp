#include "core/base/read_cache_limit.h"

#include <mutex>

namespace voxkiln {
namespace {

struct LiveLimits {
    std::mutex mutex;
    std::multiset<std::uint64_t> bytes{UINT64_MAX};
};

/// Never destroyed, because another thread may still read at exit.
LiveLimits& liveLimits() {
    static auto* const kLimits = new LiveLimits;
    return *kLimits;
}

}  // namespace

ReadCacheLimit::ReadCacheLimit(std::optional<std::uint64_t> bytes) {
    const std::lock_guard lock(liveLimits().mutex);
    place_ = liveLimits().bytes.insert(bytes.value_or(UINT64_MAX));
}

ReadCacheLimit::~ReadCacheLimit() {
    const std::lock_guard lock(liveLimits().mutex);
    liveLimits().bytes.erase(place_);
}

std::uint64_t ReadCacheLimit::now() {
    const std::lock_guard lock(liveLimits().mutex);
    return *liveLimits().bytes.begin();
}

}  // namespace voxkiln
