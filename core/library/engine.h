#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/job_control.h"
#include "core/library/steps.h"
#include "core/volume/source.h"
#include "core/volume/table.h"

namespace voxkiln {

/// What is left unset is decided as on the command line.
struct EngineOptions {
    std::optional<int> device;            ///< as `voxkiln devices` numbers them
    std::optional<std::uint64_t> memory;  ///< the most bytes that steps may use
};

struct JobOptions {
    std::optional<Box> box;  ///< of the result; all of it if unset
    /// Stand-ins for files that steps name. A file's name has a dot or a slash: "subtract other=./dark".
    std::map<std::string, std::shared_ptr<const Source>> files;
    JobControl control;
    bool overwrite = false;  ///< for Engine::write
    bool compress = false;   ///< likewise
    bool sharded = false;    ///< likewise
};

struct JobResult {
    Volume volume;                     ///< if the last step gives a volume
    Table table;                       ///< if it gives a table
    std::vector<std::string> notices;  ///< such as clipping, a sentence each
};

/// An open device that runs steps, in tiles that fit its memory. Opening takes time, so keep one for many
/// jobs. One thread at a time may use it. Failures throw an Error, after which it stays usable.
class Engine {
public:
    explicit Engine(const EngineOptions& options = {});
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    std::string deviceName() const;

    JobResult run(const Volume& input, const Steps& steps, const JobOptions& options = {});
    /// `input` may be null if the first step is a generator.
    JobResult run(const std::shared_ptr<const Source>& input, const Steps& steps,
                  const JobOptions& options = {});
    /// Streams the result to a file, whose extension picks the format. Returns the notices.
    std::vector<std::string> write(const std::shared_ptr<const Source>& input, const Steps& steps,
                                   const std::filesystem::path& path, const JobOptions& options = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace voxkiln
