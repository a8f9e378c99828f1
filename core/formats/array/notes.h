#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/formats/array/array_place.h"

// What these formats have no field for: the provenance, the channels' names and colours, and the stack note.
// We keep it in their room for free text, as JSON in ASCII.

namespace voxkiln {

struct HeaderNote {
    std::string key;
    std::string text;

    /// Padded with spaces, so that the header has the same size before and after the provenance is known.
    std::string padded(std::string escaped) const;
};

std::vector<HeaderNote> headerNotes(const VolumeInfo& info, const std::string& provenance);
/// Adds `place` too, which the stack note may complete. `textOf` gives the text that the file has for a key,
/// or none.
void readHeaderNotes(const ArrayPlace& place,
                     const std::function<std::string(const std::string& key)>& textOf,
                     FileContents& contents);

}  // namespace voxkiln
