#include "core/formats/properties.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/base/text.h"
#include "core/formats/file_source.h"
#include "core/formats/units.h"

namespace voxkiln {
namespace {

/// Nothing stands for "unknown".
using PropertyValue = std::optional<std::string>;

struct PropertyChannel {
    Content content = Content::Intensity;
    Optics optics;
    DType dtype = DType::UInt8;
};

/// `set` throws a UsageError that goes on from "KEY 'value' ".
template <class Target>
struct PropertyAccess {
    std::function<PropertyValue(const Target&)> get;
    std::function<void(Target&, const PropertyValue&)> set;
};

struct PropertyRule {
    Property property;
    PropertyAccess<VolumeInfo> ofStack;
    PropertyAccess<PropertyChannel> ofChannel;
};

/// Enough for any measurement, and hides the rounding of sums.
std::string propertyNumber(double number) {
    return formatNumber(parseNumber(formatNumber(number, 12)).value_or(number) + 0.0);
}

std::string propertyNumbers(const Vector3& numbers) {
    return join({propertyNumber(numbers[kZ]), propertyNumber(numbers[kY]), propertyNumber(numbers[kX])}, ",");
}

double requireBetween(std::optional<double> number, double least, double most, const std::string& form) {
    if (!number || !(*number >= least && *number <= most)) {
        throw UsageError("must be " + form);
    }
    return *number;
}

void moveTo(VolumeInfo& info, const Vector3& origin, const Direction& direction) {
    const Placement toWorld =
        World::at(origin, direction).fromSource.after(Placement::scaling(info.toWorld().steps()));
    World world = info.world.value_or(World{});
    world.fromSource = toWorld.after(info.placement.inverse());
    info.world = world;
}

void forgetPlaceIfPlain(VolumeInfo& info) {
    if (info.toWorld() == Placement::scaling(info.toWorld().steps())) {
        info.world.reset();
    }
}

PropertyValue originText(const VolumeInfo& info) {
    return info.hasPlace() ? PropertyValue(propertyNumbers(info.toWorld().apply({}))) : std::nullopt;
}

void setOrigin(VolumeInfo& info, const PropertyValue& value) {
    const std::string form = "three positions, z,y,x in micrometres, such as 0,-120.5,3mm";
    const std::vector<std::string> parts = split(value.value_or("0,0,0"), ',');
    if (parts.size() != kAxes.size()) {
        throw UsageError("must be " + form);
    }
    Vector3 origin{};
    for (const Axis axis : kAxes) {
        if (info.isPlacedWithoutUnit && !Quantity::parse(parts[axis], "").unit.empty()) {
            throw UsageError("has a unit, but the stack's voxel size has none", Remedy::SetVoxelSize,
                             "give bare numbers");
        }
        const Quantity position = Quantity::parse(parts[axis], "um");
        origin[axis] =
            requireBetween(positionInMicrometres(position.number, position.unit), -1e12, 1e12, form);
    }
    moveTo(info, origin, info.toWorld().direction());
    if (!value) {
        forgetPlaceIfPlain(info);
    }
}

PropertyValue directionText(const VolumeInfo& info) {
    if (!info.hasPlace()) {
        return std::nullopt;
    }
    const Direction rows = info.toWorld().direction();
    return join({propertyNumbers(rows[kZ]), propertyNumbers(rows[kY]), propertyNumbers(rows[kX])}, ", ");
}

void setDirection(VolumeInfo& info, const PropertyValue& value) {
    const std::vector<std::string> parts = split(value.value_or("1,0,0,0,1,0,0,0,1"), ',');
    Placement turn;
    for (std::size_t i = 0; i < 9; ++i) {
        turn.rows.at(i / 3).at(i % 3) = parts.size() == 9 ? parseNumber(parts[i]).value_or(NAN) : NAN;
    }
    if (!isUsablePlacement(turn)) {
        throw UsageError(
            "must be nine numbers, the rows z, y and x of a matrix that flattens nothing, such as -1,0,0, "
            "0,1,0, 0,0,1");
    }
    moveTo(info, info.toWorld().apply({}), turn.direction());
    if (!value) {
        forgetPlaceIfPlain(info);
    }
}

PropertyValue intervalText(const VolumeInfo& info) {
    return info.timing.interval ? PropertyValue(propertyNumber(*info.timing.interval) + "s") : std::nullopt;
}

void setInterval(VolumeInfo& info, const PropertyValue& value) {
    info.timing = {};
    if (value) {
        const Quantity time = Quantity::parse(*value, "s");
        info.timing.interval = requireBetween(toSeconds(time.number, time.unit), 1e-15, 1e12,
                                              "a time above 0, such as 30s, 2min or 500ms");
    }
}

PropertyValue recordedText(const VolumeInfo& info) {
    return info.recorded.isAll() ? "all" : "part";
}

void setRecorded(VolumeInfo& info, const PropertyValue& value) {
    if (lowercase(value.value_or("all")) == "all") {
        info.recorded = {};
    } else if (value != recordedText(info)) {
        throw UsageError("must be all");
    }
}

/// People also type "Spinning disk" and "light-sheet".
std::string asChoice(const std::string& typed) {
    std::string name = lowercase(typed);
    std::ranges::replace_if(
        name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
    return name;
}

std::vector<std::string> contentChoices() {
    return {contentName(Content::Intensity), contentName(Content::Mask), contentName(Content::Labels)};
}

std::vector<std::string> modalityChoices() {
    std::vector<std::string> names;
    for (const Modality modality : {Modality::Widefield, Modality::Confocal, Modality::SpinningDisk,
                                    Modality::LightSheet, Modality::Multiphoton}) {
        names.push_back(modalityName(modality));
    }
    return names;
}

PropertyValue contentText(const PropertyChannel& channel) {
    return contentName(channel.content);
}

void setContent(PropertyChannel& channel, const PropertyValue& value) {
    const bool isComplex = channel.dtype == DType::Complex64;
    const Content plain = isComplex ? Content::Complex : Content::Intensity;
    const std::optional<Content> content = value ? parseContent(asChoice(*value)) : plain;
    if (!content) {
        throw UsageError("is no kind of content; " + suggest(value.value_or(""), contentChoices()));
    }
    if ((*content == Content::Complex) != isComplex) {
        throw UsageError("does not fit voxels of type " + dtypeName(channel.dtype));
    }
    channel.content = *content;
}

PropertyValue modalityText(const PropertyChannel& channel) {
    return channel.optics.modality ? PropertyValue(modalityName(*channel.optics.modality)) : std::nullopt;
}

void setModality(PropertyChannel& channel, const PropertyValue& value) {
    channel.optics.modality = parseModality(asChoice(value.value_or("")));
    if (value && !channel.optics.modality) {
        throw UsageError("is no kind of microscope that Voxkiln knows; " +
                         suggest(*value, modalityChoices()));
    }
}

PropertyValue bitsText(const PropertyChannel& channel) {
    const std::optional<int> bits = channel.optics.significantBits;
    return bits ? PropertyValue(std::to_string(*bits)) : std::nullopt;
}

void setBits(PropertyChannel& channel, const PropertyValue& value) {
    const auto most = static_cast<int>(8 * componentSize(channel.dtype));
    channel.optics.significantBits.reset();
    if (value) {
        channel.optics.significantBits = static_cast<int>(requireBetween(
            parseWhole<int>(*value), 1, most, "a whole number from 1 to " + std::to_string(most)));
    }
}

double typedAperture(const std::string& text) {
    return requireBetween(parseNumber(text), 0.001, 2, "a number from 0.001 to 2, such as 1.4");
}

double typedIndex(const std::string& text) {
    return requireBetween(parseNumber(text), 1, 3, "a number from 1 to 3, such as 1.33 for water");
}

double typedWavelength(const std::string& text) {
    // No light has a wavelength that would be possible in both units.
    const Quantity length = Quantity::parse(text, parseNumber(text) > 20 ? "nm" : "um");
    return requireBetween(positionInMicrometres(length.number, length.unit), 0.1, 20,
                          "a wavelength from 100nm to 20um, such as 520nm");
}

double typedPinhole(const std::string& text) {
    const Quantity size = Quantity::parse(text, "au");
    return requireBetween(lowercase(size.unit) == "au" ? size.number : std::nullopt, 0.001, 1000,
                          "a diameter in Airy units, such as 1");
}

/// It is shown in `unit`, of which `scale` make one of the member's.
PropertyAccess<PropertyChannel> opticsNumber(std::optional<double> Optics::*member,
                                             double (*parse)(const std::string&),
                                             const std::string& unit = "", double scale = 1) {
    return {[=](const PropertyChannel& channel) {
                const std::optional<double> number = channel.optics.*member;
                return number ? PropertyValue(propertyNumber(*number * scale) + unit) : std::nullopt;
            },
            [=](PropertyChannel& channel, const PropertyValue& value) {
                channel.optics.*member = value ? std::optional(parse(*value)) : std::nullopt;
            }};
}

const std::vector<PropertyRule>& propertyRules() {
    static const std::vector<PropertyRule> kRules{
        {{"origin", "Origin",
          "Where the centre of the first voxel lies: z,y,x in micrometres, or bare numbers if the voxel size "
          "has no unit."},
         {originText, setOrigin}},
        {{"direction", "Direction",
          "Which way the stack's axes point: nine numbers, the rows z, y and x of a matrix with a column for "
          "each axis."},
         {directionText, setDirection}},
        {{"interval", "Frame interval",
          "The time from one time point to the next, such as 30s, 2min or 500ms. It replaces the file's time "
          "stamps."},
         {intervalText, setInterval}},
        {{"content", "Content", "What the values mean. Masks and labels are never blended.", true,
          contentChoices()},
         {},
         {contentText, setContent}},
        {{"modality", "Microscope", "The kind of microscope.", true, modalityChoices()},
         {},
         {modalityText, setModality}},
        {{"na", "Numerical aperture", "The objective's numerical aperture, such as 1.4.", true},
         {},
         opticsNumber(&Optics::na, typedAperture)},
        {{"immersion_index", "Immersion index",
          "The refractive index of the immersion: 1 for air, 1.33 for water, 1.518 for oil.", true},
         {},
         opticsNumber(&Optics::immersionIndex, typedIndex)},
        {{"excitation", "Excitation", "The wavelength of the illumination, such as 488nm.", true},
         {},
         opticsNumber(&Optics::excitation, typedWavelength, "nm", 1000)},
        {{"emission", "Emission", "The wavelength of the detected light, such as 520nm.", true},
         {},
         opticsNumber(&Optics::emission, typedWavelength, "nm", 1000)},
        {{"pinhole", "Pinhole", "The pinhole's diameter in Airy units.", true},
         {},
         opticsNumber(&Optics::pinhole, typedPinhole)},
        {{"significant_bits", "Significant bits",
          "The detector's bits, such as 12. They decide which value counts as saturated.", true},
         {},
         {bitsText, setBits}},
        {{"recorded",
          "Recorded region",
          "With all, every voxel counts as data, even where the file says that nothing was recorded.",
          false,
          {"all"}},
         {recordedText, setRecorded}},
    };
    return kRules;
}

struct PropertyKey {
    const PropertyRule* rule = nullptr;
    std::optional<std::int64_t> channel;
};

PropertyKey parsePropertyKey(std::string_view typed, std::int64_t channels) {
    const std::size_t at = typed.find('@');
    const std::string name = asChoice(std::string(trim(typed.substr(0, at))));
    const std::vector<PropertyRule>& rules = propertyRules();
    const auto rule =
        std::ranges::find(rules, name, [](const PropertyRule& each) { return each.property.name; });
    if (rule == rules.end()) {
        std::vector<std::string> names(rules.size());
        std::ranges::transform(stackProperties(), names.begin(), &Property::name);
        throw UsageError("a stack has no property " + quote(name) + "; " + suggest(name, names));
    }
    if (at == std::string_view::npos) {
        return {&*rule};
    }
    if (!rule->property.isPerChannel) {
        throw UsageError(quote(typed) + " names a channel, but " + name + " holds for the whole stack");
    }
    const std::int64_t channel = parseInteger(typed.substr(at + 1)).value_or(-1);
    if (channel < 0 || channel >= channels) {
        throw UsageError(
            quote(typed) + " names a channel that the stack lacks; it has " +
            (channels == 1 ? "only channel 0" : "channels 0 to " + std::to_string(channels - 1)));
    }
    return {&*rule, channel};
}

PropertyValue typedProperty(std::string_view text) {
    return lowercase(trim(text)) == kUnknownProperty ? std::nullopt : PropertyValue(trim(text));
}

void setForChannels(VolumeInfo& info, const PropertyKey& key, const std::string& text) {
    const std::vector<std::string> values = split(text, ',');
    if (values.size() != 1 && (key.channel || std::ssize(values) != info.shape.c)) {
        throw UsageError(std::string("must be one value") +
                         (key.channel || info.shape.c == 1 ? "" : ", or one for each channel") +
                         ", with a point for decimals");
    }
    std::vector<Content> contents = info.content.list(info.shape.c);
    std::vector<Optics> optics = info.optics.list(info.shape.c);
    for (std::int64_t c = key.channel.value_or(0); c <= key.channel.value_or(info.shape.c - 1); ++c) {
        PropertyChannel channel{contents[c], optics[c], info.dtype};
        key.rule->ofChannel.set(channel, typedProperty(values[c % values.size()]));
        contents[c] = channel.content;
        optics[c] = channel.optics;
    }
    info.content = PerChannel(std::move(contents));
    info.optics = PerChannel(std::move(optics));
}

}  // namespace

const std::vector<Property>& stackProperties() {
    static const std::vector<Property> kProperties = [] {
        std::vector<Property> all(propertyRules().size());
        std::ranges::transform(propertyRules(), all.begin(), &PropertyRule::property);
        return all;
    }();
    return kProperties;
}

VolumeInfo withProperties(VolumeInfo info, const Properties& properties) {
    // What is said of one channel wins over what is said of all.
    for (const bool forOneChannel : {false, true}) {
        for (const auto& [typed, text] : properties) {
            const PropertyKey key = parsePropertyKey(typed, info.shape.c);
            try {
                if (!key.rule->property.isPerChannel && !forOneChannel) {
                    key.rule->ofStack.set(info, typedProperty(text));
                } else if (key.rule->property.isPerChannel && key.channel.has_value() == forOneChannel) {
                    setForChannels(info, key, text);
                }
            } catch (const UsageError& error) {
                Problem problem = error.problem();
                problem.cause = join({key.rule->property.name, quote(text), problem.cause}, " ");
                throw UsageError(problem);
            }
        }
    }
    return info;
}

std::string propertyText(const VolumeInfo& info, std::string_view key) {
    const std::string unknown(kUnknownProperty);
    const auto [rule, channel] = parsePropertyKey(key, info.shape.c);
    if (!rule->property.isPerChannel) {
        return rule->ofStack.get(info).value_or(unknown);
    }
    std::vector<std::string> values;
    for (std::int64_t c = channel.value_or(0); c <= channel.value_or(info.shape.c - 1); ++c) {
        values.push_back(
            rule->ofChannel.get({info.content[c], info.optics[c], info.dtype}).value_or(unknown));
    }
    return std::ranges::count(values, values.front()) == std::ssize(values) ? values.front()
                                                                            : join(values, ", ");
}

}  // namespace voxkiln
