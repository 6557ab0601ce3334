#include "languages/tree.h"

#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

Tree parsed(const std::string& text) {
  const Scratch scratch;
  return read_newick(scratch.write("tree.nwk", text));
}

TEST(Trees, NewickKeepsAwkwardNamesAndIgnoresLayoutLengthsAndComments) {
  const Tree tree{{{"pt_BR"}, {"it's (so)"}, {"de"}, {"", {0, 1}, 0.25}, {"", {3, 2}, 1}}};
  EXPECT_EQ(to_newick(tree), "(('pt_BR':0.2500,'it''s (so)':0.2500):0.7500,de:1.0000);\n");
  for (const std::string& text : {
           to_newick(tree),
           std::string("\xEF\xBB\xBF[&R] (\r\n (pt_BR , 'it''s (so)':1e-3)'A group'[x]:2,\r\n\tde)root"),
       }) {
    EXPECT_EQ(to_newick(parsed(text)), "(('pt_BR':0.0000,'it''s (so)':0.0000):0.0000,de:0.0000);\n");
  }
  for (const auto& [text, message] : {std::pair{"((a,b),c", "bracket is missing"},
                                      {"(a,b));", "more after"},
                                      {"(a,'b);", "never closed"},
                                      {"(a,a);", "comes twice"}})
    EXPECT_THAT([&] { parsed(text); }, refuses(message));
  EXPECT_EQ(parsed(std::string(200000, '(') + "a" + std::string(200000, ')')).nodes.size(), 200001);
}

TEST(Trees, DistanceCountsWhatTheReferenceDecidesInAnyOrder) {
  const Tree reference = classification(
      {{"a", {"X", "", "Y"}}, {"b", {"X", "", "Y"}}, {"c", {"X", "", "Z"}}, {"d", {"W"}}, {"e", {"W"}}, {"f", {"W"}}});
  const TreeDistance same = tree_distance(parsed("((e,(d,x)),(c,(b,a)));"), reference);
  EXPECT_EQ(same.leaves, 5);
  EXPECT_EQ(same.groups + same.triples, 0);
  // Of ab, abc and de, the first is missed; of the ten triples, abc.
  const TreeDistance near = tree_distance(parsed("(((a,c),b),(d,e));"), reference);
  EXPECT_DOUBLE_EQ(near.groups, 1.0 / 3);
  EXPECT_DOUBLE_EQ(near.triples, 0.1);
  EXPECT_EQ(tree_distance(parsed("(a,b,c,d,e);"), reference).triples, 1);
  EXPECT_THAT([&] { tree_distance(parsed("((d,e),f);"), reference); }, refuses("no groups among them"));
}

}  // namespace
}  // namespace gourmet::testing
