#include "core/formats/planes/missing_files.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace voxkiln {
namespace {

using CounterTexts = std::map<std::size_t, std::string>;

/// A file for each value, in their order.
std::vector<const NumberedName*> filesByValue(const NamedFiles& files, std::size_t counter) {
    std::map<NameCounter, const NumberedName*> byValue;
    for (const NumberedName& file : files) {
        byValue.emplace(file.counters[counter], &file);
    }
    std::vector<const NumberedName*> ordered(byValue.size());
    std::ranges::transform(byValue, ordered.begin(), [](const auto& entry) { return entry.second; });
    return ordered;
}

std::filesystem::path nameOfAbsent(const NamedFiles& files, const NumberedName& model, CounterTexts texts) {
    for (std::size_t counter = 0; counter < model.counters.size(); ++counter) {
        if (!texts.contains(counter) && combinations(files, {counter}) > 1) {
            texts[counter] = "*";
        }
    }
    const std::filesystem::path path = model.with(texts);
    return path.parent_path() == model.path.parent_path() &&
                   files.front().path.parent_path() == files.back().path.parent_path()
               ? path.filename()
               : path;
}

/// A time stamp rises unevenly. If a running number rises with it, that is the one to go by.
std::size_t plainestInStepWith(const NamedFiles& files, std::size_t counter) {
    const auto span = [&](std::size_t which) {
        const std::vector<const NumberedName*> ordered = filesByValue(files, which);
        const NameCounter& last = ordered.back()->counters[which];
        return (last.value - ordered.front()->counters[which].value) / (last.isDepth ? 1000 : 1);
    };
    const std::size_t count = combinations(files, {counter});
    for (std::size_t other = 0; other < files.front().counters.size(); ++other) {
        if (other != counter && combinations(files, {other}) == count &&
            combinations(files, {counter, other}) == count && span(other) < span(counter)) {
            counter = other;
        }
    }
    return counter;
}

}  // namespace

std::optional<std::filesystem::path> missingFromGrid(const NamedFiles& files, const CounterList& counters) {
    std::set<std::vector<NameCounter>> present;
    for (const NumberedName& file : files) {
        present.insert(valuesOf(file, counters));
    }
    std::vector<std::vector<const NumberedName*>> values;
    values.reserve(counters.size());
    for (const std::size_t counter : counters) {
        values.push_back(filesByValue(files, counter));
    }
    // Of one cell more than there are files, one is empty, unless the cells have started over.
    for (std::size_t cell = 0; cell <= present.size(); ++cell) {
        std::vector<NameCounter> wanted(counters.size());
        CounterTexts texts;
        for (std::size_t rest = cell, i = counters.size(); i-- > 0; rest /= values[i].size()) {
            const NumberedName& file = *values[i][rest % values[i].size()];
            wanted[i] = file.counters[counters[i]];
            texts[counters[i]] = file.textOf(counters[i]);
        }
        if (!present.contains(wanted)) {
            return nameOfAbsent(files, files.front(), texts);
        }
    }
    return std::nullopt;
}

std::optional<std::filesystem::path> skippedByCounter(const NamedFiles& files, std::size_t counter) {
    counter = plainestInStepWith(files, counter);
    const std::vector<const NumberedName*> ordered = filesByValue(files, counter);
    const auto valueAt = [&](std::size_t place) { return ordered[place]->counters[counter].value; };
    std::int64_t stride = INT64_MAX;
    for (std::size_t place = 1; place < ordered.size(); ++place) {
        stride = std::min(stride, valueAt(place) - valueAt(place - 1));
    }
    // The last digit that is written. Steps of 2.5 um give 0, 2, 5, 7.
    std::size_t decimals = 0;
    for (const NumberedName* file : ordered) {
        const std::string text = file->textOf(counter);
        decimals = std::max(decimals, text.size() - std::min(text.find('.'), text.size() - 1) - 1);
    }
    const double whole = files.front().counters[counter].isDepth ? 1000 : 1;
    const auto digit = std::max<std::int64_t>(std::llround(whole / std::pow(10, decimals)), 1);
    const std::int64_t rounding = stride > digit ? digit : 0;
    for (std::size_t place = 1; place < ordered.size(); ++place) {
        if (valueAt(place) - valueAt(place - 1) - stride > rounding) {
            const std::int64_t skipped = valueAt(place - 1) + stride;
            std::string digits = std::to_string(std::abs(skipped) / digit);
            const std::size_t width = ordered[place - 1]->counters[counter].length - (decimals > 0 ? 1 : 0);
            digits.insert(0, std::max({width, decimals + 1, digits.size()}) - digits.size(), '0');
            digits.insert(digits.size() - decimals, decimals > 0 ? "." : "");
            const NumberedName& model = *ordered[skipped < 0 ? place - 1 : place];  // which has its sign
            return nameOfAbsent(files, model, {{counter, digits}});
        }
    }
    return std::nullopt;
}

}  // namespace voxkiln
