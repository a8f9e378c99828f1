#include "core/formats/planes/numbered_name.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <regex>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"

namespace voxkiln {
namespace {

constexpr std::string_view kNameDigits = "0123456789";
constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyz";

char axisOfLabel(const std::string& label) {
    static const std::map<std::string, char> kAxisOfLabel = [] {
        std::map<std::string, char> axes;
        for (const auto& [axis, labels] : std::initializer_list<std::pair<char, const char*>>{
                 {'Z', "z,zs,zstep,slice,plane"},
                 {'C', "c,ch,chan,channel,chn,w,wave"},
                 {'T', "t,tp,tm,time,timepoint,sk"},
                 {'P', "pos,position,xy,series,scene,tile,field,fov,site,stage,well"},
                 {'p', "s,f,m,r"}}) {
            for (const std::string& word : split(labels, ',')) {
                axes[word] = axis;
            }
        }
        return axes;
    }();
    const auto found = kAxisOfLabel.find(label);
    return found == kAxisOfLabel.end() ? '\0' : found->second;
}

/// The word that `text` ends in, with at most one separator after it.
std::string labelAtEnd(std::string_view text) {
    text.remove_suffix(!text.empty() && text.find_last_of("_- =.") == text.size() - 1 ? 1 : 0);
    return std::string(text.substr(text.find_last_not_of(kNameLetters) + 1));
}

/// MetaMorph puts the channel's name behind its number, up to the next underscore.
std::string_view channelAtStart(std::string_view text) {
    const std::string word = lowercase(text.substr(0, lowercase(text).find_first_not_of(kNameLetters)));
    return word.size() > 1 && axisOfLabel(word) == 0 ? text.substr(0, text.find('_')) : std::string_view();
}

/// The number with its decimals, if its label or its unit makes it a depth; else empty.
std::string_view depthAtStart(std::string_view text, const std::string& label) {
    std::size_t end = std::min(text.find_first_not_of(kNameDigits), text.size());
    if (text.substr(end).starts_with('.') && text.find_first_of(kNameDigits, end) == end + 1) {
        end = std::min(text.find_first_not_of(kNameDigits, end + 1), text.size());
    }
    const std::string unit = lowercase(text.substr(end));
    const bool isInMicrometres = unit.starts_with("um") || unit.starts_with("µm");
    return axisOfLabel(label) == 'Z' || isInMicrometres ? text.substr(0, end) : std::string_view();
}

/// Micro-Manager 1 writes "img_", the time point, the channel's name and the plane.
std::vector<NameCounter> microManagerCounters(std::string_view stem, std::size_t end) {
    const std::vector<std::string> parts = split(stem, '_');
    if (parts.size() < 4 || parts[0] != "img" || parts[1].size() != 9 || parts.back().size() != 3) {
        return {};
    }
    const std::optional<std::int64_t> time = parseInteger(parts[1]);
    const std::optional<std::int64_t> plane = parseInteger(parts.back());
    if (!time || !plane) {
        return {};
    }
    const std::string channel = join({parts.begin() + 2, parts.end() - 1}, "_");
    return {{"t", *time, "", end - stem.size() + 4, 9},
            {"channel", 0, channel, end - 4 - channel.size(), channel.size()},
            {"z", *plane, "", end - 3, 3}};
}

/// How a plate reader names its files: a row, a column, and further counters.
struct PlateScheme {
    std::regex name;
    std::vector<std::string> labels;  ///< of the groups behind the first, which is what stays the same
};

bool addPlateCounters(const std::string& stem, std::size_t end, NumberedName& name) {
    static const std::array kSchemes{
        // Opera Phenix and Operetta
        PlateScheme{std::regex(R"(()r(\d+)c(\d+)f(\d+)p(\d+)-ch(\d+)(?:sk|t)(\d+)(?:fk\d+fl\d+)?)"),
                    {"well", "well", "field", "z", "channel", "t"}},
        // CellVoyager
        PlateScheme{
            std::regex(R"((.*)_([A-Z]{1,2})(\d{2,3})_T(\d{4})F(\d{3,4})L(\d\d)A\d\dZ(\d{2,4})C(\d\d))"),
            {"well", "well", "t", "field", "series", "z", "channel"}},
        // ImageXpress, whose names may end in a GUID
        PlateScheme{
            std::regex(
                R"((.*)_([A-P])(\d\d)(?=_[sw]\d|.{36}$)(?:_s(\d+?))?(?:_w(\d))?_?(?:[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12})?)"),
            {"well", "well", "field", "channel"}}};
    std::smatch parts;
    const auto* scheme = std::ranges::find_if(
        kSchemes, [&](const PlateScheme& each) { return std::regex_match(stem, parts, each.name); });
    if (scheme == kSchemes.end()) {
        return false;
    }
    name.pattern += lowercase(parts.str(1)) + "/plate" + std::to_string(scheme - kSchemes.begin());
    for (std::size_t group = 2; group < parts.size(); ++group) {
        const std::string text = parts.str(group);
        const std::int64_t letters =
            text.empty() ? 0 : text.back() - 'A' + 1 + (text.size() > 1 ? 26 * (text.front() - 'A' + 1) : 0);
        const NameCounter& counter = name.counters.emplace_back(NameCounter{
            scheme->labels[group - 2], parseInteger(text).value_or(letters), "",
            end - stem.size() + (text.empty() ? stem.size() : parts.position(group)), text.size()});
        if (group == 2) {
            const std::int64_t row = std::max<std::int64_t>(counter.value - 1, 0);
            name.placeOnPlate = std::string(row < 26 ? 0 : 1, 'A') + static_cast<char>('A' + row % 26);
        } else if (group == 3) {
            name.placeOnPlate += text;
        } else if (counter.label == "field" && !text.empty()) {
            name.placeOnPlate += " field " + std::to_string(counter.value);
        }
    }
    return true;
}

/// `text` ends at `end` in the path.
void addCounters(std::string_view text, std::size_t end, NumberedName& name) {
    while (!text.empty()) {
        const std::string before = lowercase(text.substr(0, text.find_first_of(kNameDigits)));
        text.remove_prefix(before.size());
        std::string_view digits = text.substr(0, text.find_first_not_of(kNameDigits));
        const bool followsHyphen = before.ends_with('-');
        const std::string label = labelAtEnd(std::string_view(before).substr(
            0, before.size() - (before.ends_with("_-") || before.ends_with("=-") ? 1 : 0)));
        const std::string_view depth = digits.empty() ? digits : depthAtStart(text, label);
        digits = depth.empty() ? digits : depth;
        text.remove_prefix(digits.size());
        name.pattern += before;
        if (!digits.empty()) {
            NameCounter counter{label, parseInteger(digits).value_or(INT64_MAX)};
            counter.mayBeWavelength = lowercase(text).starts_with("nm") && counter.axis() == 0 &&
                                      counter.value >= 340 && counter.value <= 900;
            if (!depth.empty()) {
                counter.value = std::llround(std::min(parseNumber(depth).value_or(0), 1e12) * 1000);
                counter.isDepth = true;
                counter.followsHyphen = followsHyphen;
                name.pattern.resize(name.pattern.size() - (followsHyphen ? 1 : 0));
            }
            if (before.ends_with("_w")) {
                counter.channel = channelAtStart(text);
                text.remove_prefix(counter.channel.size());
            }
            counter.length = digits.size() + counter.channel.size();
            counter.begin = end - text.size() - counter.length;
            name.pattern += '0';
            name.counters.push_back(std::move(counter));
        }
    }
}

}  // namespace

char NameCounter::axis() const {
    return axisOfLabel(label);
}

NumberedName::NumberedName(std::filesystem::path file) : path(std::move(file)) {
    const std::string folder = pathToUtf8(path.parent_path()) + "/";
    addCounters(folder, folder.size(), *this);
    const std::size_t stemEnd = pathToUtf8(path).size() - pathToUtf8(path.extension()).size();
    const std::string stem = pathToUtf8(path.stem());
    if (const std::vector<NameCounter> known = microManagerCounters(stem, stemEnd); !known.empty()) {
        pattern += "img_0_0_0/";
        counters.insert(counters.end(), known.begin(), known.end());
    } else if (!addPlateCounters(stem, stemEnd, *this)) {
        addCounters(stem, stemEnd, *this);
    }
}

std::string NumberedName::textOf(std::size_t counter) const {
    return pathToUtf8(path).substr(counters[counter].begin, counters[counter].length);
}

std::filesystem::path NumberedName::with(const std::map<std::size_t, std::string>& texts) const {
    std::string name = pathToUtf8(path);
    std::for_each(texts.rbegin(), texts.rend(), [&](const auto& text) {
        name.replace(counters[text.first].begin, counters[text.first].length, text.second);
    });
    return pathFromUtf8(name);
}

std::vector<NameCounter> valuesOf(const NumberedName& file, const CounterList& counters) {
    std::vector<NameCounter> values;
    values.reserve(counters.size());
    for (const std::size_t counter : counters) {
        values.push_back(file.counters[counter]);
    }
    return values;
}

std::size_t combinations(const NamedFiles& files, const CounterList& counters) {
    std::set<std::vector<NameCounter>> distinct;
    for (const NumberedName& file : files) {
        distinct.insert(valuesOf(file, counters));
    }
    return distinct.size();
}

}  // namespace voxkiln
