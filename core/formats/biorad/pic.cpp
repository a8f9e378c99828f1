#include "core/formats/array/array_place.h"

#include <utility>
#include "core/formats/array/array_source.h"
#include "core/formats/formats.h"
#include "core/formats/records.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::uint64_t kPicHeaderBytes = 76;

void readPicNotes(const RecordFile& records, FileContents& contents) {
    constexpr std::size_t kNoteHeadBytes = 16;
    constexpr std::size_t kNoteTextBytes = 80;
    constexpr std::int64_t kDistance = 1;
    constexpr std::int64_t kTime = 2;
    constexpr std::int64_t kChannels = 11;
    const std::uint64_t end = std::min(kPicHeaderBytes + contents.describe().bytes(), records.size());
    const std::vector<std::byte> bytes = records.readMetadata(end, records.size() - end);
    for (FieldReader notes(bytes, records, "notes"); notes.left() >= kNoteHeadBytes + kNoteTextBytes;) {
        notes.take(kNoteHeadBytes);
        // "AXIS_2 001 0.0 0.25 microns": what runs along the axis, its origin, its step and the unit.
        std::vector<std::string> words = split(notes.text(kNoteTextBytes), ' ');
        std::erase(words, "");
        words.resize(5);
        constexpr std::array kNames{"AXIS_4", "AXIS_3", "AXIS_2"};
        const auto axis = static_cast<std::size_t>(std::ranges::find(kNames, words[0]) - kNames.begin());
        const std::int64_t kind = parseInteger(words[1]).value_or(0) & 0xFF;
        if (axis < kAxes.size() && kind == kDistance) {
            contents.spacing.at(axis) = toMicrometres(std::abs(parseNumber(words[3]).value_or(0)), "um");
        } else if (axis == kZ && kind == kChannels && contents.shape.space[kZ] > 1) {
            contents.shape.c = std::exchange(contents.shape.space[kZ], 1);
        } else if (axis == kZ && kind == kTime && contents.shape.space[kZ] > 1) {
            contents.shape.t = std::exchange(contents.shape.space[kZ], 1);
            contents.timing = arrayTiming(parseNumber(words[3]), 0, "s");
        }
    }
}

std::unique_ptr<FileSource> openPic(const std::filesystem::path& path, const OpenOptions& options) {
    enum Word { kWidth, kHeight, kPlanes, kHasBytes = 7, kMark = 27 };
    constexpr int kBioRad = 12345;
    requireSeries(path, options.series, 1);
    const RecordFile file(path);
    const std::vector<std::byte> header = file.read(0, kPicHeaderBytes);
    const auto word = [&](std::size_t place) -> std::int64_t {
        return decodeNumber<std::uint16_t>(std::span(header).subspan(2 * place), std::endian::little);
    };
    if (word(kMark) != kBioRad) {
        throw cannotRead(path, "it is not a PIC file of Bio-Rad, or its header is damaged");
    }
    FileContents contents =
        arrayContents(path, {.sizes = {word(kWidth), word(kHeight), word(kPlanes)},
                             .dtype = word(kHasBytes) == 1 ? DType::UInt8 : DType::UInt16});
    readPicNotes(file, contents);
    return openArray(path, contents, {path, kPicHeaderBytes, std::endian::little});
}

}  // namespace

std::vector<Format> bioRadFormats() {
    return {{"Bio-Rad PIC", {}, {".pic"}, openPic}};
}

}  // namespace voxkiln
