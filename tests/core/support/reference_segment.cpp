#include "tests/core/support/reference_segment.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace voxkiln::reference {
namespace {

std::vector<Index3> voxelsOf(const Box3& box) {
    std::vector<Index3> voxels;
    for (std::int64_t z = box[kZ].begin; z < box[kZ].end; ++z) {
        for (std::int64_t y = box[kY].begin; y < box[kY].end; ++y) {
            for (std::int64_t x = box[kX].begin; x < box[kX].end; ++x) {
                voxels.push_back({z, y, x});
            }
        }
    }
    return voxels;
}

double& voxelOf(Array& array, const Index3& at) {
    return array.values[(at[kZ] * array.size[kY] + at[kY]) * array.size[kX] + at[kX]];
}

std::vector<Index3> touching(const Index3& at, const Index3& size, int connectivity) {
    std::vector<Index3> found =
        voxelsOf(intersection(Box3::at(at, {1, 1, 1}).grown({1, 1, 1}, {1, 1, 1}), Box3::of(size)));
    std::erase_if(found, [&](const Index3& other) {
        return other == at || std::ranges::count_if(
                                  kAxes, [&](Axis axis) { return other[axis] != at[axis]; }) > connectivity;
    });
    return found;
}

std::map<double, std::vector<Index3>> objectsIn(const Array& labels, const Box3& box) {
    std::map<double, std::vector<Index3>> objects;
    for (const Index3& at : voxelsOf(box)) {
        objects[labels.at(at)].push_back(at);
    }
    objects.erase(0);
    return objects;
}

bool reachesEdge(const std::vector<Index3>& object, const Box3& box, const Index3& size) {
    return std::ranges::any_of(object, [&](const Index3& at) {
        return std::ranges::any_of(kAxes, [&](Axis axis) {
            return size[axis] > 1 && (at[axis] == box[axis].begin || at[axis] + 1 == box[axis].end);
        });
    });
}

Array zerosLike(const Array& other) {
    return map(other, [](double) { return 0.0; });
}

Array tableOf(std::vector<double> cells, std::int64_t columns) {
    const std::int64_t rows = std::ssize(cells) / columns;
    return {{1, rows, columns}, std::move(cells)};
}

}  // namespace

Array components(const Array& input, int connectivity) {
    Array labels = zerosLike(input);
    double count = 0;
    for (const Index3& start : voxelsOf(Box3::of(input.size))) {
        if (input.at(start) == 0 || labels.at(start) != 0) {
            continue;
        }
        voxelOf(labels, start) = ++count;
        for (std::vector<Index3> open{start}; !open.empty();) {
            const Index3 at = open.back();
            open.pop_back();
            for (const Index3& other : touching(at, input.size, connectivity)) {
                if (input.at(other) == input.at(start) && labels.at(other) == 0) {
                    voxelOf(labels, other) = count;
                    open.push_back(other);
                }
            }
        }
    }
    return labels;
}

Array distances(const Array& labels, const Vector3& step) {
    const std::vector<Index3> all = voxelsOf(Box3::of(labels.size));
    return Array::from(labels.size, [&](const Index3& at) {
        const double own = labels.at(at);
        double least = own == 0 ? 0 : HUGE_VAL;
        for (std::size_t i = 0; i < all.size() && own != 0; ++i) {
            if (labels.values[i] != own) {
                const auto along = [&](Axis axis) {
                    return static_cast<double>(all[i][axis] - at[axis]) * step[axis];
                };
                least =
                    std::min(least, along(kZ) * along(kZ) + along(kY) * along(kY) + along(kX) * along(kX));
            }
        }
        return std::sqrt(least);
    });
}

Array objectProbability(const Array& labels, const Vector3& step) {
    Array result = distances(labels, step);
    for (const auto& [label, object] : objectsIn(labels, Box3::of(labels.size))) {
        const double deepest =
            result.at(std::ranges::max(object, {}, [&result](const Index3& at) { return result.at(at); }));
        for (const Index3& at : object) {
            voxelOf(result, at) /= deepest;
        }
    }
    return result;
}

Array watershed(const Array& heights, const Array& seeds, const Array& mask, int connectivity) {
    Array labels = zerosLike(seeds);
    // Equal keys stay in the order of their insertion.
    std::multimap<double, Index3> queue;
    const auto reach = [&](const Index3& at, double label) {
        if (label != 0 && mask.at(at) != 0 && labels.at(at) == 0) {
            voxelOf(labels, at) = label;
            queue.emplace(heights.at(at), at);
        }
    };
    for (const Index3& at : voxelsOf(Box3::of(seeds.size))) {
        reach(at, seeds.at(at));
    }
    while (!queue.empty()) {
        const Index3 at = queue.extract(queue.begin()).mapped();
        for (const Index3& other : touching(at, seeds.size, connectivity)) {
            reach(other, labels.at(at));
        }
    }
    return labels;
}

Array split(const Array& mask, double prominence, const Vector3& step, int connectivity) {
    const Array depth = distances(mask, step);
    const auto peakOf = [&](Index3 at) {
        for (Index3 before{-1, -1, -1}; before != at;) {
            before = at;
            for (const Index3& other : touching(before, mask.size, connectivity)) {
                at = std::pair(-depth.at(other), other) < std::pair(-depth.at(at), at) ? other : at;
            }
        }
        return at;
    };
    std::map<Index3, Index3> owners;
    for (const Index3& at : voxelsOf(Box3::of(mask.size))) {
        if (mask.at(at) != 0) {
            owners[at] = peakOf(at);
        }
    }
    std::set<std::tuple<double, Index3, Index3>> passes;
    for (const auto& [at, peak] : owners) {
        for (const Index3& other : touching(at, mask.size, connectivity)) {
            if (owners.contains(other) && peak < owners[other]) {
                passes.emplace(-std::min(depth.at(at), depth.at(other)), peak, owners[other]);
            }
        }
    }
    for (const auto& [below, a, b] : passes) {
        const auto [higher, lower] = std::ranges::minmax(std::array{owners[a], owners[b]}, {},
                                                         [&](const Index3& peak) { return -depth.at(peak); });
        if (!(depth.at(lower) + below > prominence + 1e-9)) {
            for (auto& entry : owners) {
                entry.second = entry.second == lower ? higher : entry.second;
            }
        }
    }
    Array labels = zerosLike(mask);
    std::map<Index3, double> numbers;
    for (const auto& [at, peak] : owners) {
        voxelOf(labels, at) = numbers.try_emplace(peak, numbers.size() + 1).first->second;
    }
    return labels;
}

Array maxima(const Array& input, double prominence, int connectivity) {
    const double lowest = std::ranges::min(input.values);
    return Array::from(input.size, [&](const Index3& start) {
        const double top = input.at(start);
        std::set<Index3> reached{start};
        for (std::vector<Index3> waiting{start}; !waiting.empty();) {
            const Index3 at = waiting.back();
            waiting.pop_back();
            for (const Index3& other : touching(at, input.size, connectivity)) {
                if (input.at(other) > top) {
                    return 0;
                }
                if (input.at(other) > top - prominence && reached.insert(other).second) {
                    waiting.push_back(other);
                }
            }
        }
        return top - lowest >= prominence ? 1 : 0;
    });
}

Array fillHoles(const Array& mask) {
    const Array gaps = components(map(mask, [](double value) { return value == 0 ? 1 : 0; }), 1);
    const Array holes = filterObjects(gaps, 0, HUGE_VAL, false);
    return Array::from(mask.size, [&](const Index3& at) { return holes.at(at) != 0 ? 1 : mask.at(at); });
}

Array filterObjects(const Array& labels, double leastVoxels, double mostVoxels, bool keepAtEdge) {
    Array result = zerosLike(labels);
    const Box3 whole = Box3::of(labels.size);
    double count = 0;
    for (const auto& [label, object] : objectsIn(labels, whole)) {
        const auto voxels = static_cast<double>(object.size());
        if (voxels >= leastVoxels && voxels <= mostVoxels &&
            (keepAtEdge || !reachesEdge(object, whole, labels.size))) {
            ++count;
            for (const Index3& at : object) {
                voxelOf(result, at) = count;
            }
        }
    }
    return result;
}

Array starDistances(const Array& labels, const Vector3& ray, const Index3& grid) {
    Index3 size{};
    for (const Axis axis : kAxes) {
        size[axis] = (labels.size[axis] - 1) / grid[axis] + 1;
    }
    return Array::from(size, [&](const Index3& index) {
        const Index3 start{index[kZ] * grid[kZ], index[kY] * grid[kY], index[kX] * grid[kX]};
        for (double m = 1; labels.at(start) != 0; ++m) {
            Index3 at{};
            for (const Axis axis : kAxes) {
                at[axis] = std::llrint(static_cast<double>(start[axis]) + m * ray[axis]);
            }
            if (!Box3::of(labels.size).contains(Box3::at(at, {1, 1, 1})) ||
                labels.at(at) != labels.at(start)) {
                return labels.size[kZ] == 1 ? m - 1 + 0.5 / std::max(std::abs(ray[kY]), std::abs(ray[kX]))
                                            : std::hypot(std::rint(m * ray[kZ]), std::rint(m * ray[kY]),
                                                         std::rint(m * ray[kX]));
            }
        }
        return 0.0;
    });
}

Array measureObjects(const Array& labels, const Array& intensities, const Vector3& step, const Box3& box) {
    std::vector<double> cells;
    for (const auto& [label, object] : objectsIn(labels, box)) {
        std::array<std::vector<double>, 3> places;
        std::vector<double> values;
        for (const Index3& at : object) {
            values.push_back(intensities.at(at));
            for (const Axis axis : kAxes) {
                places[axis].push_back(static_cast<double>(at[axis]));
            }
        }
        const auto count = static_cast<double>(object.size());
        std::array<double, 24> row{label, count,
                                   count * step[kY] * step[kX] * (labels.size[kZ] > 1 ? step[kZ] : 1)};
        for (const Axis axis : kAxes) {
            row[9 + axis] = meanOf(places[axis]);
            row[12 + 2 * axis] = minimumOf(places[axis]);
            row[13 + 2 * axis] = maximumOf(places[axis]) + 1;
            row[3 + axis] = row[9 + axis] * step[axis];
            row[6 + axis] = (row[13 + 2 * axis] - row[12 + 2 * axis]) * step[axis];
        }
        row[18] = reachesEdge(object, box, labels.size) ? 1 : 0;
        const std::vector<double> of = statistics({{1, 1, std::ssize(values)}, values}).values;
        std::ranges::copy(std::array{of[3], of[4], of[1], of[2], of[5]}, row.begin() + 19);
        cells.insert(cells.end(), row.begin(), row.end());
    }
    return tableOf(cells, 24);
}

Array spots(const Array& input, double sigma, double threshold, const Box3& box) {
    const auto blurred = [&](double width) {
        return gaussian(input, {input.size[kZ] > 1 ? width : 0, width, width});
    };
    const Array response = difference(blurred(sigma), blurred(1.6 * sigma));
    const Array highest = windowFilter(response, {3, 3, 3}, {}, maximumOf);
    std::vector<double> cells;
    double count = 0;
    for (const Index3& at : voxelsOf(box)) {
        if (response.at(at) <= threshold || response.at(at) != highest.at(at)) {
            continue;
        }
        cells.insert(cells.end(), {++count, std::nan(""), std::nan(""), std::nan("")});
        for (const Axis axis : kAxes) {
            Index3 before = at;
            Index3 after = at;
            cells.push_back(static_cast<double>(at[axis]));
            if (--before[axis] >= 0 && ++after[axis] < input.size[axis]) {
                cells.back() += (response.at(before) - response.at(after)) /
                                (2 * (response.at(before) - 2 * response.at(at) + response.at(after)));
            }
        }
        cells.insert(cells.end(), {input.at(at), response.at(at)});
    }
    return tableOf(cells, 9);
}

}  // namespace voxkiln::reference
