#include "core/formats/stack_note.h"

#include <algorithm>
#include <cmath>

#include "core/formats/json.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr int kStackNoteVersion = 1;
/// Each costs time in every row of voxels.
constexpr std::size_t kMostNotedBounds = 100'000;
constexpr double kLargestNotedNumber = 1e15;

constexpr std::array<std::pair<const char*, std::optional<double> Optics::*>, 5> kNotedOptics{
    {{"na", &Optics::na},
     {"immersion_index", &Optics::immersionIndex},
     {"excitation_um", &Optics::excitation},
     {"emission_um", &Optics::emission},
     {"pinhole_airy", &Optics::pinhole}}};

/// Standard fields hold as few as five digits.
bool isSameButForRounding(double a, double b) {
    return std::abs(a - b) <= 1e-4 * std::max(std::abs(a), std::abs(b));
}

JsonValue notedShape(const Shape& shape) {
    return {shape.t, shape.c, shape.space[kZ], shape.space[kY], shape.space[kX]};
}

// Writing

JsonValue notedPlace(const VolumeInfo& info) {
    JsonValue place{{"to_world", info.toWorld().rows},
                    {"unit", isWrittenWithoutUnit(info) ? "" : "um"},
                    {"is_placed", info.hasPlace()}};
    if (info.world && !info.world->fileUnit.empty()) {
        place["file_unit"] = info.world->fileUnit;
    }
    return place;
}

JsonValue notedTiming(const Timing& timing) {
    JsonValue time{{"start_s", timing.start}};
    if (timing.interval) {
        time["interval_s"] = *timing.interval;
    }
    if (!timing.stamps.empty()) {
        time["stamps_s"] = timing.stamps;
    }
    return time;
}

JsonValue notedOptics(const Optics& optics) {
    JsonValue json = JsonValue::object();
    for (const auto& [name, member] : kNotedOptics) {
        if (const std::optional<double>& value = optics.*member) {
            json[name] = *value;
        }
    }
    if (optics.modality) {
        json["modality"] = modalityName(*optics.modality);
    }
    if (optics.significantBits) {
        json["significant_bits"] = *optics.significantBits;
    }
    return json;
}

JsonValue notedPart(const Recorded::Part& part) {
    JsonValue json{{"bounds", part.bounds}};
    if (part.t) {
        json["t"] = {part.t->begin, part.t->end};
    }
    if (part.c) {
        json["c"] = {part.c->begin, part.c->end};
    }
    return json;
}

bool hasFewEnoughBounds(const Recorded& recorded) {
    std::size_t count = 0;
    for (const Recorded::Part& part : recorded.parts) {
        count += std::max<std::size_t>(part.bounds.size(), 1);
    }
    return count <= kMostNotedBounds;
}

// Reading. Damage is a FileError, or one of the JSON library's exceptions.

void requireSoundNote(bool isSound) {
    if (!isSound) {
        throw FileError("the note is damaged");
    }
}

double numberInNote(const JsonValue& json) {
    requireSoundNote(json.is_number() && std::abs(json.get<double>()) <= kLargestNotedNumber);
    return json.get<double>();
}

std::optional<double> positiveInNote(const JsonValue& json) {
    requireSoundNote(json.is_null() || numberInNote(json) > 0);
    return json.is_null() ? std::nullopt : std::optional(numberInNote(json));
}

std::array<double, 4> rowInNote(const JsonValue& json) {
    return {numberInNote(json.at(0)), numberInNote(json.at(1)), numberInNote(json.at(2)),
            numberInNote(json.at(3))};
}

Placement placementInNote(const JsonValue& rows) {
    const Placement placement{{rowInNote(rows.at(0)), rowInNote(rows.at(1)), rowInNote(rows.at(2))}};
    requireSoundNote(isUsablePlacement(placement));
    return placement;
}

Timing timingInNote(const JsonValue& time, std::int64_t frames) {
    Timing timing{.interval = positiveInNote(memberOf(time, "interval_s")),
                  .start = numberInNote(time.at("start_s"))};
    std::ranges::transform(listMember(time, "stamps_s"), std::back_inserter(timing.stamps), numberInNote);
    requireSoundNote((timing.stamps.empty() || std::ssize(timing.stamps) == frames) &&
                     std::ranges::is_sorted(timing.stamps));
    return timing;
}

Content contentInNote(const JsonValue& json) {
    const std::optional<Content> content = parseContent(json.get<std::string>());
    requireSoundNote(content && content != Content::Complex);
    return content.value_or(Content::Intensity);
}

Optics opticsInNote(const JsonValue& json) {
    Optics optics{.modality = parseModality(textMember(json, "modality"))};
    for (const auto& [name, member] : kNotedOptics) {
        optics.*member = positiveInNote(memberOf(json, name));
    }
    if (const std::optional<double> bits = positiveInNote(memberOf(json, "significant_bits"))) {
        requireSoundNote(*bits >= 1 && *bits <= 64);
        optics.significantBits = static_cast<int>(*bits);
    }
    return optics;
}

std::optional<Range> rangeInNote(const JsonValue& json) {
    if (json.is_null()) {
        return std::nullopt;
    }
    const Range range{std::llround(numberInNote(json.at(0))), std::llround(numberInNote(json.at(1)))};
    requireSoundNote(range.size() >= 0);
    return range;
}

Recorded recordedInNote(const JsonValue::array_t& parts) {
    Recorded recorded;
    for (const JsonValue& json : parts) {
        Recorded::Part part{.t = rangeInNote(memberOf(json, "t")), .c = rangeInNote(memberOf(json, "c"))};
        const JsonValue& bounds = json.at("bounds");
        std::transform(bounds.begin(), bounds.end(), std::back_inserter(part.bounds), rowInNote);
        recorded.parts.push_back(std::move(part));
    }
    requireSoundNote(hasFewEnoughBounds(recorded));
    return recorded;
}

/// Changes each channel's value by its entry, of which there may be one for all.
template <class Value, class Change>
void changeChannels(PerChannel<Value>& values, std::int64_t channels, const JsonValue::array_t& entries,
                    const Change& change) {
    if (entries.empty() || channels > kMostChannels || !values.fits(channels)) {
        return;
    }
    requireSoundNote(entries.size() == 1 || std::ssize(entries) == channels);
    std::vector<Value> each = values.list(channels);
    for (std::size_t c = 0; c < each.size(); ++c) {
        change(each[c], entries[c % entries.size()]);
    }
    values = PerChannel(std::move(each));
}

bool hasNotedVoxelSize(const JsonValue& note, const FileContents& contents) {
    return std::ranges::all_of(kAxes, [&](Axis axis) {
        const std::optional<double> noted = positiveInNote(note.at("spacing_um").at(axis));
        const std::optional<double> stated = contents.spacing[axis];
        // Not every format has a size for an axis of one voxel.
        return noted && stated ? isSameButForRounding(*noted, *stated)
                               : noted == stated || contents.shape.space[axis] == 1;
    });
}

/// False if the file's voxel size, which has no unit, is another.
bool addNotedPlace(const JsonValue& place, FileContents& contents) {
    const Placement noted = placementInNote(place.at("to_world"));
    const Spacing stated = contents.spacingWithoutUnit;
    const std::optional<Placement> statedPlace =
        contents.world ? std::optional(contents.describe().toWorld()) : std::nullopt;
    const bool hasUnit = !textMember(place, "unit").empty();
    for (const Axis axis : kAxes) {
        const double step = noted.steps()[axis];
        if (!isSameButForRounding(stated[axis].value_or(step), step)) {
            return false;
        }
        contents.spacingWithoutUnit[axis] =
            hasUnit ? std::nullopt : std::optional(stated[axis].value_or(step));
    }
    if (statedPlace) {
        // A format may hold the origin, and have no field for the direction.
        Placement completed = *statedPlace;
        const bool hasDirection = statedPlace->direction() != Placement().direction();
        for (const Axis row : kAxes) {
            for (const Axis column : kAxes) {
                completed.rows[row][column] =
                    hasDirection ? statedPlace->direction()[row][column] * noted.steps()[column]
                                 : noted.rows[row][column];
            }
        }
        if (!isSamePlace(completed, noted)) {
            return true;
        }
    }
    if (memberOf(place, "is_placed") == true) {
        World& world = contents.placeAt(noted);
        if (const std::string unit = textMember(place, "file_unit"); micrometresPer(unit)) {
            world.fileUnit = unit;
        }
    }
    return true;
}

bool agreesWithNote(const Timing& stated, const Timing& noted, std::int64_t frames) {
    if (std::ssize(stated.stamps) != frames) {
        return !stated.interval || !noted.interval || isSameButForRounding(*stated.interval, *noted.interval);
    }
    for (std::int64_t t = 0; t < frames; ++t) {
        if (!isSameButForRounding(stated.secondsAt(t) - stated.secondsAt(0),
                                  noted.secondsAt(t) - noted.secondsAt(0))) {
            return false;
        }
    }
    return true;
}

void addNotedChannels(const JsonValue& note, FileContents& contents) {
    // A program that has turned whole numbers into fractions has computed new values.
    const bool hasSameValues = isInteger(contents.dtype) || memberOf(note, "integers") != true;
    changeChannels(contents.content, contents.shape.c, listMember(note, "content"),
                   [&](Content& content, const JsonValue& entry) {
                       const Content noted = contentInNote(entry);
                       content = hasSameValues && isDiscrete(noted) ? noted : content;
                   });
    changeChannels(contents.optics, contents.shape.c, listMember(note, "optics"),
                   [&](Optics& optics, const JsonValue& entry) {
                       const Optics noted = opticsInNote(entry);
                       for (const auto& [name, member] : kNotedOptics) {
                           optics.*member = optics.*member ? optics.*member : noted.*member;
                       }
                       optics.modality = optics.modality ? optics.modality : noted.modality;
                       if (!optics.significantBits && hasSameValues) {
                           optics.significantBits = noted.significantBits;
                       }
                   });
}

/// False if the note is stale.
bool addNote(const JsonValue& note, FileContents& contents) {
    if (note.at("version") != kStackNoteVersion || note.at("shape") != notedShape(contents.shape) ||
        !hasNotedVoxelSize(note, contents)) {
        return false;
    }
    for (const Axis axis : kAxes) {
        if (!contents.spacing[axis]) {
            contents.spacing[axis] = toMicrometres(positiveInNote(note.at("spacing_um").at(axis)), "um");
        }
    }
    if (note.contains("place") && !addNotedPlace(note.at("place"), contents)) {
        return false;
    }
    if (note.contains("time")) {
        Timing noted = timingInNote(note.at("time"), contents.shape.t);
        if (agreesWithNote(contents.timing, noted, contents.shape.t)) {
            contents.timing = std::move(noted);
        }
    }
    addNotedChannels(note, contents);
    if (contents.recorded.isAll()) {
        contents.recorded = recordedInNote(listMember(note, "recorded"));
    }
    return true;
}

}  // namespace

std::string formatStackNote(const VolumeInfo& info) {
    JsonValue note;
    if (info.hasPlace() || info.isPlacedWithoutUnit) {
        note["place"] = notedPlace(info);
    }
    if (info.timing.isKnown()) {
        note["time"] = notedTiming(info.timing);
    }
    if (!info.content.isUniform() || isDiscrete(info.content[0])) {
        for (const Content content : info.content.list(info.content.isUniform() ? 1 : info.shape.c)) {
            note["content"].push_back(contentName(content));
        }
    }
    if (info.optics != PerChannel<Optics>()) {
        for (const Optics& optics : info.optics.list(info.optics.isUniform() ? 1 : info.shape.c)) {
            note["optics"].push_back(notedOptics(optics));
        }
    }
    if (hasFewEnoughBounds(info.recorded)) {
        for (const Recorded::Part& part : info.recorded.parts) {
            note["recorded"].push_back(notedPart(part));
        }
    }
    if (note.is_null()) {
        return {};
    }
    note["version"] = kStackNoteVersion;
    note["shape"] = notedShape(info.shape);
    note["integers"] = isInteger(info.dtype);
    for (const std::optional<double>& step : info.spacing) {
        note["spacing_um"].push_back(step ? JsonValue(*step) : JsonValue());
    }
    for (const char* bulky : {"/time/stamps_s", "/recorded", "/optics"}) {
        const JsonValue::json_pointer member(bulky);
        if (note.contains(member) && formatJson(note).size() > kLargestStackNote) {
            note[member.parent_pointer()].erase(member.back());
        }
    }
    return formatJson(note);
}

void applyStackNote(std::string_view note, FileContents& contents) {
    if (note.empty() || note.size() > kLargestStackNote) {
        return;
    }
    try {
        if (FileContents completed = contents; addNote(parseJson(note), completed)) {
            contents = std::move(completed);
        }
    } catch (const JsonValue::exception&) {  // NOLINT(bugprone-empty-catch): the file is readable without it
    } catch (const FileError&) {             // NOLINT(bugprone-empty-catch)
    }
}

bool isWrittenWithoutUnit(const VolumeInfo& info) {
    return info.isPlacedWithoutUnit || (info.spacing == Spacing{} && info.hasPlace() &&
                                        std::ranges::count(info.origin(), std::optional<double>()) > 0);
}

bool isSamePlace(const Placement& a, const Placement& b) {
    const Vector3 steps = a.steps();
    for (const Axis row : kAxes) {
        for (const Axis column : kAxes) {
            if (!(std::abs(a.rows[row][column] - b.rows[row][column]) <= 1e-4 * steps[column])) {
                return false;
            }
        }
        // A float has seven digits.
        const double slack = 1e-3 * std::ranges::min(steps) + 1e-6 * std::abs(a.rows[row][3]);
        if (!(std::abs(a.rows[row][3] - b.rows[row][3]) <= slack)) {
            return false;
        }
    }
    return true;
}

}  // namespace voxkiln
