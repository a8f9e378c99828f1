#include "core/session/preferences.h"

#include "core/base/error.h"
#include "core/pipeline/evaluator.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

class PreferencesFile : public FolderTest {
protected:
    Preferences load(std::string_view text) const {
        writeFileAtomically(folder() / "preferences.json", text);
        return loadPreferences(folder() / "preferences.json");
    }
};

TEST_F(PreferencesFile, MissingMeansTheDefaults) {
    EXPECT_EQ(loadPreferences(folder() / "none.json"), Preferences{});
}

TEST_F(PreferencesFile, IsSavedIntoANewFolderAndReadBack) {
    const auto path = folder() / "a" / "b" / "preferences.json";
    const Preferences unusual{"Vendor \"X\" | Größe",
                              {Storage::Image, FftLibrary::ClFft, 5'000'000'001, 0},
                              Theme::Light,
                              true,
                              {"b", "c #2"}};
    for (const Preferences& saved : {unusual, Preferences{}}) {
        savePreferences(saved, path);
        EXPECT_EQ(loadPreferences(path), saved);
    }
}

TEST_F(PreferencesFile, MayBeEditedInNotepad) {
    EXPECT_EQ(load("\xEF\xBB\xBF{\r\n\"Version\": \"1\", // mine\r\n\" DEVICE \": \"a \"}\r\n").device, "a");
}

TEST_F(PreferencesFile, TakesASizeWithAUnitAndNamesInAnyCase) {
    const Preferences loaded = load(R"({"version": 1, "memory": "1.5G", "fft": "clFFT", "wheel": "Zoom"})");
    EXPECT_EQ(loaded, (Preferences{.compute = {.fftLibrary = FftLibrary::ClFft, .memory = 1536 << 20},
                                   .wheelZooms = true}));
}

TEST_F(PreferencesFile, TakesNumbersHoweverTheyAreSpelt) {
    const ComputeSettings wanted{.storage = Storage::Image, .memory = 1 << 26, .cachePercent = 30};
    for (const std::string numbers : {R"("memory": 67108864.0, "cache_percent": 30.0)",
                                      R"("memory": "67108864", "cache_percent": "30")"}) {
        EXPECT_EQ(load(R"({"version": 1, "storage": " image ", )" + numbers + "}").compute, wanted)
            << numbers;
    }
}

TEST_F(PreferencesFile, ABadValueIsNamed) {
    for (const std::string field :
         {R"("memory": -5)", R"("memory": 100)", R"("memory": "lots")", R"("cache_percent": 76)",
          R"("cache_percent": 4294967297)", R"("cache_percent": 0.5)", R"("theme": "pink")", R"("fft": 1)",
          R"("more_devices": "a")", R"("more_devices": [1])", R"("cache_percent": 2,5)"}) {
        try {
            load(R"({"version": 1, )" + field + "}");
            ADD_FAILURE() << field;
        } catch (const FileError& error) {
            EXPECT_NE(std::string(error.what()).find(field.substr(1, field.find(':') - 2)),
                      std::string::npos);
        }
    }
}

TEST_F(PreferencesFile, AMisspeltOrRepeatedKeyIsNamedUnlessTheFileIsNewer) {
    for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
             {R"({"version": 1, "memroy": "1G"})", "'memroy'; did you mean 'memory'?"},
             {R"({"verison": 1})", "'verison'"},
             {R"({"version": 1, "fft": "auto", "FFT": "clfft"})", "'FFT' is given twice"},
             {R"({"version": 2, "later": true})", "newer version"}}) {
        try {
            load(text);
            ADD_FAILURE() << text;
        } catch (const FileError& error) {
            EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
        }
    }
}

TEST(ComputeSettings, CapTheBudgetAndSizeTheCache) {
    const DeviceInfo card{.memoryBytes = std::uint64_t{8} << 30};
    const MemoryBudget budget = ComputeSettings{.memory = 64 << 20, .cachePercent = 50}.budgetFor(card);
    EXPECT_EQ(budget.device, 64U << 20);
    EXPECT_EQ(budget.host, 64U << 20);
    EXPECT_EQ(budget.cacheShare, 0.5);
}

TEST_F(PreferencesFile, MalformedOrNewerIsAnError) {
    for (const char* text : {"", "[]", R"({"version": 1)", R"({"device": "a"})", R"({"version": 2})",
                             R"({"version": 1, "device": 3})", R"({"version": 1, "storage": "disk"})"}) {
        EXPECT_THROW(load(text), FileError) << text;
    }
    EXPECT_THROW(load(std::string(60000, '[')), FileError);
}

}  // namespace
}  // namespace voxkiln
