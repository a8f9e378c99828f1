#include "gui/model/document/catalogue.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/base/text.h"

namespace voxkiln {
namespace {

/// With a space before each word, so that the start of one can be searched for.
std::string searchable(std::string_view text) {
    std::string words = " " + lowercase(text);
    std::ranges::replace_if(
        words, [](char letter) { return std::string_view("_-()").find(letter) != std::string_view::npos; },
        ' ');
    return words;
}

/// Lower is better. Nothing if a word is missing.
std::optional<std::ptrdiff_t> catalogueRank(const CatalogueEntry& entry, std::string_view query) {
    const std::string name = searchable(entry.name);
    const std::string label = searchable(entry.label);
    const std::string whole = searchable(trim(query));
    std::ptrdiff_t rank = whole == name || whole == label ? 0 : 1;
    for (const std::string& word : split(whole, ' ')) {
        const std::string start = " " + word;
        const auto holds = [](const std::string& text, const std::string& part) {
            return text.find(part) != std::string::npos;
        };
        const std::array places{label.starts_with(start), holds(label + name, start),
                                holds(label + name, word), holds(searchable(entry.family), start),
                                holds(searchable(entry.help), start)};
        const std::ptrdiff_t best = std::ranges::find(places, true) - places.begin();
        if (best == std::ssize(places)) {
            return {};
        }
        rank += rank == 0 ? 0 : best;
    }
    return rank;
}

}  // namespace

std::vector<CatalogueEntry> searchCatalogue(const Registry& registry, std::string_view query) {
    std::vector<CatalogueEntry> entries;
    for (const Operation& each : registry.operations()) {
        entries.push_back({each.name, each.label, each.family, each.help, &each});
    }
    const auto operations = std::ssize(entries);
    for (const Preset& each : presets()) {
        entries.push_back({each.name, each.label, "Preset", each.help, nullptr, &each});
    }
    // Whoever has no name in mind is best served by a preset.
    if (trim(query).empty()) {
        std::rotate(entries.begin(), entries.begin() + operations, entries.end());
        return entries;
    }
    std::multimap<std::ptrdiff_t, CatalogueEntry> ranked;
    for (const CatalogueEntry& entry : std::exchange(entries, {})) {
        if (const std::optional<std::ptrdiff_t> rank = catalogueRank(entry, query)) {
            ranked.emplace(*rank, entry);
        }
    }
    for (const auto& place : ranked) {
        entries.push_back(place.second);
    }
    return entries;
}

}  // namespace voxkiln
