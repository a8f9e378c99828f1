#pragma once

#include <string>
#include <string_view>

#include "core/formats/file_source.h"

namespace voxkiln {

/// Other names for a stack's planes: which of the file's planes is at each T, C and Z.
class PlaneNames {
public:
    /// Every axis keeps its name.
    explicit PlaneNames(const FileContents& file);
    /// `axes`, such as "ZCYX", has a letter for each of the file's axes. Throws UsageError if it does not
    /// fit.
    static PlaneNames ofAxes(const FileContents& file, std::string_view axes);
    /// `pages`, such as "Z=5,C=2", splits the planes anew, slowest first. One count may be "?". Throws
    /// UsageError if it does not fit.
    static PlaneNames ofPages(const FileContents& file, std::string_view pages);

    /// Whether the planes that differ only in this axis are the same as in the file.
    bool keeps(char letter) const;
    /// The file's own T, C and Z of a plane.
    Index3 stored(const Index3& plane) const;
    const Shape& shape() const { return shape_; }
    /// The five letters, slowest first.
    const std::string& storedAxes() const { return storedAxes_; }
    /// Differs between any two ways of naming one file's planes.
    std::string key() const;

private:
    Shape own_;
    Shape shape_;
    std::string storedAxes_;
    // The axes that are named anew, slowest first. Counted in that order, both number the same planes.
    std::string from_;
    std::string to_;
};

}  // namespace voxkiln
