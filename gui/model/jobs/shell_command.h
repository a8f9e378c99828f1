#pragma once

#include <filesystem>
#include <string>

#include "core/session/project.h"
#include "gui/model/jobs/export_plan.h"

namespace voxkiln {

enum class Shell {
    Posix,          ///< sh, bash or zsh
    CommandPrompt,  ///< Windows' cmd.exe, as typed and not in a batch file
};

/// Text that the shell hands to a program as this one argument. Throws UsageError if there is none.
std::string quoteForShell(const std::string& argument, Shell shell);
/// What a command writes.
struct ShellOutputs {
    std::filesystem::path path;
    bool compress = false;
    std::optional<DType> dtype;
    std::optional<Box3> crop;  ///< in the voxels of the last result
    std::vector<FurtherResult> further;
    bool sharded = false;
};

/// What to type so that `voxkiln` writes the results of the enabled steps. Throws UsageError.
std::string shellCommand(const Registry& registry, const StackReference& stack, const Pipeline& pipeline,
                         const ShellOutputs& outputs, Shell shell);
/// The same for an export, but that it never replaces a file.
std::string shellCommand(const Document& document, const ExportChoices& choices, Shell shell);
/// The one that this system's users are likely to have.
Shell usualShell();

}  // namespace voxkiln
