#include "core/helper/compound_stream.h"

#ifdef _WIN32
#include <objbase.h>
#include <wrl/client.h>
#else
#include <gsf/gsf.h>
#endif

#include "core/base/files.h"

namespace voxkiln {
namespace {

#ifdef _WIN32

struct SystemEntry : CompoundEntry {
    std::unique_ptr<CompoundEntry> child(const std::string& name) const override {
        constexpr DWORD kMode = STGM_READ | STGM_SHARE_EXCLUSIVE;
        const std::wstring wide = pathFromUtf8(name).native();
        auto entry = std::make_unique<SystemEntry>();
        const bool isThere =
            folder &&
            (SUCCEEDED(folder->OpenStream(wide.c_str(), nullptr, kMode, 0, &entry->stream)) ||
             SUCCEEDED(folder->OpenStorage(wide.c_str(), nullptr, kMode, nullptr, 0, &entry->folder)));
        return isThere ? std::move(entry) : nullptr;
    }

    std::uint64_t size() const override {
        STATSTG about{};
        return stream && SUCCEEDED(stream->Stat(&about, STATFLAG_NONAME)) ? about.cbSize.QuadPart : 0;
    }

    bool read(std::uint64_t offset, std::span<std::byte> out) const override {
        ULONG done = 0;
        return stream &&
               SUCCEEDED(
                   stream->Seek({.QuadPart = static_cast<LONGLONG>(offset)}, STREAM_SEEK_SET, nullptr)) &&
               SUCCEEDED(stream->Read(out.data(), static_cast<ULONG>(out.size()), &done)) &&
               done == out.size();
    }

    Microsoft::WRL::ComPtr<IStorage> folder;
    Microsoft::WRL::ComPtr<IStream> stream;
};

std::unique_ptr<CompoundEntry> openWithSystem(const std::filesystem::path& file) {
    auto root = std::make_unique<SystemEntry>();
    const HRESULT opened =
        StgOpenStorage(file.c_str(), nullptr, STGM_READ | STGM_SHARE_DENY_WRITE, nullptr, 0, &root->folder);
    return SUCCEEDED(opened) ? std::move(root) : nullptr;
}

#else

class SystemEntry : public CompoundEntry {
public:
    explicit SystemEntry(GsfInput* input) : input_(input, g_object_unref) {}

    static std::unique_ptr<CompoundEntry> of(GsfInput* input) {
        return input != nullptr ? std::make_unique<SystemEntry>(input) : nullptr;
    }

    std::unique_ptr<CompoundEntry> child(const std::string& name) const override {
        return of(gsf_infile_child_by_name(GSF_INFILE(input_.get()), name.c_str()));
    }

    std::uint64_t size() const override { return gsf_input_size(input_.get()); }

    bool read(std::uint64_t offset, std::span<std::byte> out) const override {
        return gsf_input_seek(input_.get(), static_cast<gsf_off_t>(offset), G_SEEK_SET) == 0 &&
               gsf_input_read(input_.get(), out.size(), reinterpret_cast<guint8*>(out.data())) != nullptr;
    }

private:
    std::shared_ptr<GsfInput> input_;
};

std::unique_ptr<CompoundEntry> openWithSystem(const std::filesystem::path& file) {
    const std::unique_ptr<GsfInput, decltype(&g_object_unref)> bytes(
        gsf_input_stdio_new(pathToUtf8(file).c_str(), nullptr), g_object_unref);
    return bytes ? SystemEntry::of(GSF_INPUT(gsf_infile_msole_new(bytes.get(), nullptr))) : nullptr;
}

#endif

}  // namespace

std::unique_ptr<CompoundEntry> CompoundEntry::open(const std::filesystem::path& file) {
    return openWithSystem(file);
}

}  // namespace voxkiln
