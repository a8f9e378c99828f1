#include "core/ops/engine/selection_network.h"

#include <algorithm>
#include <map>

namespace voxkiln {
namespace {

using Instruction = SelectionNetwork::Instruction;
using Kind = Instruction::Kind;
/// Instructions whose values are in ascending order.
using Sorted = std::vector<int>;

class Builder {
public:
    /// The k-th of two sorted lists is the least, over all ways to take k + 1 from their fronts, of the
    /// greatest taken. That is cheaper than merging them.
    int select(const Box3& window, std::int64_t rank) {
        if (window.voxels() == 1) {
            return sorted(window)[0];
        }
        const auto [first, second] = halves(window);
        const Sorted a = sorted(first);
        const Sorted b = sorted(second);
        int least = -1;
        for (std::int64_t fromA = std::max<std::int64_t>(rank + 1 - std::ssize(b), 0);
             fromA <= std::min<std::int64_t>(rank + 1, std::ssize(a)); ++fromA) {
            const std::int64_t fromB = rank + 1 - fromA;
            const int greatest = fromA == 0   ? b[fromB - 1]
                                 : fromB == 0 ? a[fromA - 1]
                                              : add({Kind::Maximum, {}, a[fromA - 1], b[fromB - 1]});
            least = least < 0 ? greatest : add({Kind::Minimum, {}, least, greatest});
        }
        return least;
    }

    int add(const Instruction& instruction) {
        instructions_.push_back(instruction);
        return static_cast<int>(instructions_.size()) - 1;
    }

    /// The instructions that some result needs. Most of a merge's ends cannot be the wanted rank.
    std::vector<Instruction> pruned() const {
        std::vector<bool> needed(instructions_.size());
        for (auto i = std::ssize(instructions_) - 1; i >= 0; --i) {
            needed[i] = needed[i] || instructions_[i].kind == Kind::Result;
            for (const int operand : {instructions_[i].a, instructions_[i].b}) {
                if (needed[i] && operand >= 0) {
                    needed[operand] = true;
                }
            }
        }
        std::vector<Instruction> kept;
        std::vector<int> newPosition(instructions_.size());
        const auto renumbered = [&](int operand) { return operand < 0 ? operand : newPosition[operand]; };
        for (std::size_t i = 0; i < instructions_.size(); ++i) {
            if (needed[i]) {
                const Instruction& old = instructions_[i];
                newPosition[i] = static_cast<int>(kept.size());
                kept.push_back({old.kind, old.at, renumbered(old.a), renumbered(old.b)});
            }
        }
        return kept;
    }

private:
    /// Cuts at even indices where it can, so that neighbouring windows come upon the same parts.
    static std::pair<Box3, Box3> halves(const Box3& box) {
        const Axis axis = box[kZ].size() > 1 ? kZ : box[kY].size() > 1 ? kY : kX;
        const Range range = box[axis];
        const std::int64_t cut = range.begin % 2 != 0 ? range.begin + 1
                                 : range.size() % 2 != 0 || range.size() == 2
                                     ? range.end - 1
                                     : range.begin + (range.size() + 2) / 4 * 2;
        std::pair parts{box, box};
        parts.first[axis].end = cut;
        parts.second[axis].begin = cut;
        return parts;
    }

    Sorted sorted(const Box3& box) {
        const std::pair key{box.begin(), box.size()};
        if (!sorted_.contains(key)) {
            if (box.voxels() == 1) {
                sorted_[key] = {add({Kind::Load, box.begin()})};
            } else {
                const auto [first, second] = halves(box);
                const Sorted a = sorted(first);
                sorted_[key] = merged(a, sorted(second));
            }
        }
        return sorted_[key];
    }

    static Sorted everyOther(const Sorted& list, std::size_t first) {
        Sorted taken;
        for (std::size_t i = first; i < list.size(); i += 2) {
            taken.push_back(list[i]);
        }
        return taken;
    }

    void appendOrdered(Sorted& list, int a, int b) {
        list.push_back(add({Kind::Minimum, {}, a, b}));
        list.push_back(add({Kind::Maximum, {}, a, b}));
    }

    /// Batcher's odd-even merge, for lists of any length.
    Sorted merged(const Sorted& a, const Sorted& b) {
        if (a.empty() || b.empty()) {
            return a.empty() ? b : a;
        }
        Sorted result;
        if (a.size() == 1 && b.size() == 1) {
            appendOrdered(result, a[0], b[0]);
            return result;
        }
        const Sorted evens = merged(everyOther(a, 0), everyOther(b, 0));
        const Sorted odds = merged(everyOther(a, 1), everyOther(b, 1));
        result.push_back(evens[0]);
        for (std::size_t i = 0; i < odds.size() || i + 1 < evens.size(); ++i) {
            if (i < odds.size() && i + 1 < evens.size()) {
                appendOrdered(result, odds[i], evens[i + 1]);
            } else {
                result.push_back(i < odds.size() ? odds[i] : evens[i + 1]);
            }
        }
        return result;
    }

    std::vector<Instruction> instructions_;
    std::map<std::pair<Index3, Index3>, Sorted> sorted_;
};

}  // namespace

SelectionNetwork SelectionNetwork::build(const Index3& window, std::int64_t rank, const Index3& block) {
    Builder builder;
    for (std::int64_t z = 0; z < block[kZ]; ++z) {
        for (std::int64_t y = 0; y < block[kY]; ++y) {
            for (std::int64_t x = 0; x < block[kX]; ++x) {
                const int value = builder.select(Box3::at({z, y, x}, window), rank);
                builder.add({Kind::Result, {z, y, x}, value});
            }
        }
    }
    return {builder.pruned()};
}

}  // namespace voxkiln
