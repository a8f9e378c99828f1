#pragma once

#include "core/base/files.h"
#include "core/base/platform.h"

namespace voxkiln {

/// A file for spilled data. It gives up its name once it is open, so not even a killed process leaves it
/// behind.
class ScratchFile : public RandomAccessFile {
public:
    explicit ScratchFile(const TemporaryFile& name) : RandomAccessFile(name.path(), Mode::Write) {
        std::error_code ignored;
        std::filesystem::remove(name.path(), ignored);
    }
};

}  // namespace voxkiln
