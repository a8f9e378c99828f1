#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/formats/open.h"
#include "core/pipeline/evaluator.h"

namespace voxkiln {

/// A further result of each input, which is named NAME-STEP and the extension.
struct BatchExtra {
    std::string step;  ///< its id
    std::string extension;
};

struct BatchRequest {
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path folder;  ///< made if need be
    /// Empty keeps each input's format if we write it, and else is ".ome.tif". A table always gets ".csv".
    std::string extension;
    Pipeline pipeline;
    OpenOptions open;
    bool everySeries = true;                      ///< or only that of `open`
    std::vector<std::filesystem::path> alsoRead;  ///< never overwritten, as is all that inputs and steps read
    bool overwrite = false;  ///< replaces outputs that this job has not made; its own are skipped anyway
    bool compress = false;
    bool sharded = false;
    /// If set, it gives each input its own steps, in place of `pipeline`.
    std::function<Pipeline(const std::shared_ptr<const Source>&)> pipelineFor;
    std::vector<BatchExtra> extras;
    std::optional<std::filesystem::path> table;  ///< a CSV file that joins the tables of all inputs

    OpenOptions optionsFor(int series) const {
        OpenOptions options = open;
        options.series = series;
        return options;
    }
};

struct BatchOutcome {
    enum class Status { Done, Skipped, Failed };

    std::filesystem::path input;
    std::filesystem::path output;
    int series = 0;
    std::string seriesName;  ///< empty if the input has only one
    Status status = Status::Failed;
    Problem problem;  ///< why it failed
    std::vector<std::string> notices;
    std::vector<std::pair<std::filesystem::path, Status>> extras;  ///< `status` is that of `output` alone
};

/// Exports one input after another, and goes on after one that fails. An output is skipped if the same steps
/// have made it from the same input. `evaluator` may be null if no step is enabled. Progress is that of the
/// whole batch, and `onOutcome` is called after each series of each input. Throws Cancelled, or before it
/// starts for a bad folder or extension, or for steps that do not give the table or the extras. Returns how
/// many results the table has joined. It leaves out those that failed, and is not written if all did.
std::size_t runBatch(Evaluator* evaluator, const Registry& registry, const BatchRequest& request,
                     const JobControl& control,
                     const std::function<void(std::size_t input, const BatchOutcome&)>& onOutcome);

}  // namespace voxkiln
