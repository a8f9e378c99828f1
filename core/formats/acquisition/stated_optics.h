#pragma once

#include <optional>
#include <string_view>

#include "core/formats/file_source.h"

namespace voxkiln {

/// From a name of OME-XML, CZI or Imaris, such as "SpinningDiskConfocal".
std::optional<Modality> modalityOfMode(std::string_view name);
/// Of air, water or standard oil. Other media vary too much.
std::optional<double> indexOfMedium(std::string_view name);
/// For a format that holds all numbers as fractions.
std::optional<int> bitCount(std::optional<double> number);
/// Drops the placeholders that files hold for what they do not know. The voxel type must be set.
void keepPlausibleOptics(FileContents& contents);

}  // namespace voxkiln
