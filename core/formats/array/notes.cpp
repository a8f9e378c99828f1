#include "core/formats/array/notes.h"

#include "core/base/text.h"
#include "core/formats/json.h"
#include "core/formats/stack_note.h"

namespace voxkiln {
namespace {

constexpr const char* kProvenanceNote = "voxkiln_provenance";
constexpr const char* kChannelsNote = "voxkiln_channels";
constexpr const char* kStackNoteKey = "voxkiln_stack";
constexpr std::size_t kRoomForProvenanceNote = 4000;

}  // namespace

std::string HeaderNote::padded(std::string escaped) const {
    escaped.resize(std::max(escaped.size(), key == kProvenanceNote ? kRoomForProvenanceNote : 0), ' ');
    return escaped;
}

std::vector<HeaderNote> headerNotes(const VolumeInfo& info, const std::string& provenance) {
    JsonValue channels;
    for (const std::string& name : info.channelNames) {
        channels["names"].push_back(validUtf8(name));
    }
    for (const std::optional<Colour>& colour : info.channelColours) {
        channels["colours"].push_back(colour ? JsonValue(*colour) : JsonValue());
    }
    std::vector<HeaderNote> notes{{kProvenanceNote, provenance}};
    if (!channels.is_null()) {
        notes.push_back({kChannelsNote, formatJson(channels)});
    }
    if (std::string stack = formatStackNote(info); !stack.empty()) {
        notes.push_back({kStackNoteKey, std::move(stack)});
    }
    return notes;
}

void readHeaderNotes(const ArrayPlace& place,
                     const std::function<std::string(const std::string& key)>& textOf,
                     FileContents& contents) {
    contents.provenance = trim(textOf(kProvenanceNote));
    place.addTo(contents, textOf(kStackNoteKey));
    const JsonValue channels = parseJson(textOf(kChannelsNote));
    for (const JsonValue& name : listMember(channels, "names")) {
        contents.channelNames.push_back(name.is_string() ? name.get<std::string>() : "");
    }
    for (const JsonValue& colour : listMember(channels, "colours")) {
        const bool valid =
            colour.is_array() && colour.size() == 3 &&
            std::all_of(colour.begin(), colour.end(), std::mem_fn(&JsonValue::is_number_unsigned));
        contents.channelColours.push_back(valid ? std::optional(colour.get<Colour>()) : std::nullopt);
    }
}

}  // namespace voxkiln
