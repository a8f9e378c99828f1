#pragma once

#include <filesystem>
#include <string>

#include "core/session/project.h"

namespace voxkiln {

enum class Shell {
    Posix,          ///< sh, bash or zsh
    CommandPrompt,  ///< Windows' cmd.exe, as typed and not in a batch file
};

/// Text that the shell hands to a program as this one argument. Throws UsageError if there is none.
std::string quoteForShell(const std::string& argument, Shell shell);
/// What to type so that `voxkiln` writes the result of the enabled steps to `output`. Throws UsageError.
std::string shellCommand(const Registry& registry, const StackReference& stack, const Pipeline& pipeline,
                         const std::filesystem::path& output, Shell shell);

}  // namespace voxkiln
