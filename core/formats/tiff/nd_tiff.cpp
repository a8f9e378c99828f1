// NDTiff, of Pycro-Manager and Micro-Magellan: TIFFs whose planes the file NDTiff.index names by any axes.

#include "core/base/files.h"

#include <set>
#include "core/formats/companions.h"
#include "core/formats/json.h"
#include "core/formats/records.h"
#include "core/formats/tiff/stack.h"

namespace voxkiln {
namespace {

constexpr std::uint32_t kNdTiffMark = 483729;
constexpr std::uint64_t kNdTiffMarkAt = 8;

struct NdTiffEntry {
    JsonValue axes;
    std::string file;
    std::uint64_t offset = 0;  ///< of its pixels

    /// All axes but the three of a stack, such as "position Pos1".
    std::string series() const {
        std::vector<std::string> parts;
        for (const auto& [name, value] : axes.get_ref<const JsonValue::object_t&>()) {
            if (name != "time" && name != "channel" && name != "z") {
                parts.push_back(name + " " +
                                (value.is_string() ? value.get<std::string>() : formatJson(value)));
            }
        }
        return shortenedName(join(parts, ", "));
    }
};

std::vector<NdTiffEntry> readNdTiffIndex(const std::filesystem::path& path) {
    constexpr std::size_t kBytesBehindOffset = 28;
    const RecordFile file(path);
    const std::vector<std::byte> bytes = file.readMetadata(0, file.size());
    FieldReader fields(bytes, file, "list of planes");
    std::vector<NdTiffEntry> entries;
    // The index is made in advance, and ends in zeros unless it was closed.
    for (std::uint32_t size = 0; fields.left() > 0 && (size = fields.number<std::uint32_t>()) != 0;) {
        requireValidGrid(path, {.z = std::ssize(entries) + 1});
        NdTiffEntry& entry = entries.emplace_back(NdTiffEntry{parseJson(validUtf8(fields.text(size)))});
        entry.file = fields.text(fields.number<std::uint32_t>());
        entry.offset = fields.number<std::uint32_t>();
        fields.take(kBytesBehindOffset);
        if (!entry.axes.is_object()) {
            throw file.damaged("list of planes");
        }
    }
    if (entries.empty()) {
        throw cannotRead(path, "it lists no planes");
    }
    return entries;
}

/// Counts along one axis. Numbers keep their distances, and names their order of appearance.
class NdTiffAxis {
public:
    NdTiffAxis(const std::vector<NdTiffEntry>& entries, std::string name) : name_(std::move(name)) {
        for (const NdTiffEntry& entry : entries) {
            const JsonValue& value = memberOf(entry.axes, name_);
            if (value.is_number_integer()) {
                const std::int64_t number =
                    std::clamp(value.get<std::int64_t>(), -kLongestAxis, kLongestAxis);
                range_ = range_.size() == 0
                             ? Range{number, number + 1}
                             : Range{std::min(range_.begin, number), std::max(range_.end, number + 1)};
            } else if (value.is_string() && places_.emplace(value, std::ssize(names)).second) {
                names.push_back(shortenedName(value.get<std::string>()));
            }
        }
    }

    std::int64_t length() const { return std::max<std::int64_t>(range_.size() + std::ssize(names), 1); }

    std::int64_t indexOf(const NdTiffEntry& entry) const {
        const JsonValue& value = memberOf(entry.axes, name_);
        return value.is_string() ? range_.size() + places_.at(value)
               : value.is_number_integer()
                   ? std::clamp(value.get<std::int64_t>(), -kLongestAxis, kLongestAxis) - range_.begin
                   : 0;
    }

    std::vector<std::string> names;

private:
    std::string name_;
    Range range_;
    std::map<std::string, std::int64_t> places_;
};

}  // namespace

std::optional<TiffStack> readNdTiffStack(const TiffFile& file, int series) {
    if (!file.holds(kNdTiffMarkAt, 4) || file.numberAt<std::uint32_t>(kNdTiffMarkAt) != kNdTiffMark) {
        return std::nullopt;
    }
    const std::filesystem::path index = existingFileNamedBy(file.path(), "NDTiff.index", file.reach());
    TiffStack stack{.partOfSet = true};
    stack.contents.stamps.note(index);
    stack.contents.companions = {index};
    std::vector<NdTiffEntry> entries = readNdTiffIndex(index);
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const NdTiffEntry& entry : entries) {
        if (seen.insert(entry.series()).second) {
            names.push_back(entry.series());
        }
    }
    requireSeries(file.path(), series, names.size());
    std::erase_if(entries, [&](const NdTiffEntry& entry) { return entry.series() != names[series]; });
    stack.contents.setSeries(names, series);

    const NdTiffAxis t(entries, "time");
    const NdTiffAxis c(entries, "channel");
    const NdTiffAxis z(entries, "z");
    std::map<std::string, std::map<std::uint64_t, TiffPage>> pagesOfFile;
    std::map<Index3, TiffPage> taken;
    for (const NdTiffEntry& entry : entries) {
        const auto [pages, isNew] = pagesOfFile.try_emplace(entry.file);
        if (isNew) {
            const std::filesystem::path part = existingFileNamedBy(index, entry.file, file.reach());
            stack.contents.stamps.note(part);
            for (const TiffFile opened(part, file.reach()); TiffPage page : opened.pages()) {
                page.file = static_cast<std::uint32_t>(stack.files.size());
                pages->second[page.rawOffset.value_or(0)] = page;
            }
            stack.files.push_back(part);
        }
        taken[{t.indexOf(entry), c.indexOf(entry), z.indexOf(entry)}] = pages->second[entry.offset];
    }
    stack.grid = {t.length(), c.length(), z.length()};
    stack.contents.channelNames = c.names;
    placeTakenPages(file.path(), taken, stack);
    return stack;
}

}  // namespace voxkiln
