#include "core/volume/box.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace voxkiln {

std::string axisName(Axis axis) {
    return {"zyx"[axis]};
}

Box3 Box3::at(const Index3& begin, const Index3& size) {
    Box3 box;
    for (const Axis axis : kAxes) {
        box[axis] = {begin[axis], begin[axis] + size[axis]};
    }
    return box;
}

bool Box3::empty() const {
    return std::any_of(ranges.begin(), ranges.end(), [](const Range& range) { return range.size() <= 0; });
}

bool Box3::contains(const Box3& other) const {
    return ranges[kZ].contains(other[kZ]) && ranges[kY].contains(other[kY]) && ranges[kX].contains(other[kX]);
}

Box3 Box3::grown(const Index3& before, const Index3& after) const {
    Box3 box;
    for (const Axis axis : kAxes) {
        box[axis] = {ranges[axis].begin - before[axis], ranges[axis].end + after[axis]};
    }
    return box;
}

Box3 Box3::relativeTo(const Box3& outer) const {
    Box3 box;
    for (const Axis axis : kAxes) {
        box[axis] = {ranges[axis].begin - outer[axis].begin, ranges[axis].end - outer[axis].begin};
    }
    return box;
}

Box3 intersection(const Box3& a, const Box3& b) {
    Box3 box;
    for (const Axis axis : kAxes) {
        box[axis] = {std::max(a[axis].begin, b[axis].begin), std::min(a[axis].end, b[axis].end)};
    }
    return box;
}

Box3 hull(const Box3& a, const Box3& b) {
    Box3 box;
    for (const Axis axis : kAxes) {
        box[axis] = {std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)};
    }
    return box;
}

std::string formatBox(const Box3& box) {
    std::vector<std::string> parts;
    for (const Range& range : box.ranges) {
        parts.push_back(std::to_string(range.begin) + ":" + std::to_string(range.end));
    }
    return join(parts, ",");
}

Box3 parseBox(std::string_view text, const Index3& size) {
    const auto malformed = [&] {
        return UsageError("the crop " + quote(text) + " is not of the form z0:z1,y0:y1,x0:x1");
    };
    const std::vector<std::string> parts = split(text, ',');
    if (parts.size() != kAxes.size()) {
        throw malformed();
    }
    Box3 box;
    for (const Axis axis : kAxes) {
        const std::vector<std::string> bounds = split(parts[axis], ':');
        const auto begin = bounds.front().empty() ? 0 : parseInteger(bounds.front());
        const auto end = bounds.back().empty() ? size[axis] : parseInteger(bounds.back());
        if (bounds.size() != 2 || !begin || !end) {
            throw malformed();
        }
        if (*begin < 0 || *begin >= *end || *end > size[axis]) {
            throw UsageError("the crop's " + axisName(axis) + " range " + parts[axis] +
                             " is empty or passes the result's 0:" + std::to_string(size[axis]));
        }
        box[axis] = {*begin, *end};
    }
    return box;
}

std::string formatSize(const Index3& size) {
    return std::to_string(size[kZ]) + " x " + std::to_string(size[kY]) + " x " + std::to_string(size[kX]);
}

}  // namespace voxkiln
