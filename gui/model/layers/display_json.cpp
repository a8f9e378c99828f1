// Display as it is stored in project files. The names here must keep their meaning for ever.

#include <QJsonArray>
#include <QJsonObject>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ops/render/colour_map.h"
#include "gui/model/layers/display.h"

namespace voxkiln {
namespace display_json {

// In the order of the enumerations.
constexpr std::array kFillings{"xy", "xz", "yz", "3d", "none"};
constexpr std::array kComparisons{"left_and_right", "above_and_below", "side_by_side",
                                  "difference",     "after_only",      "layers_beside"};
constexpr std::array kRenderings{"maximum", "attenuated", "composite"};
constexpr std::array kAutoContrasts{"off", "stack", "plane"};

constexpr std::array kSwitches{std::pair("side_views", &ViewOptions::sideViews),
                               std::pair("crosshair", &ViewOptions::crosshair),
                               std::pair("scale_bar", &ViewOptions::scaleBar),
                               std::pair("own_contrast_for_preview", &ViewOptions::stretchResult),
                               std::pair("preview_in_3d", &ViewOptions::volumeShowsResult),
                               std::pair("outlines", &ViewOptions::outlinesObjects),
                               std::pair("clip_to_crop", &ViewOptions::clipToCrop)};

constexpr Interval kUnit{0, 1};
constexpr Interval kIndices{0, kLongestAxis};

/// A value, and its name for messages.
class Field {
public:
    Field(QJsonValue value, std::string name) : value_(std::move(value)), name_(std::move(name)) {}

    [[noreturn]] void refuse(const std::string& expected) const {
        throw UsageError("the display setting " + quote(name_) + " must be " + expected +
                         "; correct it or remove it");
    }

    bool isNull() const { return value_.isNull(); }
    std::string text() const { return value_.toString().toStdString(); }

    bool truth() const {
        if (!value_.isBool()) {
            refuse("true or false");
        }
        return value_.toBool();
    }

    double number(const Interval& limits = {}) const {
        const double number = value_.toDouble(NAN);
        if (!std::isfinite(number) || number < limits.low || number > limits.high) {
            refuse(std::isfinite(limits.low)
                       ? "a number from " + formatNumber(limits.low) + " to " + formatNumber(limits.high)
                       : "a number");
        }
        return number;
    }

    std::int64_t whole(const Interval& limits = kIndices) const {
        const double value = number(limits);
        if (value != std::floor(value)) {
            refuse("a whole number");
        }
        return static_cast<std::int64_t>(value);
    }

    template <class Enumeration, std::size_t Count>
    Enumeration choice(const std::array<const char*, Count>& names) const {
        const auto found = std::find(names.begin(), names.end(), text());
        if (found == names.end()) {
            refuse("one of " + join({names.begin(), names.end()}, ", "));
        }
        return static_cast<Enumeration>(found - names.begin());
    }

    std::vector<Field> items(qsizetype fewest, qsizetype most) const {
        const QJsonArray array = value_.toArray();
        if (!value_.isArray() || array.size() < fewest || array.size() > most) {
            refuse("a list of " + std::to_string(fewest) +
                   (most > fewest ? " to " + std::to_string(most) : "") + " items");
        }
        std::vector<Field> fields;
        for (const auto& item : array) {
            fields.emplace_back(item, name_);
        }
        return fields;
    }

    using Readers = std::map<std::string, std::function<void(const Field&)>>;

    /// Hands each member of an object to the reader of that name.
    void read(const Readers& readers) const {
        if (!value_.isObject()) {
            refuse("a set of named fields");
        }
        const QJsonObject object = value_.toObject();
        for (auto member = object.begin(); member != object.end(); ++member) {
            const std::string key = member.key().toStdString();
            if (!readers.contains(key)) {
                std::vector<std::string> known;
                for (const auto& reader : readers) {
                    known.push_back(reader.first);
                }
                throw UsageError("there is no display setting " + quote(key) + "; " + suggest(key, known));
            }
            readers.at(key)({member.value(), key});
        }
    }

private:
    QJsonValue value_;
    std::string name_;
};

QJsonArray listOf(const Vector3& point) {
    return {point[kZ], point[kY], point[kX]};
}

Vector3 pointFrom(const Field& field, const Index3& size) {
    const std::vector<Field> parts = field.items(3, 3);
    Vector3 point{};
    for (const Axis axis : kAxes) {
        point[axis] = std::min(parts[axis].number(kIndices), static_cast<double>(size[axis] - 1));
    }
    return point;
}

OpacityCurve curveFrom(const Field& field) {
    OpacityCurve curve;
    for (const Field& point : field.items(2, 256)) {
        const std::vector<Field> parts = point.items(2, 2);
        curve.push_back({parts[0].number(kUnit), parts[1].number(kUnit)});
    }
    if (!std::ranges::is_sorted(curve, {}, &OpacityPoint::brightness)) {
        field.refuse("in the order of rising brightness");
    }
    return curve;
}

QJsonObject saved(std::int64_t channel, const ChannelLook& look) {
    QJsonArray opacity;
    for (const OpacityPoint& point : look.opacity) {
        opacity.append(QJsonArray{point.brightness, point.opacity});
    }
    return {{"channel", static_cast<qint64>(channel)},
            {"colour_map", QString::fromStdString(look.colourMap)},
            {"contrast", QJsonArray{look.contrast.low, look.contrast.high}},
            {"auto_contrast", kAutoContrasts.at(static_cast<std::size_t>(look.autoContrast))},
            {"gamma", look.gamma},
            {"opacity", opacity}};
}

/// Changes `look`. Returns the channel, and whether a contrast was given.
std::pair<std::int64_t, bool> readLook(const Field& entry, ChannelLook& look) {
    std::int64_t channel = -1;
    bool hasContrast = false;
    entry.read({{"channel", [&](const Field& field) { channel = field.whole(); }},
                {"colour_map",
                 [&](const Field& field) {
                     look.colourMap = field.text();
                     if (!ColourMap::exists(look.colourMap)) {
                         field.refuse("the name of a colour map, such as grey, or a colour such as #ff8000");
                     }
                 }},
                {"contrast",
                 [&](const Field& field) {
                     const std::vector<Field> ends = field.items(2, 2);
                     look.contrast = {ends[0].number(), ends[1].number()};
                     hasContrast = true;
                     if (look.contrast.low >= look.contrast.high) {
                         field.refuse("a low value and a higher one");
                     }
                 }},
                {"auto_contrast",
                 [&](const Field& field) { look.autoContrast = field.choice<AutoContrast>(kAutoContrasts); }},
                {"gamma", [&](const Field& field) { look.gamma = field.number(kGammaLimits); }},
                {"opacity", [&](const Field& field) { look.opacity = curveFrom(field); }}});
    if (channel < 0) {
        entry.refuse("a list in which each item names its 'channel'");
    }
    return {channel, hasContrast};
}

Field::Readers optionReaders(ViewOptions& options, const Index3& size) {
    Field::Readers readers{
        {"filling_view", [&](const Field& field) { options.filling = field.choice<Filling>(kFillings); }},
        {"comparison",
         [&](const Field& field) { options.comparison = field.choice<Comparison>(kComparisons); }},
        {"split", [&](const Field& field) { options.split = field.number(kUnit); }},
        {"rendering", [&](const Field& field) { options.rendering = field.choice<Rendering>(kRenderings); }},
        {"attenuation", [&](const Field& field) { options.attenuation = field.number(kUnit); }},
        {"frames_per_second",
         [&](const Field& field) {
             options.framesPerSecond = static_cast<int>(field.whole({1, Display::kMostFramesPerSecond}));
         }},
        {"profile_width",
         [&](const Field& field) {
             options.profileWidth = static_cast<int>(field.whole({1, Display::kWidestProfile}));
         }},
        {"profile", [&](const Field& field) {
             options.profile.reset();
             if (!field.isNull()) {
                 const std::vector<Field> ends = field.items(2, 2);
                 options.profile = {pointFrom(ends[0], size), pointFrom(ends[1], size)};
             }
         }}};
    for (const auto& [name, member] : kSwitches) {
        readers[name] = [&value = options.*member](const Field& field) { value = field.truth(); };
    }
    return readers;
}

}  // namespace display_json

QJsonObject Display::save() const {
    using namespace display_json;
    const ViewOptions& options = state_.options;
    QJsonArray position;
    QJsonArray shown;
    QJsonArray looks;
    for (const std::int64_t index : state_.position) {
        position.append(static_cast<qint64>(index));
    }
    for (const std::int64_t channel : state_.shown) {
        shown.append(static_cast<qint64>(channel));
    }
    for (const auto& [number, channel] : state_.channels) {
        looks.append(saved(number, channel.look));
    }
    QJsonObject all{{"time_point", static_cast<qint64>(state_.frame.t)},
                    {"selected_channel", static_cast<qint64>(state_.frame.c)},
                    {"shown_channels", shown},
                    {"position", position},
                    {"looks", looks},
                    {"filling_view", kFillings.at(static_cast<std::size_t>(options.filling))},
                    {"comparison", kComparisons.at(static_cast<std::size_t>(options.comparison))},
                    {"split", options.split},
                    {"rendering", kRenderings.at(static_cast<std::size_t>(options.rendering))},
                    {"attenuation", options.attenuation},
                    {"frames_per_second", options.framesPerSecond},
                    {"profile_width", options.profileWidth},
                    {"profile", QJsonValue()}};
    if (options.profile) {
        all["profile"] = QJsonArray{listOf(options.profile->from), listOf(options.profile->to)};
    }
    for (const auto& [name, member] : kSwitches) {
        all[name] = options.*member;
    }
    return all;
}

void Display::restore(const QJsonObject& saved) {
    using display_json::Field;
    constexpr qsizetype kMostLooks = 65536;
    const Shape& shape = stack_.shape;
    State state = state_;
    Field::Readers readers = display_json::optionReaders(state.options, shape.space);
    readers["time_point"] = [&](const Field& field) { state.frame.t = std::min(field.whole(), shape.t - 1); };
    readers["selected_channel"] = [&](const Field& field) { state.frame.c = field.whole(); };
    readers["position"] = [&](const Field& field) {
        const std::vector<Field> indices = field.items(3, 3);
        for (const Axis axis : kAxes) {
            state.position[axis] = std::min(indices[axis].whole(), shape.space[axis] - 1);
        }
    };
    readers["shown_channels"] = [&](const Field& field) {
        state.shown.clear();
        for (const Field& item : field.items(1, kMostChannelsShown)) {
            state.shown.push_back(std::min(item.whole(), channelCount() - 1));
        }
        std::ranges::sort(state.shown);
        state.shown.erase(std::unique(state.shown.begin(), state.shown.end()), state.shown.end());
    };
    readers["looks"] = [&](const Field& field) {
        for (const Field& entry : field.items(0, kMostLooks)) {
            // Once to learn whose look it is, and once more to change that.
            ChannelLook unused;
            if (const auto [number, hasContrast] = display_json::readLook(entry, unused);
                number < channelCount()) {
                Channel& channel = channelIn(state, number);
                display_json::readLook(entry, channel.look);
                channel.fittedToStack = channel.fittedToStack || hasContrast;
            }
        }
    };
    Field(saved, "display").read(readers);
    if (!std::ranges::binary_search(state.shown, state.frame.c)) {
        state.frame.c = state.shown.front();
    }
    if (layers_.empty() && state.options.comparison == Comparison::LayersBeside) {
        state.options.comparison = Comparison::LeftAndRight;
    }
    state_ = std::move(state);
    announceAll();
}

}  // namespace voxkiln
