#include "core/formats/planes/arrangement.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/planes/missing_files.h"
#include "core/store/glob.h"

namespace voxkiln {
namespace {

struct CounterRoles {
    std::map<char, std::size_t> ofAxis;
    CounterList positions;
    CounterList unlabelled;
};

/// A few wavelengths beside another counter name channels.
char axisOfCounter(const NamedFiles& files, std::size_t counter) {
    constexpr std::size_t kMostLasers = 8;
    const bool namesLasers =
        std::ranges::all_of(
            files, [&](const NumberedName& file) { return file.counters[counter].mayBeWavelength; }) &&
        combinations(files, {counter}) <= std::min(kMostLasers, files.size() / 2);
    return namesLasers ? 'C' : files.front().counters[counter].axis();
}

void applySigns(NamedFiles& files) {
    for (std::size_t counter = 0; counter < files.front().counters.size(); ++counter) {
        const auto hasHyphen = [&](const NumberedName& file) { return file.counters[counter].followsHyphen; };
        if (!std::ranges::all_of(files, hasHyphen)) {
            for (NumberedName& file : files) {
                file.counters[counter].value *= hasHyphen(file) ? -1 : 1;
            }
        }
    }
}

/// A counter that tells no more files apart, such as a time stamp, has no role.
CounterRoles rolesOf(const NamedFiles& files) {
    const std::vector<NameCounter>& counters = files.front().counters;
    CounterRoles roles;
    if (std::ranges::any_of(files,
                            [&](const NumberedName& file) { return file.pattern != files[0].pattern; })) {
        return roles;
    }
    CounterList used;
    std::size_t distinct = 1;
    for (const char axis : {'Z', 'C', 'T', 'P', 'p', '\0'}) {
        CounterList candidates;
        for (std::size_t counter = 0; counter < counters.size(); ++counter) {
            if (axisOfCounter(files, counter) == axis) {
                candidates.push_back(counter);
            }
        }
        // Beside "ch", a "c" is a column of a plate.
        std::ranges::stable_sort(candidates, std::greater(), [&](std::size_t counter) {
            return axis == 'C' ? counters[counter].label.size() : 0;
        });
        for (const std::size_t counter : candidates) {
            used.push_back(counter);
            if (const std::size_t more = combinations(files, used); more == std::exchange(distinct, more)) {
                used.pop_back();
            } else if (axis == 0 || (axis == 'p' && used.size() == 1 && distinct == files.size())) {
                roles.unlabelled.push_back(counter);
            } else if (axis == 'P' || axis == 'p' || !roles.ofAxis.emplace(axis, counter).second) {
                roles.positions.push_back(counter);
            }
        }
    }
    return roles;
}

/// Gives unlabelled counters axes of their own if they form a full grid. Else it returns the one axis along
/// which the files that they tell apart follow one another.
char placeUnlabelled(const NamedFiles& files, std::string freeAxes, CounterRoles& roles) {
    std::size_t cells = 1;
    for (const auto& [axis, counter] : roles.ofAxis) {
        std::erase(freeAxes, axis);
        cells *= combinations(files, {counter});
    }
    if (roles.unlabelled.empty() && !roles.ofAxis.empty()) {
        return 0;
    }
    if (freeAxes.empty() && !roles.ofAxis.contains('T')) {
        freeAxes = "T";  // pieces of one time series
    } else if (freeAxes.empty() && !roles.ofAxis.contains('C')) {
        freeAxes = "C";
    }
    for (const std::size_t counter : roles.unlabelled) {
        cells *= combinations(files, {counter});
    }
    const std::size_t count = roles.unlabelled.size();
    if (count == 0 || count > freeAxes.size() || (count > 1 && cells != files.size())) {
        return freeAxes.empty() ? '\0' : freeAxes.back();
    }
    for (std::size_t i = 0; i < count; ++i) {
        roles.ofAxis[freeAxes[freeAxes.size() - count + i]] = roles.unlabelled[i];
    }
    return 0;
}

std::optional<std::filesystem::path> firstGap(const NamedFiles& files, const CounterRoles& roles) {
    CounterList counting = roles.unlabelled;
    if (counting.size() > 1) {
        const std::size_t last = counting.back();
        double cells = 1;
        for (const std::size_t counter : counting) {
            cells *= static_cast<double>(combinations(files, {counter}));
        }
        const auto filled = static_cast<double>(combinations(files, counting));
        if (std::ranges::is_sorted(files, {},
                                   [&](const NumberedName& file) { return file.counters[last].value; })) {
            counting = {last};  // of a date and a running number, the number alone counts
        } else if (2 * filled <= cells) {
            counting.clear();  // far from a grid, as hours, minutes and seconds are
        } else if (filled < cells) {
            return missingFromGrid(files, counting);
        }
    }
    for (const auto& [axis, counter] : roles.ofAxis) {
        if (axis != 'C') {  // the channels of a microscope keep their numbers when one is not used
            counting.push_back(counter);
        }
    }
    for (const std::size_t counter : counting) {
        if (auto skipped = skippedByCounter(files, counter)) {
            return skipped;
        }
    }
    return std::nullopt;
}

/// The later channels of such a position would take the numbers of others. Those from `first` on are the
/// positions of `group`.
void findLostChannels(const NamedFiles& group, std::size_t counter, std::size_t first, FileSeries& found) {
    std::map<std::int64_t, std::string> all;
    for (const NumberedName& file : group) {
        all.emplace(file.counters[counter].value, file.textOf(counter));
    }
    for (std::size_t series = first; series < found.series.size(); ++series) {
        std::map<std::int64_t, std::string> lost = all;
        for (const NumberedName& file : found.series[series]) {
            lost.erase(file.counters[counter].value);
        }
        if (!lost.empty()) {
            found.lostChannels[series] = found.series[series].front().with({{counter, lost.begin()->second}});
        }
    }
}

GapError gapAt(const std::filesystem::path& named, const std::filesystem::path& missing) {
    const FileError cause = cannotRead(
        named, "going by the numbers of its files, at least " + quotePath(missing) + " is missing");
    return GapError(cause.what(), Remedy::AllowGaps, "restore the file");
}

}  // namespace

const NamedFiles& FileSeries::choose(const std::filesystem::path& named, const OpenOptions& options) const {
    requireSeries(named, options.series, series.size());
    const NamedFiles& own = series[options.series];
    if (!options.allowGaps && lostChannels.contains(options.series)) {
        throw gapAt(named, lostChannels.at(options.series));
    }
    for (const NamedFiles& later :
         std::span(series).subspan(options.allowGaps ? series.size() : options.series + 1)) {
        if (later.front().pattern != own.front().pattern && 2 * later.size() > own.size() &&
            naturalLess(pathToUtf8(later.front().path), pathToUtf8(own.front().path))) {
            CounterRoles roles = rolesOf(later);
            placeUnlabelled(later, "TZ", roles);
            if (const std::optional<std::filesystem::path> gap = firstGap(later, roles)) {
                throw gapAt(named, *gap);
            }
        }
    }
    return own;
}

void FileSeries::addTo(FileContents& contents, int chosen) const {
    std::vector<std::string> names;
    for (const NamedFiles& files : series) {
        const std::string ofFiles =
            validUtf8(pathToUtf8(files.front().path.filename())) +
            (files.size() > 1 ? " and " + std::to_string(files.size() - 1) + " more" : "");
        names.push_back(files.front().placeOnPlate.empty() ? ofFiles : files.front().placeOnPlate);
    }
    contents.setSeries(std::move(names), chosen);
    const NamedFiles& own = series[chosen];
    const auto fuller = std::ranges::find_if(series, [&](const NamedFiles& other) {
        return other.size() > own.size() && other.front().pattern == own.front().pattern;
    });
    if (fuller != series.end()) {
        contents.notices.push_back("This position has " + std::to_string(own.size()) + " of the " +
                                   std::to_string(fuller->size()) +
                                   " files that another has, so some may be missing.");
    }
    if (!strays.empty()) {
        contents.notices.push_back(
            "Left out, for a name unlike the others: " + quotePath(strays.front().path.filename()) +
            (strays.size() > 1 ? " and " + std::to_string(strays.size() - 1) + " more." : "."));
    }
}

FileSeries splitIntoSeries(const std::vector<std::filesystem::path>& files) {
    NamedFiles all;
    std::vector<NamedFiles> groups;
    std::map<std::string, std::size_t> groupOfPattern;
    for (const std::filesystem::path& path : files) {
        const NumberedName& name = all.emplace_back(path);
        const std::size_t group = groupOfPattern.emplace(name.pattern, groups.size()).first->second;
        groups.resize(groupOfPattern.size());
        groups[group].push_back(name);
    }
    std::ranges::stable_sort(groups, std::greater(), &NamedFiles::size);

    FileSeries found;
    for (NamedFiles& group : groups) {
        applySigns(group);
        if (group.size() == 1) {
            found.strays.push_back(group.front());
            continue;
        }
        const CounterRoles roles = rolesOf(group);
        std::map<std::vector<NameCounter>, NamedFiles> byPosition;
        for (const NumberedName& file : group) {
            byPosition[valuesOf(file, roles.positions)].push_back(file);
        }
        for (auto& [position, members] : byPosition) {
            found.series.push_back(std::move(members));
        }
        if (roles.ofAxis.contains('C')) {
            findLostChannels(group, roles.ofAxis.at('C'), found.series.size() - byPosition.size(), found);
        }
    }
    // If most names follow no pattern, such as "a", "b" and "c", their order is all that there is.
    return 2 * found.strays.size() > files.size() ? FileSeries{{all}} : found;
}

FileArrangement arrangeFiles(const std::filesystem::path& named, const NamedFiles& files,
                             std::string freeAxes, bool allowGaps) {
    CounterRoles roles = rolesOf(files);
    const char sequenceAxis = placeUnlabelled(files, std::move(freeAxes), roles);
    FileArrangement arrangement;
    if (const std::optional<std::filesystem::path> gap = firstGap(files, roles)) {
        if (!allowGaps) {
            throw gapAt(named, *gap);
        }
        arrangement.notices.push_back("The numbers have gaps, the first at " + quotePath(*gap) +
                                      ". The files that are there are taken as neighbours.");
    }
    std::map<char, std::vector<NameCounter>> values;  // of each axis's counter, in order
    for (const auto& [axis, counter] : roles.ofAxis) {
        std::set<NameCounter> distinct;
        for (const NumberedName& file : files) {
            distinct.insert(file.counters[counter]);
        }
        values[axis] = {distinct.begin(), distinct.end()};
        arrangement.grid.along(axis) = std::ssize(distinct);
    }

    std::map<Index3, std::size_t> fileAt;
    std::map<Index3, std::int64_t> inSequence;
    for (std::size_t number = 0; number < files.size(); ++number) {
        PageGrid at{0, 0, 0};
        for (const auto& [axis, counter] : roles.ofAxis) {
            const std::vector<NameCounter>& known = values[axis];
            at.along(axis) =
                std::lower_bound(known.begin(), known.end(), files[number].counters[counter]) - known.begin();
        }
        if (sequenceAxis != 0) {
            at.along(sequenceAxis) = inSequence[{at.t, at.c, at.z}]++;
            std::int64_t& length = arrangement.grid.along(sequenceAxis);
            length = std::max(length, at.along(sequenceAxis) + 1);
        }
        if (const auto [other, isNew] = fileAt.emplace(Index3{at.t, at.c, at.z}, number); !isNew) {
            throw cannotRead(named, quotePath(files[other->second].path.filename()) + " and " +
                                        quotePath(files[number].path.filename()) +
                                        " name the same place in the stack; move one of them away");
        }
    }

    const PageGrid& grid = arrangement.grid;
    for (std::int64_t place = 0; place < grid.count(); ++place) {
        const PageGrid at{place / grid.z / grid.c, place / grid.z % grid.c, place % grid.z};
        const auto found = fileAt.find({at.t, at.c, at.z});
        if (found == fileAt.end()) {
            CounterList counters;
            std::ranges::transform(roles.ofAxis, std::back_inserter(counters),
                                   [](const auto& role) { return role.second; });
            if (sequenceAxis != 0) {
                counters.insert(counters.end(), roles.unlabelled.begin(), roles.unlabelled.end());
            }
            const auto hole = missingFromGrid(files, counters);
            throw cannotRead(
                named,
                "it holds " + std::to_string(files.size()) + " of " + std::to_string(grid.count()) +
                    " files: " + (hole ? quotePath(*hole) : "one") +
                    " is missing; restore it, or move the other files of that plane or time point away");
        }
        arrangement.order.push_back(found->second);
    }

    std::vector<std::string> lengths;
    for (const char axis : {'T', 'C', 'Z'}) {
        if (const std::int64_t length = arrangement.grid.along(axis); length > 1) {
            lengths.push_back(std::string(1, axis) + " (" + std::to_string(length) + ")");
        }
    }
    if (!lengths.empty()) {
        arrangement.assumedAxes = "Going by their names, the " + std::to_string(files.size()) +
                                  " files are taken as " + join(lengths, ", ") + ".";
    }
    arrangement.channelNames.resize(grid.c);
    std::ranges::transform(values['C'], arrangement.channelNames.begin(), &NameCounter::channel);
    return arrangement;
}

}  // namespace voxkiln
