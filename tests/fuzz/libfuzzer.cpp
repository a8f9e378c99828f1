#include <cstddef>
#include <cstdint>

#include "core/base/platform.h"
#include "tests/fuzz/targets.h"

// libFuzzer's entry point. One program serves all targets.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static const voxkiln::FuzzTarget kTarget =
        voxkiln::fuzzTargetNamed(voxkiln::environmentVariable("VOXKILN_FUZZ_TARGET").value_or(""));
    kTarget({reinterpret_cast<const char*>(data), size});
    return 0;
}
