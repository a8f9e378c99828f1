#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ops/registry.h"

namespace voxkiln {

inline constexpr std::string_view kSourceId = "source";
inline constexpr std::size_t kMostSteps = 1000;

struct Step {
    std::string operation;
    std::string id;       ///< empty means "step" and its position, from 1
    std::string input;    ///< an earlier id, "source" or a file; empty means the last volume before this step
    bool enabled = true;  ///< a disabled step passes its input on
    /// Values as text, by parameter name. The key "sigma@1" overrides "sigma" for channel 1.
    std::map<std::string, std::string> settings;

    bool operator==(const Step&) const = default;
};

struct Pipeline {
    std::vector<Step> steps;

    /// The id that the step at `index` goes by.
    std::string idOf(std::size_t index) const;
    /// Without the steps after the one at `index`.
    Pipeline upTo(std::size_t index) const {
        return {{steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(index) + 1}};
    }
    bool operator==(const Pipeline&) const = default;
};

/// Whether an input names a file and not a step: it has a dot or a slash, which no id does.
bool namesFile(std::string_view reference);

/// "sigma", or "sigma@1".
struct SettingKey {
    std::string name;
    std::optional<std::int64_t> channel;

    static SettingKey parse(std::string_view key);
};

/// What the step sets `name` to in this channel; empty if it does not.
std::string settingFor(const Step& step, const std::string& name, std::int64_t channel);

/// Checks what can be checked without a stack, and returns the step with canonical names and values.
/// Throws UsageError.
Step checkedStep(const Registry& registry, const Step& step);

/// Whether any step, even a disabled one, would run code that came with the pipeline.
bool holdsUserCode(const Registry& registry, const Pipeline& pipeline);

/// Reads and checks "NAME key=value ...". A value with spaces goes in single or double quotes.
Step parseStep(const Registry& registry, std::string_view text);
/// The text that parseStep reads back.
std::string formatStep(const Step& step);

}  // namespace voxkiln
