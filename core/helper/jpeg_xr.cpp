#include "core/helper/jpeg_xr.h"

#include <cstring>

// Last, because it defines macros such as min and max.
#include <JXRGlue.h>

namespace voxkiln {

std::string decodeJpegXr(std::span<std::byte> packed, const PackedPicture& picture) {
    WMPStream* opened = nullptr;
    PKImageDecode* made = nullptr;
    if (Failed(CreateWS_Memory(&opened, packed.data(), packed.size()))) {
        return {};
    }
    const std::shared_ptr<WMPStream> stream(opened, [](WMPStream* own) { own->Close(&own); });
    if (Failed(PKImageDecode_Create_WMP(&made))) {
        return {};
    }
    const std::shared_ptr<PKImageDecode> decoder(made, [](PKImageDecode* own) { own->Release(&own); });
    PKRect all{};
    PKPixelInfo format{};
    format.pGUIDPixFmt = &made->guidPixFormat;
    if (Failed(made->Initialize(made, opened)) || Failed(made->GetSize(made, &all.Width, &all.Height)) ||
        Failed(PixelFormatLookup(&format, LOOKUP_FORWARD)) || all.Width != picture.width ||
        all.Height != picture.height || format.cbitUnit != 8 * picture.samples * picture.valueBytes ||
        // The library makes up what is cut off.
        std::uint64_t{made->WMP.wmiDEMisc.uImageOffset} + made->WMP.wmiDEMisc.uImageByteCount >
            packed.size()) {
        return {};
    }
    made->WMP.wmiSCP.uAlphaMode = (format.grBit & PK_pixfmtHasAlpha) != 0 ? 2 : 0;
    std::string pixels(picture.bytes(), 0);
    if (Failed(
            made->Copy(made, &all, reinterpret_cast<U8*>(pixels.data()), pixels.size() / picture.height))) {
        return {};
    }
    for (std::size_t at = 0; (format.grBit & PK_pixfmtBGR) != 0 && at + 2 < pixels.size();
         at += picture.samples) {
        std::swap(pixels[at], pixels[at + 2]);
    }
    return pixels;
}

}  // namespace voxkiln
