#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/cli/options.h"

// One function a command, with its arguments as they were typed. Each throws if it fails.

namespace voxkiln {

struct InfoCommand {
    InputOptions input;
    bool json = false;
};

struct OpsCommand {
    std::optional<std::string> name;
    bool json = false;
    bool markdown = false;
};

struct DevicesCommand {
    std::optional<std::string> device;
    bool json = false;
};

struct SelfTestCommand {
    std::optional<std::string> device;
};

struct SampleCommand {
    std::string output;
    bool overwrite = false;
};

/// What `run` and `batch` share.
struct ExportCommand {
    InputOptions input;
    StepOptions steps;
    ComputeOptions compute;
    bool overwrite = false;
    bool compress = false;
    bool sharded = false;
};

struct BatchCommand : ExportCommand {
    std::vector<std::string> paths;  ///< patterns or files, and last the folder for the results
    std::string format;
    std::vector<std::string> also;
    std::optional<std::string> table;
};

struct RunCommand : ExportCommand {
    std::string output;
    std::vector<std::string> also;
    std::optional<std::string> savePipeline;
    std::optional<std::string> crop;
    std::optional<std::string> part;
};

/// A run without an input file.
struct GenerateCommand : RunCommand {
    std::string generator;
};

struct ResolveCommand {
    InputOptions input;
    StepOptions steps;
    ComputeOptions compute;
    std::string output;
    bool overwrite = false;
};

struct RenderCommand {
    InputOptions input;
    StepOptions steps;
    ComputeOptions compute;
    std::string output;
    std::optional<std::string> time, channels, azimuth, elevation, perspective, frames, size, contrast, gamma,
        attenuation, crop, framesPerSecond;
    std::optional<bool> scaleBar, clock, names;
    bool montage = false;
    bool outlines = false;
    bool nearest = false;
    bool overwrite = false;
};

void execute(const InfoCommand& command);
void execute(const OpsCommand& command);
void execute(const DevicesCommand& command);
void execute(const SelfTestCommand& command);
void execute(const SampleCommand& command);
void execute(const RunCommand& command);
void execute(const GenerateCommand& command);
void execute(const BatchCommand& command);
void execute(const ResolveCommand& command);
void execute(const RenderCommand& command);

}  // namespace voxkiln
