#include "core/formats/tiff/imagej_extras.h"

#include <tiff.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/base/utf16.h"

namespace voxkiln {
namespace {

// The data start with a list of these kinds, each with its number of blocks.
constexpr std::uint32_t kImageJMagic = 0x494A494A;   // "IJIJ"
constexpr std::uint32_t kImageJInfo = 0x696E666F;    // "info"
constexpr std::uint32_t kImageJLabels = 0x6C61626C;  // "labl"
constexpr std::uint32_t kImageJTables = 0x6C757473;  // "luts"

/// A colour table is this many reds, then the greens, then the blues.
constexpr std::size_t kColourTableLength = 256;

using ImageJBlocks = std::map<std::uint32_t, std::vector<TiffChunk>>;

ImageJBlocks imageJBlocks(const TiffFile& file) {
    const std::vector<std::uint64_t> sizes = file.first().numbers(kImageJCountsTag);
    const std::optional<TiffField> data = file.first().field(kImageJDataTag);
    if (sizes.empty() || !data || file.numberAt<std::uint32_t>(data->offset) != kImageJMagic) {
        return {};
    }
    const std::string kinds = file.bytesAt(data->offset, sizes.front());
    ImageJBlocks blocks;
    std::uint64_t offset = data->offset + kinds.size();
    std::size_t next = 1;
    for (std::size_t at = 4; at + 8 <= kinds.size(); at += 8) {
        const std::size_t end = std::min(next + file.numberIn<std::uint32_t>(kinds, at + 4), sizes.size());
        for (; next < end; offset += sizes[next++]) {
            blocks[file.numberIn<std::uint32_t>(kinds, at)].push_back({offset, sizes[next]});
        }
    }
    return blocks;
}

std::string imageJText(const TiffFile& file, const TiffChunk& block) {
    const std::string stored = file.bytesAt(block.offset, block.bytes);
    return decodeUtf16(std::as_bytes(std::span(stored)), file.byteOrder()).value_or("");
}

/// A label names a channel if it is the same on all of the channel's planes; three are looked at.
std::vector<std::string> namesFromLabels(const TiffFile& file, const PageGrid& grid,
                                         const std::vector<TiffChunk>& labels) {
    if (std::ssize(labels) != grid.count()) {
        return {};
    }
    std::vector<std::string> names;
    for (std::int64_t c = 0; c < grid.c; ++c) {
        const auto label = [&](std::int64_t t, std::int64_t z) {
            const std::string lines = imageJText(file, labels[grid.indexOf(t, c, z)]);
            return std::string(trim(std::string_view(lines).substr(0, lines.find('\n'))));
        };
        names.push_back(label(0, 0));
        const bool fromBioFormats = names.back().starts_with("c:" + std::to_string(c + 1) + "/");
        if (fromBioFormats || label(0, grid.z - 1) != names.back() || label(grid.t - 1, 0) != names.back()) {
            return {};
        }
    }
    return names;
}

/// The colour that a table rises to from black. Nothing for any other table, such as Fire.
template <class Table>
std::optional<Colour> colourOfRamp(const Table& table, int shift) {
    if (table.size() != 3 * kColourTableLength) {
        return std::nullopt;
    }
    Colour colour{};
    for (std::size_t part = 0; part < colour.size(); ++part) {
        const auto entry = [&](std::size_t index) {
            return static_cast<std::uint8_t>(table[part * kColourTableLength + index] >> shift);
        };
        colour[part] = entry(kColourTableLength - 1);
        for (int index = 0; index < UINT8_MAX; ++index) {
            if (std::abs(entry(index) - colour[part] * index / UINT8_MAX) > 2) {
                return std::nullopt;
            }
        }
    }
    return colour == Colour{} ? std::nullopt : std::optional(colour);
}

std::string rampTo(const Colour& colour) {
    std::string table;
    for (const int brightest : colour) {
        for (int index = 0; index <= UINT8_MAX; ++index) {
            table += static_cast<char>(brightest * index / UINT8_MAX);
        }
    }
    return table;
}

}  // namespace

void readImageJExtras(const TiffFile& file, TiffStack& stack) {
    FileContents& contents = stack.contents;
    try {
        ImageJBlocks blocks = imageJBlocks(file);
        for (const TiffChunk& block : blocks[kImageJInfo]) {
            const std::string info = imageJText(file, block);
            if (info.starts_with('{') && info.find("\"Voxkiln ") != std::string::npos) {
                contents.provenance = info;
            }
        }
        if (stack.pages.front().format.samples > 1) {
            return;
        }
        // The label of a lone plane is usually the name of the file that it came from.
        if (stack.grid.count() > 1 || !contents.provenance.empty()) {
            contents.channelNames = namesFromLabels(file, stack.grid, blocks[kImageJLabels]);
        }
        for (const TiffChunk& block : blocks[kImageJTables]) {
            contents.channelColours.push_back(colourOfRamp(file.bytesAt(block.offset, block.bytes), 0));
        }
        if (stack.grid.c == 1) {
            contents.channelColours = {colourOfRamp(file.first().numbers(TIFFTAG_COLORMAP), 8)};
        }
    } catch (const FileError&) {
        contents.notices.emplace_back(
            "ImageJ's labels and colours are cut short or damaged, and are left out.");
    }
}

void writeImageJExtras(const VolumeInfo& info, const std::string& provenance, DirectoryWriter& writer) {
    const Shape& shape = info.shape;
    std::string kinds = bytesOf(kImageJMagic);
    std::string sizes;
    std::string data;
    const auto add = [&](std::uint32_t kind, const std::vector<std::string>& blocks, std::int64_t repeats) {
        if (!blocks.empty()) {
            kinds += bytesOf(kind, static_cast<std::uint32_t>(std::ssize(blocks) * repeats));
        }
        for (std::int64_t i = 0; i < std::ssize(blocks) * repeats; ++i) {
            const std::string& block = blocks[i % std::ssize(blocks)];
            sizes += bytesOf(static_cast<std::uint32_t>(block.size()));
            data += block;
        }
    };
    add(kImageJInfo, {encodeUtf16(provenance)}, 1);

    std::vector<std::string> labels(info.channelNames.size());
    std::ranges::transform(info.channelNames, labels.begin(), encodeUtf16);
    add(kImageJLabels, labels, shape.t * shape.space[kZ]);

    std::vector<std::string> tables;
    for (const std::optional<Colour>& colour : info.channelColours) {
        tables.push_back(rampTo(colour.value_or(Colour{255, 255, 255})));
    }
    if (tables.size() == 1) {
        // The page stays "min is black", so that other programs do not turn it into RGB.
        std::string wide;
        for (const char entry : tables.front()) {
            wide.append(2, entry);
        }
        writer.setStored(TIFFTAG_COLORMAP, TIFF_SHORT, wide);
    } else {
        add(kImageJTables, tables, 1);
    }
    writer.setStored(kImageJCountsTag, TIFF_LONG, bytesOf(static_cast<std::uint32_t>(kinds.size())) + sizes);
    writer.setStored(kImageJDataTag, TIFF_BYTE, kinds + data);
}

}  // namespace voxkiln
