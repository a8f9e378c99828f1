#pragma once

#include <list>
#include <optional>

#include "core/ops/task.h"
#include "core/pipeline/node_frame.h"

namespace voxkiln {

/// Recent results of steps, on the device. A kept box serves any box inside it.
class StepCache {
public:
    explicit StepCache(std::uint64_t capacity) : capacity_(capacity) {}

    std::optional<Patch> find(const NodeFrame& of, const Box3& box) const;
    /// Adds the patch, or marks it as just used, and drops the longest unused ones that no longer fit.
    void keep(const NodeFrame& of, const Patch& patch);
    /// What the step has told when it last ran, which still holds while its result is reused.
    void keepNotices(const NodeFrame& of, const std::vector<std::string>& notices);
    std::vector<std::string> noticesOf(const NodeFrame& of) const;
    std::uint64_t capacity() const { return capacity_; }
    void clear() {
        entries_.clear();
        notices_.clear();
    }

private:
    struct Entry {
        std::string key;
        Patch patch;
    };

    std::uint64_t capacity_;
    std::list<Entry> entries_;                                             ///< the most recently used first
    std::list<std::pair<std::string, std::vector<std::string>>> notices_;  ///< by key, the newest first
};

}  // namespace voxkiln
