#pragma once

#include <optional>

#include "core/formats/records.h"

namespace voxkiln {

/// A node in the tree of named values that is ND2's metadata.
struct Nd2Variant {
    std::string name;
    std::optional<double> number;
    std::string text;  ///< or the bytes of an array
    std::vector<Nd2Variant> members;

    /// An empty node if there is no such member.
    const Nd2Variant& operator[](std::string_view member) const;
    /// The number if it can be a count, else 0.
    std::int64_t count() const;
    /// Entry `index` of a list of flags; true where there is no list.
    bool flag(std::size_t index) const;
};

/// Reads the binary form of version 3, compressed or not, or the XML of version 2, and returns the one node
/// inside. Throws FileError.
Nd2Variant parseNd2Variant(std::span<const std::byte> bytes, const RecordFile& file);

}  // namespace voxkiln
