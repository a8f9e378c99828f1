#include "core/jobs/batch_inputs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/zarr/zarr.h"
#include "core/jobs/batch_names.h"
#include "core/jobs/job_key.h"
#include "core/jobs/job_manifest.h"
#include "core/pipeline/pipeline_json.h"
#include "core/store/glob.h"
#include "core/store/paths.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

/// Tells what a batch has written into a folder from what else is there.
class EarlierResults {
public:
    explicit EarlierResults(const fs::path& folder) : folder_(trueNameOf(folder)) {}

    /// Whether it is a result, a part of one, or the folder itself with nothing else in it.
    bool include(const fs::path& path) {
        const fs::path inside = trueNameOf(path).lexically_relative(folder_);
        if (inside == ".") {
            return std::ranges::all_of(listFolder(folder_),
                                       [&](const fs::path& entry) { return isResult(entry); });
        }
        return !inside.empty() && *inside.begin() != ".." && isResult(folder_ / *inside.begin());
    }

private:
    bool isResult(const fs::path& entry) {
        if (!known_.contains(entry)) {
            known_[entry] = isWorkFolder(entry) || isResultOfAnyJob(entry);
        }
        return known_[entry];
    }

    fs::path folder_;
    std::map<fs::path, bool> known_;
};

struct MatchedInput {
    fs::path path;
    bool byPattern = false;
    bool isResult = false;
};

bool isNamedAfter(const fs::path& result, const std::set<std::string>& stems) {
    const std::string stem = outputStems({result}).front();
    // A further result has a dash and the id of its step behind that name.
    for (std::size_t end = stem.size(); end != std::string::npos && end > 0; end = stem.rfind('-', end - 1)) {
        const std::string name = stem.substr(0, end);
        if (stems.contains(name) || stems.contains(name.substr(0, name.rfind("_series")))) {
            return true;
        }
    }
    return false;
}

std::shared_ptr<const Source> openIfPossible(const fs::path& input, const OpenOptions& options) {
    try {
        return openSource(input, options);
    } catch (const std::exception&) {
        return nullptr;  // reported when its turn comes
    }
}

}  // namespace

MatchedInputs matchBatchInputs(const std::vector<fs::path>& patterns, const fs::path& folder,
                               const std::string& extension) {
    EarlierResults results(folder);
    std::vector<MatchedInput> all;
    for (const fs::path& pattern : patterns) {
        const bool expands = isPattern(pattern);
        const std::vector<fs::path> matches = expands ? expandGlob(pattern) : std::vector{pattern};
        if (matches.empty()) {
            throw FileError("no file matches " + quotePath(pattern));
        }
        for (const fs::path& path : matches) {
            all.push_back({path, expands, results.include(path)});
        }
    }
    // Someone who names nothing but results means to work on them, as when converting them.
    const bool onlyResults = std::ranges::all_of(all, &MatchedInput::isResult);
    std::vector<fs::path> raw;
    for (MatchedInput& input : all) {
        input.isResult =
            input.isResult && (!onlyResults || (!extension.empty() && hasExtension(input.path, extension)));
        if (!input.isResult) {
            raw.push_back(input.path);
        }
    }
    // A shell may have expanded the pattern, so a result that is named counts too, if these inputs give it.
    const std::vector<std::string> stems = outputStems(raw);
    const std::set<std::string> distinctStems(stems.begin(), stems.end());
    MatchedInputs matched;
    for (const MatchedInput& input : all) {
        if (input.isResult && !raw.empty() &&
            (input.byPattern || trueNameOf(input.path) == trueNameOf(folder) ||
             isNamedAfter(input.path, distinctStems))) {
            matched.ownResults.push_back(input.path);
        } else {
            matched.inputs.push_back(input.path);
        }
    }
    return matched;
}

std::shared_ptr<const Source> SeriesOfInput::open(const BatchRequest& request, const fs::path& input,
                                                  int series) {
    OpenOptions options = request.optionsFor(series);
    options.survey = &survey;
    return first ? std::exchange(first, nullptr) : openSource(input, options);
}

SeriesOfInput seriesToDo(const BatchRequest& request, const fs::path& input) {
    const int begin = request.everySeries ? 0 : request.open.series;
    SeriesOfInput series{begin, begin + 1, openIfPossible(input, request.optionsFor(begin))};
    // The first may be the only one that is damaged, or of a kind that we cannot read.
    if (const auto any = series.first || !request.everySeries
                             ? series.first
                             : openIfPossible(input, request.optionsFor(1))) {
        series.names = any->origin().seriesNames;
    }
    if (request.everySeries) {
        series.end = std::max(static_cast<int>(series.names.size()), 1);
        // The labels in an OME-Zarr or HDF5 file come last. They are results, and not further stacks.
        const auto holdsLabels = [&](const std::string& name) {
            return isZarr(input) ? ("/" + name).find("/labels/") != std::string::npos
                                 : name.ends_with("/label") || name.ends_with("/labels");
        };
        while (series.end > 1 && holdsLabels(series.names[series.end - 1])) {
            --series.end;
        }
    }
    return series;
}

FilesReadByBatch::FilesReadByBatch(const Registry& registry, const BatchRequest& request,
                                   const Pipeline& pipeline, const JobControl& control) {
    std::ranges::transform(request.alsoRead, std::inserter(files_, files_.end()), trueNameOf);
    withFilesChanged(registry, pipeline, [&](const fs::path& file) {
        add(file, request.open.allowances());
        return file;
    });
    for (const fs::path& input : request.inputs) {
        control.throwIfCancelled();
        add(input, request.optionsFor(0));
    }
}

void FilesReadByBatch::add(const fs::path& stack, const OpenOptions& options) {
    // All series count, because one that is not asked for is raw data too.
    OpenOptions next = options;
    std::set<fs::path> seen;
    for (std::size_t count = 1; std::cmp_less(next.series, count); ++next.series) {
        if (const std::shared_ptr<const Source> source = openIfPossible(stack, next)) {
            const Origin origin = source->origin();
            for (const fs::path& file : origin.files) {
                if (seen.insert(file).second) {
                    files_.insert(trueNameOf(file));
                }
            }
            count = origin.seriesNames.size();
        } else {
            std::error_code ignored;
            const fs::path name = trueNameOf(stack);
            foldersInDoubt_.insert(fs::is_directory(name, ignored) ? name : name.parent_path());
        }
    }
}

bool FilesReadByBatch::mayInclude(const fs::path& path) const {
    const fs::path name = trueNameOf(path);
    // What lies in a folder comes right after it.
    const auto next = files_.lower_bound(name);
    return (next != files_.end() && std::ranges::mismatch(name, *next).in1 == name.end()) ||
           (foldersInDoubt_.contains(name.parent_path()) && !isWorkFolder(name) && !isResultOfAnyJob(name));
}

}  // namespace voxkiln
