#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/open.h"

// The user's corrections to what a file says of its stack.

namespace voxkiln {

bool hasCorrections(const OpenOptions& options);
/// `options` with the axes, pages, voxel size and properties of `corrections`.
OpenOptions withCorrectionsOf(const OpenOptions& corrections, OpenOptions options);
/// Whether it is the user, and not the file, who may have said that a channel of `stack` is a mask or labels.
bool correctsContentToDiscrete(const OpenOptions& options, const VolumeInfo& stack);

/// Whether the file holds other series, or its reader had to guess what an axis is.
bool leavesAChoice(const Source& source);
/// Those of T, C and Z that are longer than 1, in the file's order, with their lengths.
std::vector<std::pair<char, std::int64_t>> namedPlaneAxes(const Source& source);
/// OpenOptions::axes that give each of those axes its new letter. Throws UsageError if two get the same.
std::string renamedAxes(const Source& source, const std::map<char, char>& names);

/// The lengths of T, C and Z, and the order in which a file's pages run through them.
struct PageLayout {
    std::string order;  ///< slowest first. It lacks C if the channels are the colours of one page
    Shape shape;

    static PageLayout of(const Source& source);
    std::int64_t pages() const;
    /// For OpenOptions::pages.
    std::string text() const;
};

/// The part of the stack's voxels that was recorded, judged by a sample of its rows.
double recordedShare(const VolumeInfo& stack);

/// Properties as they are being edited.
class PropertyDraft {
public:
    /// `stack` has `corrections` applied already.
    PropertyDraft(VolumeInfo stack, Properties corrections)
        : stack_(std::move(stack)), corrections_(std::move(corrections)) {}

    /// Without `channel`, of all channels; nothing if those differ. Empty if it is unknown.
    std::optional<std::string> text(const Property& property, std::optional<std::int64_t> channel = {}) const;
    /// An empty `text` makes it unknown. Throws UsageError, having changed nothing.
    void set(const Property& property, std::optional<std::int64_t> channel, const std::string& text);
    /// Without those of single channels, if the channels are about to change.
    Properties corrections(bool keepsChannels) const;

private:
    VolumeInfo stack_;
    Properties corrections_;
};

}  // namespace voxkiln
