#pragma once

#include <filesystem>
#include <optional>
#include <string>

// What a file is, going by its first bytes rather than its name.

namespace voxkiln {

bool hasHdf5Signature(const std::filesystem::path& file);

/// The usual extension of the format that the file's first bytes announce, if it is one of ours.
std::optional<std::string> extensionBySignature(const std::filesystem::path& file);

/// For a file in a well-known format that we do not decode: its name, and how to convert it. Under one of
/// our own extensions, only a signature counts that none of our formats can start with.
std::optional<std::string> foreignFormatAdvice(const std::filesystem::path& file, bool hasOwnExtension);

}  // namespace voxkiln
