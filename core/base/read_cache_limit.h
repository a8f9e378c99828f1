#pragma once

#include <cstdint>
#include <optional>
#include <set>

namespace voxkiln {

/// While one lives, all that the process keeps of decoded input stays within its bytes. A stack is opened
/// before any job and may serve several, so the limit cannot be its own.
class ReadCacheLimit {
public:
    /// Without bytes, it limits nothing.
    explicit ReadCacheLimit(std::optional<std::uint64_t> bytes);
    ~ReadCacheLimit();
    ReadCacheLimit(const ReadCacheLimit&) = delete;
    ReadCacheLimit& operator=(const ReadCacheLimit&) = delete;

    /// The lowest of all that live, or the largest number.
    static std::uint64_t now();

private:
    std::multiset<std::uint64_t>::iterator place_;
};

}  // namespace voxkiln
