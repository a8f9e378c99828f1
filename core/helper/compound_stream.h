#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

// Microsoft's compound files, such as OIB. Windows reads them itself, and other systems use libgsf.

namespace voxkiln {

/// The file itself, a folder in it, or a stream. What fails gives null or false.
class CompoundEntry {
public:
    static std::unique_ptr<CompoundEntry> open(const std::filesystem::path& file);
    virtual ~CompoundEntry() = default;

    virtual std::unique_ptr<CompoundEntry> child(const std::string& name) const = 0;
    virtual std::uint64_t size() const = 0;
    virtual bool read(std::uint64_t offset, std::span<std::byte> out) const = 0;
};

}  // namespace voxkiln
