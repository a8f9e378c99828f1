#pragma once

#include <numeric>
#include <vector>

#include "core/base/error.h"

namespace voxkiln {

/// Which numbers belong together. The lowest stands for them all.
class DisjointSets {
public:
    explicit DisjointSets(std::size_t count) { add(count); }

    std::size_t size() const { return parents_.size(); }

    void add(std::size_t count) {
        const std::size_t first = size();
        if (first + count > std::uint64_t{1} << 32) {
            throw UsageError("there are more objects than 32 bits can number; smooth the stack first");
        }
        parents_.resize(first + count);
        std::iota(parents_.end() - static_cast<std::ptrdiff_t>(count), parents_.end(),
                  static_cast<std::uint32_t>(first));
    }

    std::uint32_t rootOf(std::uint32_t member) {
        while (parents_[member] != member) {
            member = parents_[member] = parents_[parents_[member]];
        }
        return member;
    }

    /// False if they were together already.
    bool unite(std::uint32_t a, std::uint32_t b) {
        a = rootOf(a);
        b = rootOf(b);
        parents_[std::max(a, b)] = std::min(a, b);
        return a != b;
    }

    /// For each member, which set it is in. They count in the order of their roots, from 0.
    std::vector<std::uint32_t> numbers() && {
        std::uint32_t count = 0;
        for (std::size_t member = 0; member < size(); ++member) {
            parents_[member] = parents_[member] == member ? count++ : parents_[parents_[member]];
        }
        return std::move(parents_);
    }

private:
    std::vector<std::uint32_t> parents_;
};

}  // namespace voxkiln
