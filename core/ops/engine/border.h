#pragma once

#include <cstdint>
#include <vector>

#include "core/volume/box.h"

namespace voxkiln {

/// SciPy's rules for what lies beyond the edge of `a b c d`.
enum class BorderMode {
    Reflect,   ///< b a | a b c d
    Mirror,    ///< c b | a b c d
    Nearest,   ///< a a | a b c d
    Wrap,      ///< c d | a b c d
    Constant,  ///< cval
};

struct Border {
    BorderMode mode = BorderMode::Reflect;
    double cval = 0;
};

inline constexpr std::int32_t kOutside = -1;

/// The index that `position` reads on an axis of this length, or kOutside.
std::int64_t borderIndex(std::int64_t position, std::int64_t length, BorderMode mode);
/// borderIndex for each of `positions`. With these tables, no kernel needs to know a border rule.
std::vector<std::int32_t> indexTable(const Range& positions, std::int64_t length, BorderMode mode);
std::array<std::vector<std::int32_t>, 3> indexTables(const Box3& positions, const Index3& size,
                                                     BorderMode mode);

/// The positions that windows of this size cover at each voxel of `box`. An even window leans to lower
/// indices.
/// A reflected one, as convolution and dilation have, leans to higher ones.
Box3 windowsOver(const Box3& box, const Index3& window, bool reflected = false);

/// The part of a stack that `positions` read. Applying the same rule to that part alone gives the same
/// voxels. Only with Wrap does it pass the stack's edge, where the stack repeats.
Box3 boxReadBy(const Box3& positions, const Index3& size, BorderMode mode);

}  // namespace voxkiln
