#pragma once

#include "core/formats/tiff/directory_writer.h"
#include "core/formats/tiff/stack.h"

// What ImageJ keeps beside its description: the text of Image > Show Info, a label for each plane, and a
// colour table for each channel. They hold our provenance, channel names and colours.

namespace voxkiln {

inline constexpr std::uint16_t kImageJCountsTag = 50838;
inline constexpr std::uint16_t kImageJDataTag = 50839;

/// They are only for display, so damaged ones are passed over.
void readImageJExtras(const TiffFile& file, TiffStack& stack);
/// For a writer in the host's byte order.
void writeImageJExtras(const VolumeInfo& info, const std::string& provenance, DirectoryWriter& writer);

}  // namespace voxkiln
