#include "core/volume/recorded.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace voxkiln {
namespace {

/// A voxel on a bound stays inside, whatever the rounding of the maps that led here.
constexpr double kBoundSlack = 1e-6;

/// Two large mosaics would have too many in common, and the first then stands for both.
constexpr std::size_t kMostSharedParts = 1 << 14;

/// The least and the most that the bound's sum is in the box.
std::pair<double, double> extremesOf(const Recorded::Bound& bound, const Box3& box) {
    double least = bound[3] + kBoundSlack;
    double most = least;
    for (const Axis axis : kAxes) {
        const double first = bound[axis] * static_cast<double>(box[axis].begin);
        const double last = bound[axis] * static_cast<double>(box[axis].end - 1);
        least += std::min(first, last);
        most += std::max(first, last);
    }
    return {least, most};
}

Range stretchOf(const Recorded::Part& part, std::int64_t z, std::int64_t y, const Range& x) {
    auto first = static_cast<double>(x.begin);
    auto last = static_cast<double>(x.end - 1);
    for (const Recorded::Bound& bound : part.bounds) {
        const double rest =
            bound[kZ] * static_cast<double>(z) + bound[kY] * static_cast<double>(y) + bound[3] + kBoundSlack;
        if (bound[kX] > 0) {
            first = std::max(first, std::ceil(-rest / bound[kX]));
        } else if (bound[kX] < 0) {
            last = std::min(last, std::floor(-rest / bound[kX]));
        } else if (rest < 0) {
            return {};
        }
    }
    return first <= last ? Range{static_cast<std::int64_t>(first), static_cast<std::int64_t>(last) + 1}
                         : Range{};
}

}  // namespace

Recorded::Part Recorded::Part::of(const Box3& box) {
    Part part;
    for (const Axis axis : kAxes) {
        // A voxel reaches half a step beyond its centre.
        Bound lower{0, 0, 0, 0.5 - static_cast<double>(box[axis].begin)};
        Bound upper{0, 0, 0, static_cast<double>(box[axis].end) - 0.5};
        lower[axis] = 1;
        upper[axis] = -1;
        part.bounds.insert(part.bounds.end(), {lower, upper});
    }
    return part;
}

bool Recorded::Part::isIn(Frame frame) const {
    return (!t || t->contains({frame.t, frame.t + 1})) && (!c || c->contains({frame.c, frame.c + 1}));
}

Recorded Recorded::ofChannels(const std::vector<std::pair<const Recorded*, std::int64_t>>& origins) {
    const auto isLikeFirst = [&](const auto& origin) { return *origin.first == *origins.front().first; };
    if (origins.empty() || (std::ranges::all_of(origins, isLikeFirst) &&
                            std::ranges::none_of(origins.front().first->parts,
                                                 [](const Part& part) { return part.c.has_value(); }))) {
        return origins.empty() ? Recorded{} : *origins.front().first;
    }
    Recorded joined;
    for (std::int64_t c = 0; c < std::ssize(origins); ++c) {
        const auto& [own, channel] = origins[c];
        for (Part part : own->isAll() ? std::vector<Part>(1) : own->parts) {
            if (!part.c || part.c->contains({channel, channel + 1})) {
                part.c = {c, c + 1};
                joined.parts.push_back(std::move(part));
            }
        }
    }
    return joined.isAll() ? Recorded{{Part{.c = Range{}}}} : joined;
}

Recorded Recorded::seenThrough(const Placement& toThis) const {
    Recorded seen = *this;
    for (Part& part : seen.parts) {
        for (Bound& bound : part.bounds) {
            Bound mapped{0, 0, 0, bound[3]};
            for (const Axis axis : kAxes) {
                for (std::size_t column = 0; column < mapped.size(); ++column) {
                    mapped[column] += bound[axis] * toThis.rows[axis][column];
                }
            }
            bound = mapped;
        }
    }
    return seen;
}

Recorded Recorded::within(const Box3& box) const {
    return sharedWith({{Part::of(box)}});
}

Recorded Recorded::sharedWith(const Recorded& other) const {
    if (isAll() || other.isAll() || *this == other) {
        return isAll() ? other : *this;
    }
    const auto common = [](const std::optional<Range>& a, const std::optional<Range>& b) {
        return a && b ? Range{std::max(a->begin, b->begin), std::min(a->end, b->end)} : a ? a : b;
    };
    Recorded shared;
    for (const Part& own : parts) {
        for (const Part& theirs : other.parts) {
            Part both{own.bounds, common(own.t, theirs.t), common(own.c, theirs.c)};
            if ((!both.t || both.t->size() > 0) && (!both.c || both.c->size() > 0)) {
                both.bounds.insert(both.bounds.end(), theirs.bounds.begin(), theirs.bounds.end());
                shared.parts.push_back(std::move(both));
            }
        }
        if (shared.parts.size() > kMostSharedParts + parts.size() + other.parts.size()) {
            return *this;
        }
    }
    return shared.isAll() ? Recorded{{Part{.c = Range{}}}} : shared;
}

Recorded Recorded::shrunk(const Vector3& reach) const {
    Recorded inner = *this;
    if (parts.size() == 1) {
        for (Bound& bound : inner.parts.front().bounds) {
            for (const Axis axis : kAxes) {
                bound[3] -= std::abs(bound[axis]) * reach[axis];
            }
        }
    }
    return inner;
}

// A line meets a convex part if each bound from below lies under each bound from above.
Recorded Recorded::projected(Axis axis, const Box3& box) const {
    Recorded shadow = isAll() ? *this : within(box);
    for (Part& part : shadow.parts) {
        const std::vector<Bound> bounds = std::exchange(part.bounds, {});
        for (const Bound& below : bounds) {
            if (below[axis] == 0) {
                part.bounds.push_back(below);
            }
            for (const Bound& above : bounds) {
                if (below[axis] > 0 && above[axis] < 0) {
                    Bound& joined = part.bounds.emplace_back();
                    for (std::size_t column = 0; column < joined.size(); ++column) {
                        joined[column] = below[column] / below[axis] - above[column] / above[axis];
                    }
                }
            }
        }
    }
    return shadow.simplified(box);
}

Recorded Recorded::simplified(const Box3& box) const {
    Recorded plain = *this;
    for (Part& part : plain.parts) {
        std::erase_if(part.bounds, [&](const Bound& bound) { return extremesOf(bound, box).first >= 0; });
        if (part == Part{}) {
            return {};
        }
    }
    return plain;
}

Recorded Recorded::ofFrames(const Range& t, const Range& c) const {
    const auto shift = [](std::optional<Range>& own, const Range& kept) {
        if (own) {
            own = Range{std::clamp(own->begin, kept.begin, kept.end) - kept.begin,
                        std::clamp(own->end, kept.begin, kept.end) - kept.begin};
        }
    };
    Recorded rest = *this;
    for (Part& part : rest.parts) {
        shift(part.t, t);
        shift(part.c, c);
    }
    return rest;
}

Recorded Recorded::around(Frame frame, const Box3& box) const {
    Recorded close;
    for (const Part& part : parts) {
        if (!part.isIn(frame) || std::ranges::any_of(part.bounds, [&](const Bound& bound) {
                return extremesOf(bound, box).second < 0;
            })) {
            continue;
        }
        Part& cutting = close.parts.emplace_back();
        std::ranges::copy_if(part.bounds, std::back_inserter(cutting.bounds),
                             [&](const Bound& bound) { return extremesOf(bound, box).first < 0; });
        if (cutting.bounds.empty()) {
            return {};
        }
    }
    if (close.isAll() && !isAll()) {
        close.parts.push_back({.bounds = {{0, 0, 0, -1}}});
    }
    return close;
}

std::vector<Range> Recorded::inRow(Frame frame, std::int64_t z, std::int64_t y, const Range& x) const {
    if (isAll()) {
        return {x};
    }
    std::vector<Range> stretches;
    for (const Part& part : parts) {
        if (const Range stretch = part.isIn(frame) ? stretchOf(part, z, y, x) : Range{}; stretch.size() > 0) {
            stretches.push_back(stretch);
        }
    }
    std::ranges::sort(stretches, {}, &Range::begin);
    std::vector<Range> joined;
    for (const Range& stretch : stretches) {
        if (joined.empty() || stretch.begin > joined.back().end) {
            joined.push_back(stretch);
        }
        joined.back().end = std::max(joined.back().end, stretch.end);
    }
    return joined;
}

}  // namespace voxkiln
