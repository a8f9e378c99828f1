#pragma once

#include <set>

#include "core/jobs/batch.h"

// What a batch reads.

namespace voxkiln {

struct MatchedInputs {
    std::vector<std::filesystem::path> inputs;
    std::vector<std::filesystem::path> ownResults;  ///< that were left out
};

/// The files that `patterns` name or match, less the results that an earlier run has put into `folder`.
/// Throws FileError for a pattern that matches nothing.
MatchedInputs matchBatchInputs(const std::vector<std::filesystem::path>& patterns,
                               const std::filesystem::path& folder, const std::string& extension);

struct SeriesOfInput {
    int begin = 0;
    int end = 0;
    std::shared_ptr<const Source> first;  ///< null if it cannot be opened
    std::vector<std::string> names;       ///< of all its series, if it has several
    std::shared_ptr<const FolderSurvey> survey;
    std::map<std::string, Shape> joinedTiles;  ///< by name

    std::shared_ptr<const Source> open(const BatchRequest& request, const std::filesystem::path& input,
                                       int series);
};

SeriesOfInput seriesToDo(const BatchRequest& request, const std::filesystem::path& input);

/// Every file and folder that the inputs and the steps of a batch are read from.
class FilesReadByBatch {
public:
    FilesReadByBatch(const Registry& registry, const BatchRequest& request, const Pipeline& pipeline,
                     const JobControl& control);

    /// Whether `path` is one of them, holds one, or lies beside a stack whose files cannot be told.
    bool mayInclude(const std::filesystem::path& path) const;

private:
    void add(const std::filesystem::path& stack, const OpenOptions& options);

    std::set<std::filesystem::path> files_;
    std::set<std::filesystem::path> foldersInDoubt_;
};

}  // namespace voxkiln
