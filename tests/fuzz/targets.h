#pragma once

#include <string>
#include <string_view>

namespace voxkiln {

/// Gives the input to a parser, and uses what comes out. False if it was refused with one of our errors; any
/// other exception is a finding.
using FuzzTarget = bool (*)(std::string_view input);

/// Throws UsageError, which lists the names, for an unknown one.
FuzzTarget fuzzTargetNamed(const std::string& name);

}  // namespace voxkiln
