#pragma once

#include <memory>

#include "core/formats/web.h"

namespace voxkiln::zarr {

/// A store that is no folder. Its files have paths below root() all the same. Many threads may read at once.
class KeyedStore {
public:
    /// Throws FileError unless the archive holds a Zarr store.
    static std::shared_ptr<const KeyedStore> inZip(const std::filesystem::path& file);
    static std::shared_ptr<const KeyedStore> atAddress(const std::string& address);

    virtual ~KeyedStore() = default;

    virtual std::filesystem::path root() const = 0;
    /// Nothing if there is no such file. Throws FileError if it cannot be read.
    virtual std::optional<std::vector<std::byte>> read(const std::filesystem::path& file,
                                                       const FilePart& part) const = 0;
    /// In natural order. Nothing if the store cannot list its files.
    virtual std::optional<std::vector<std::string>> foldersIn(const std::filesystem::path& folder) const = 0;
    /// Differs once the store has been written anew, as far as what has been read tells.
    virtual std::string version() const { return {}; }
    /// How many chunks are worth reading at once, even on fewer cores.
    virtual std::size_t lanes() const { return 1; }

protected:
    /// With forward slashes, and empty for the root.
    std::string keyOf(const std::filesystem::path& file) const;
};

}  // namespace voxkiln::zarr
