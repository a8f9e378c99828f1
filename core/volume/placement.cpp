#include "core/volume/placement.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace voxkiln {

Placement Placement::scaling(const Vector3& step, const Vector3& offset) {
    Placement placement;
    for (const Axis axis : kAxes) {
        placement.rows[axis][axis] = step[axis];
        placement.rows[axis][3] = offset[axis];
    }
    return placement;
}

Placement Placement::of(const Spacing& spacing) {
    const double fallback = std::max({spacing[kZ], spacing[kY], spacing[kX]}).value_or(1);
    return scaling(
        {spacing[kZ].value_or(fallback), spacing[kY].value_or(fallback), spacing[kX].value_or(fallback)});
}

Vector3 Placement::apply(const Vector3& index) const {
    Vector3 point{};
    for (const Axis axis : kAxes) {
        const auto& row = rows[axis];
        point[axis] = row[0] * index[0] + row[1] * index[1] + row[2] * index[2] + row[3];
    }
    return point;
}

Placement Placement::inverse() const {
    const auto cofactor = [this](int row, int column) {
        const auto& a = rows[(row + 1) % 3];
        const auto& b = rows[(row + 2) % 3];
        return a[(column + 1) % 3] * b[(column + 2) % 3] - a[(column + 2) % 3] * b[(column + 1) % 3];
    };
    const double determinant =
        rows[0][0] * cofactor(0, 0) + rows[0][1] * cofactor(0, 1) + rows[0][2] * cofactor(0, 2);
    Placement result;
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            result.rows[row][column] = cofactor(column, row) / determinant;
            result.rows[row][3] -= result.rows[row][column] * rows[column][3];
        }
    }
    return result;
}

Placement Placement::after(const Placement& first) const {
    Placement result;
    for (const Axis row : kAxes) {
        for (int column = 0; column < 4; ++column) {
            double sum = column == 3 ? rows[row][3] : 0;
            for (const Axis inner : kAxes) {
                sum += rows[row][inner] * first.rows[inner][column];
            }
            result.rows[row][column] = sum;
        }
    }
    return result;
}

Vector3 Placement::steps() const {
    Vector3 result{};
    for (const Axis axis : kAxes) {
        result[axis] = std::hypot(rows[kZ][axis], rows[kY][axis], rows[kX][axis]);
    }
    return result;
}

Direction Placement::direction() const {
    const Vector3 lengths = steps();
    Direction result{};
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            result[row][column] = rows[row][column] / lengths[column];
        }
    }
    return result;
}

World World::at(const Vector3& origin, const Direction& direction) {
    World world;
    for (const Axis axis : kAxes) {
        world.fromSource.rows[axis] = {direction[axis][kZ], direction[axis][kY], direction[axis][kX],
                                       origin[axis]};
    }
    return world;
}

Box3 mapBox(const Box3& box, const Placement& from, const Placement& to, const Index3& size) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    constexpr double kRoundingSlack = 1e-6;
    const Placement map = to.inverse().after(from);
    Vector3 low{kInfinity, kInfinity, kInfinity};
    Vector3 high{-kInfinity, -kInfinity, -kInfinity};
    for (int corner = 0; corner < 8; ++corner) {
        Vector3 index{};
        for (const Axis axis : kAxes) {
            index[axis] =
                static_cast<double>((corner >> axis & 1) != 0 ? box[axis].end : box[axis].begin) - 0.5;
        }
        const Vector3 mapped = map.apply(index);
        for (const Axis axis : kAxes) {
            low[axis] = std::min(low[axis], mapped[axis] + 0.5);
            high[axis] = std::max(high[axis], mapped[axis] + 0.5);
        }
    }
    Box3 result;
    for (const Axis axis : kAxes) {
        const auto length = static_cast<double>(size[axis]);
        const double begin = std::clamp(std::floor(low[axis] + kRoundingSlack), 0.0, length - 1);
        const double end = std::clamp(std::ceil(high[axis] - kRoundingSlack), begin + 1, length);
        result[axis] = {static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)};
    }
    return result;
}

}  // namespace voxkiln
