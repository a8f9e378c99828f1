#pragma once

#include "core/device/context.h"
#include "core/ops/engine/output.h"
#include "core/ops/operation.h"
#include "core/ops/task.h"

namespace voxkiln {

/// Keeps values as they are: integers round half to even and saturate, and a NaN becomes 0.
DeviceArray convert(Context& context, const DeviceArray& input, const Output& output);

/// Hands a volume on as `dtype`.
/// The step that turns one of kSpecialDTypes into a type that all steps take, in quotes.
std::string stepToMakePlain(DType special);
TiledTask conversionTask(const VolumeInfo& input, DType dtype);
/// The dtype= that every step with a volume result takes.
Parameter dtypeParameter();
Operation convertOperation();

}  // namespace voxkiln
