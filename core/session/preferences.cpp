#include "core/session/preferences.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/platform.h"
#include "core/base/text.h"
#include "core/device/images.h"
#include "core/fft/plans.h"
#include "core/pipeline/evaluator.h"
#include "core/pipeline/strict_json.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

constexpr int kPreferencesVersion = 1;
constexpr std::uint64_t kLargestPreferencesFile = 64 << 10;
// In the order of their enumerations.
constexpr std::array<std::string_view, 3> kPreferredFftNames{"auto", "vkfft", "clfft"};
constexpr std::array<std::string_view, 2> kThemeNames{"dark", "light"};
constexpr std::array<std::string_view, 2> kWheelNames{"slices", "zoom"};

/// The fields of a preferences file. One that is missing or null keeps its default.
class PreferenceFields {
public:
    explicit PreferenceFields(fs::path path) : path_(std::move(path)) {
        double version = 0;
        try {
            document_ = parseStrictJson(readTextFile(path_, kLargestPreferencesFile));
            const StrictJson* field = find("version");
            version = field != nullptr ? jsonNumber(*field).value_or(0) : 0;
            // First, because a newer version may have keys that we do not know.
            if (version > kPreferencesVersion) {
                throw unusable("come from a newer version of Voxkiln");
            }
            requireOnlyFields(document_, {"version", "device", "more_devices", "storage", "fft", "memory",
                                          "cache_percent", "theme", "wheel"});
        } catch (const UsageError& error) {
            throw unusable(std::string("cannot be used (") + error.what() + ")");
        }
        if (version != kPreferencesVersion) {
            throw unusable("have no \"version\" number");
        }
    }

    std::vector<std::string> texts(const std::string& key) const {
        const StrictJson* field = find(key);
        if (field == nullptr) {
            return {};
        }
        if (!field->is_array() ||
            !std::all_of(field->begin(), field->end(), std::mem_fn(&StrictJson::is_string))) {
            throw isNot(key, "a list of texts in [ ]");
        }
        std::vector<std::string> found;
        for (const StrictJson& item : *field) {
            found.emplace_back(trim(item.get<std::string>()));
        }
        return found;
    }

    std::optional<std::string> text(const std::string& key) const {
        const StrictJson* field = find(key);
        if (field != nullptr && !field->is_string()) {
            throw isNot(key, "text");
        }
        return field != nullptr ? std::optional(std::string(trim(field->get<std::string>()))) : std::nullopt;
    }

    /// The first name is the default.
    template <class Choice>
    Choice choice(const std::string& key, std::span<const std::string_view> names) const {
        const auto found = std::ranges::find(names, lowercase(text(key).value_or(std::string(names[0]))));
        if (found == names.end()) {
            throw isNot(key, "one of " + join({names.begin(), names.end()}, ", "));
        }
        return static_cast<Choice>(found - names.begin());
    }

    std::optional<std::uint64_t> bytes(const std::string& key, std::uint64_t least) const {
        const StrictJson* field = find(key);
        if (field == nullptr) {
            return {};
        }
        const std::optional<std::uint64_t> count = parseBytes(spelling(*field));
        if (count.value_or(0) < least) {
            throw isNot(key, "a size of at least " + formatBytes(least));
        }
        return count;
    }

    std::optional<int> wholeNumber(const std::string& key, int most) const {
        const StrictJson* field = find(key);
        if (field == nullptr) {
            return {};
        }
        const double number = parseNumber(trim(spelling(*field))).value_or(-1);
        if (number < 0 || number > most || number != std::floor(number)) {
            throw isNot(key, "a whole number from 0 to " + std::to_string(most));
        }
        return static_cast<int>(number);
    }

private:
    /// So that a number reads the same with and without quotes.
    static std::string spelling(const StrictJson& field) {
        return field.is_string() ? field.get<std::string>() : field.is_number() ? field.dump() : "";
    }

    const StrictJson* find(const std::string& key) const {
        const auto field = document_.find(key);
        return field == document_.end() || field->is_null() ? nullptr : &*field;
    }

    FileError unusable(const std::string& cause) const {
        return FileError{"the preferences in " + quotePath(path_) + " " + cause +
                         "; correct that file, or delete it to return to the defaults"};
    }

    FileError isNot(const std::string& key, const std::string& expected) const {
        return unusable("have a \"" + key + "\" that is not " + expected);
    }

    fs::path path_;
    StrictJson document_;
};

}  // namespace

void ComputeSettings::applyTo(Context& context) const {
    context.images().setStorage(storage);
    context.attachment<FftPlans>().prefer(fftLibrary);
}

MemoryBudget ComputeSettings::budgetFor(const DeviceInfo& device) const {
    return budgetsFor({device}).front();
}

std::vector<MemoryBudget> ComputeSettings::budgetsFor(const std::vector<DeviceInfo>& devices) const {
    std::vector<MemoryBudget> budgets = MemoryBudget::forDevices(devices, memory);
    for (MemoryBudget& budget : budgets) {
        budget.cacheShare = cachePercent / 100.0;
    }
    return budgets;
}

fs::path preferencesPath() {
    const fs::path folder = configDirectory();
    return folder.empty() ? folder : folder / "preferences.json";
}

Preferences loadPreferences(const fs::path& path) {
    std::error_code ignored;
    if (!fs::exists(path, ignored)) {
        return {};
    }
    const PreferenceFields fields(path);
    return {.device = fields.text("device"),
            .compute = {.storage = fields.choice<Storage>("storage", kStorageNames),
                        .fftLibrary = fields.choice<FftLibrary>("fft", kPreferredFftNames),
                        .memory = fields.bytes("memory", kLeastPreferredMemory),
                        .cachePercent = fields.wholeNumber("cache_percent", kMostCachePercent)
                                            .value_or(ComputeSettings{}.cachePercent)},
            .theme = fields.choice<Theme>("theme", kThemeNames),
            .wheelZooms = fields.choice<bool>("wheel", kWheelNames),
            .moreDevices = fields.texts("more_devices")};
}

void savePreferences(const Preferences& preferences, const fs::path& path) {
    using Json = nlohmann::json;
    if (path.empty()) {
        throw FileError("cannot save the preferences: the system names no home folder");
    }
    std::error_code reportedByTheWrite;
    fs::create_directories(path.parent_path(), reportedByTheWrite);
    const auto nameOf = [](auto choice, const auto& names) {
        return std::string(names.at(static_cast<std::size_t>(choice)));
    };
    const ComputeSettings& compute = preferences.compute;
    const Json document{{"version", kPreferencesVersion},
                        {"device", preferences.device ? Json(validUtf8(*preferences.device)) : Json()},
                        {"more_devices", preferences.moreDevices},
                        {"storage", nameOf(compute.storage, kStorageNames)},
                        {"fft", nameOf(compute.fftLibrary, kPreferredFftNames)},
                        {"memory", compute.memory ? Json(*compute.memory) : Json()},
                        {"cache_percent", compute.cachePercent},
                        {"theme", nameOf(preferences.theme, kThemeNames)},
                        {"wheel", nameOf(preferences.wheelZooms, kWheelNames)}};
    writeFileAtomically(path, document.dump(2) + "\n");
}

}  // namespace voxkiln
