#pragma once

#include <string>
#include <string_view>

#include "core/formats/file_source.h"

// Our own record of a stack's place, time, content, optics and recorded region. Every writer embeds it beside
// its format's standard fields, so that all comes back when an export is opened.

namespace voxkiln {

inline constexpr std::size_t kLargestStackNote = 8 << 20;

/// One line of JSON in ASCII, or nothing if there is nothing to say.
std::string formatStackNote(const VolumeInfo& info);
/// Call it once the standard fields are read. It adds what they do not give, and never contradicts them. A
/// note that is damaged, or was written for another shape or voxel size, is ignored.
void applyStackNote(std::string_view note, FileContents& contents);

/// Whether the numbers of `toWorld` must be written without a unit. That is also so for a part of a stack of
/// unknown voxel size, whose place counts in voxels.
bool isWrittenWithoutUnit(const VolumeInfo& info);
/// Whether two maps from voxel indices are the same, but for the rounding of a file's numbers.
bool isSamePlace(const Placement& a, const Placement& b);

}  // namespace voxkiln
