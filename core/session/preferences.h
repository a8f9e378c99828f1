#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/device/storage.h"
#include "core/fft/transform.h"

namespace voxkiln {

class Context;
struct DeviceInfo;
struct MemoryBudget;

inline constexpr std::uint64_t kLeastPreferredMemory = 16 << 20;
inline constexpr int kMostCachePercent = 75;

/// How a device is used.
struct ComputeSettings {
    Storage storage = Storage::Auto;
    FftLibrary fftLibrary = FftLibrary::Auto;  ///< tried first by steps that name none
    std::optional<std::uint64_t> memory;       ///< the most that steps may use; unset means automatic
    int cachePercent = 25;                     ///< of a preview's budget, for the results of its steps

    /// Sets the storage and the FFT library. Call it before the first job.
    void applyTo(Context& context) const;
    MemoryBudget budgetFor(const DeviceInfo& device) const;
    /// For devices that work together.
    std::vector<MemoryBudget> budgetsFor(const std::vector<DeviceInfo>& devices) const;
    /// For a ReadCacheLimit around work that may only copy, and so has no budget.
    std::optional<std::uint64_t> readCacheBytes() const {
        return memory ? std::optional(*memory / 2) : memory;
    }
    bool operator==(const ComputeSettings&) const = default;
};

enum class Theme { Dark, Light };

/// Settings that the app saves. The command line honours those on devices and computing.
struct Preferences {
    std::optional<std::string> device;  ///< a DeviceInfo::id; unset means automatic
    ComputeSettings compute;
    Theme theme = Theme::Dark;
    bool wheelZooms = false;               ///< else the wheel steps through slices
    std::vector<std::string> moreDevices;  ///< ids of those that take tiles of exports beside `device`

    bool operator==(const Preferences&) const = default;
};

std::filesystem::path preferencesPath();
/// The defaults if there is no such file. Throws FileError if it is malformed or from a newer version.
Preferences loadPreferences(const std::filesystem::path& path);
void savePreferences(const Preferences& preferences, const std::filesystem::path& path);

}  // namespace voxkiln
