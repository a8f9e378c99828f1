#pragma once

// The library's public interface. What this header brings in keeps working in later releases.

#include "core/base/error.h"
#include "core/formats/open.h"
#include "core/library/engine.h"
#include "core/library/steps.h"
#include "core/volume/memory_source.h"
