#pragma once

#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/volume/volume.h"

namespace voxkiln {

/// Where a stack was read from, and what else is there. All is empty for a stack without a file.
struct Origin {
    std::vector<std::filesystem::path> files;  ///< every file or folder of the stack; none may be overwritten
    std::vector<std::string> seriesNames;      ///< one for each stack in the file, or none if it has only one
    std::string axes;                          ///< the five letters in the file's own order, slowest first
    std::string provenance;                    ///< what an export recorded: the pipeline that made the file
    Remedy ifGuessedWrong = Remedy::None;  ///< NameAxes if the axes are a guess, which the last notice tells
    std::vector<std::string>
        noticesOfLayout;  ///< those of its notices that do not hold once its tiles are joined
};

class Source;

/// The stacks that together cover one specimen. Each has its place, if the file gives one.
struct Tiles {
    std::vector<std::pair<std::string, std::shared_ptr<const Source>>> members;  ///< with their names
    std::vector<std::string> notices;                                            ///< clauses with a full stop
};

/// Voxels that can be read by box: a file, an array or a formula. Many threads may read at once.
class Source {
public:
    virtual ~Source() = default;

    /// Describes level 0, the full resolution.
    virtual const VolumeInfo& info() const = 0;
    /// Differs between any two sources whose voxels may differ. Caches are keyed on it.
    virtual std::string identity() const = 0;
    /// The shapes of the stored resolutions, finest first. Each spans the whole stack.
    virtual std::vector<Shape> levels() const { return {info().shape}; }
    /// What the user should know about how the data was understood, a sentence each.
    virtual std::vector<std::string> notices() const { return {}; }
    virtual Origin origin() const { return {}; }
    /// Those that this stack is made of, or is one of; none if it stands alone. Unless it is 0, `expected`
    /// decides where a folder can be read in two ways. The first call may open many files.
    virtual Tiles tiles(std::int64_t /*expected*/) const { return {}; }

    /// Fills `out` with `box`, in TCZYX order and the host's byte order. The box must lie inside the level.
    void read(const Box& box, std::span<std::byte> out, int level = 0) const;
    Volume read(const Box& box) const;
    Volume readAll() const { return read(Box::of(info().shape)); }
    /// Tells stacks apart by some of their voxels, so it stays the same when a file is moved, renamed or
    /// converted. The first call reads a part of one plane.
    std::string fingerprint() const;

private:
    /// Called with a checked box and an `out` of exactly its size.
    virtual void readFrame(Frame frame, const Box3& box, int level, std::span<std::byte> out) const = 0;

    mutable std::mutex fingerprintMutex_;
    mutable std::string fingerprint_;
};

/// Takes a volume box by box, in any order and from many threads at once. Boxes do not overlap, but one may
/// be written again with the same voxels.
class Sink {
public:
    virtual ~Sink() = default;

    /// `voxels` holds exactly `box`, in ZYX order and the host's byte order.
    virtual void write(Frame frame, const Box3& box, std::span<const std::byte> voxels) = 0;
};

}  // namespace voxkiln
