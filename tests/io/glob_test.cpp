#include "core/store/glob.h"

#include "core/base/error.h"
#include "tests/io/support.h"

namespace voxkiln {
namespace {

namespace fs = std::filesystem;

class Glob : public FolderTest {
protected:
    using Names = std::vector<std::string>;

    void create(const Names& names) const {
        for (const std::string& name : names) {
            fs::create_directories((folder() / pathFromUtf8(name)).parent_path());
            writeFileAtomically(folder() / pathFromUtf8(name), "x");
        }
    }

    Names matches(const std::string& pattern) const {
        Names names;
        for (const fs::path& path : expandGlob(folder() / pathFromUtf8(pattern))) {
            const std::u8string name = path.lexically_relative(folder()).generic_u8string();
            names.emplace_back(name.begin(), name.end());
        }
        return names;
    }
};

TEST_F(Glob, SortsNumbersByValueAndLeavesOutHiddenFiles) {
    create({"z10.tif", "Z9.TIF", "z002.tif", "z0.tif", "._z1.tif", "z100000000000000000000.tif", "z1.txt"});
    EXPECT_EQ(matches("*.tif"),
              (Names{"z0.tif", "z002.tif", "Z9.TIF", "z10.tif", "z100000000000000000000.tif"}));
}

TEST_F(Glob, MatchesLettersAndSets) {
    create({"a1", "a2", "a3", "a細", "a12", "aab", "a[1"});
    EXPECT_EQ(matches("a?"), (Names{"a1", "a2", "a3", "a細"}));
    EXPECT_EQ(matches("a[2-9]"), (Names{"a2", "a3"}));
    EXPECT_EQ(matches("a[!13]"), (Names{"a2", "a細"}));
    EXPECT_EQ(matches("*ab*"), Names{"aab"});
    EXPECT_EQ(matches("?[*"), Names{"a[1"});
    EXPECT_EQ(matches("b*"), Names{});
}

TEST_F(Glob, GoesThroughFolders) {
    create({"t10/a.tif", "t2/a.tif", "t2/deep/b.tif", "run [1]/c.tif"});
    EXPECT_EQ(matches("t*/a.tif"), (Names{"t2/a.tif", "t10/a.tif"}));
    EXPECT_EQ(matches("**/b.*"), Names{"t2/deep/b.tif"});
    EXPECT_EQ(matches("run [1]/*"), Names{"run [1]/c.tif"});
    EXPECT_TRUE(isPattern(folder() / "t*/a.tif"));
    EXPECT_FALSE(isPattern(folder() / "run [1]/missing.tif"));
}

}  // namespace
}  // namespace voxkiln
