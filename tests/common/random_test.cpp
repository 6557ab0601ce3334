#include "common/random.h"

#include <set>

#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

TEST(RandomKey, PermutesEverySize) {
  for (const uint64_t size : {1, 2, 3, 16, 17, 255, 1000, 4097}) {
    std::set<uint64_t> seen;
    for (uint64_t i = 0; i < size; ++i) seen.insert(RandomKey(size).permute(i, size));
    EXPECT_EQ(seen.size(), size);
    EXPECT_EQ(*seen.rbegin(), size - 1);
  }
}

TEST(RandomKey, SendsAnElementEverywhereAlike) {
  constexpr int kSize = 10;
  constexpr int kEach = 2000;
  std::vector<int> counts(kSize);
  for (int seed = 0; seed < kSize * kEach; ++seed) ++counts[RandomKey(seed).permute(3, kSize)];
  for (const int count : counts) EXPECT_NEAR(count, kEach, 200);
}

TEST(RandomKey, DependsOnTheOrderOfItsParts) {
  EXPECT_NE(RandomKey(1).with(2).with(3).bits(), RandomKey(1).with(3).with(2).bits());
  EXPECT_NE(RandomKey(1).with(2).bits(), RandomKey(2).with(1).bits());
  EXPECT_NE(RandomKey(1).with("ab").with("c").bits(), RandomKey(1).with("a").with("bc").bits());
}

}  // namespace
}  // namespace gourmet::testing
