#include "core/formats/metaimage/text_voxels.h"

#include <cstring>
#include <fstream>

#include "core/base/text.h"
#include "core/formats/file_source.h"

namespace voxkiln {
namespace {

template <class Voxel>
std::optional<Voxel> voxelOfWord(const std::string& word) {
    // In its own type first, because a double would round a large integer.
    if (const std::optional<Voxel> exact = parseWhole<Voxel>(word)) {
        return exact;
    }
    const std::optional<double> number = parseNumber(word);
    return number && canHold(dtypeOf<Voxel>(), *number) ? std::optional(static_cast<Voxel>(*number))
                                                        : std::nullopt;
}

}  // namespace

void readTextVoxels(const std::filesystem::path& path, std::uint64_t offset, DType dtype,
                    std::span<std::byte> out) {
    std::ifstream text(path, std::ios::binary);
    text.seekg(static_cast<std::streamoff>(offset));
    visitDType(dtype, [&]<class Voxel>(Voxel) {
        const std::size_t count = out.size() / sizeof(Voxel);
        std::string word;
        for (std::size_t i = 0; i < count; ++i) {
            if (!(text >> word)) {
                throw cannotRead(path, "the file is cut short: it holds " + std::to_string(i) + " of " +
                                           std::to_string(count) + " numbers");
            }
            const std::optional<Voxel> voxel = voxelOfWord<Voxel>(word);
            if (!voxel) {
                throw cannotRead(path, "its data holds " + quote(word) + ", which is no " + dtypeName(dtype));
            }
            std::memcpy(&out[i * sizeof(Voxel)], &*voxel, sizeof(Voxel));
        }
    });
}

}  // namespace voxkiln
