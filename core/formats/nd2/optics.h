#pragma once

#include "core/formats/nd2/variant.h"

namespace voxkiln {

/// Of one of the picture's planes, as ND2 calls its channels. Its pinhole is left out: Airy units need the
/// magnification at the pinhole.
Optics nd2Optics(const Nd2Variant& picture, const Nd2Variant& plane);

}  // namespace voxkiln
