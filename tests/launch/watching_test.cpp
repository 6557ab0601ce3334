#include "launch/page/charts.h"
#include "tests/launch/toy_run.h"

namespace gourmet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Status, SaysWhetherThePoolKeepsUpAndWhoIsSlowest) {
  const ToyRun toy({"stages.0={steps: 40, tasks: [{kind: robt}]}"});
  toy.train(2);
  const auto status = [&] { return nlohmann::json::parse(gourmet({"status", toy.folder(), "--json", "--watch"}).out); };
  EXPECT_EQ(status()["state"], "finished");
  EXPECT_EQ(status()["checkpoint"]["step"], 40);
  EXPECT_GT(status()["phases"]["decoding"], 0);
  EXPECT_THAT(gourmet({"status", toy.folder()}).out, HasSubstr("none; the ranks back-translate"));

  // Only the last 20 lines count.
  const auto rewrite = [&](double recent_share) {
    std::string text;
    for (nlohmann::json line : toy.metrics()) {
      const int step = line["step"];
      line.update({{"synthetic_tokens", 100 * step}, {"pool_tokens", std::max(step - 20, 0) * 100 * recent_share}});
      line["pool_workers"] = 2;
      line["slowest"] = {{"rank", step % 5 == 0 ? 0 : 1}, {"host", "node"}, {"over_mean", 1.5}};
      text += line.dump() + "\n";
    }
    toy.scratch.write("run/metrics.jsonl", text + "{\"step\": 4");
    return gourmet({"status", toy.folder()}).out;
  };
  EXPECT_THAT(rewrite(1), HasSubstr("keeps up with 2 workers: 100%"));
  const std::string behind = rewrite(0.4);
  EXPECT_THAT(behind, HasSubstr("falls behind with 2 workers: 40%"));
  EXPECT_THAT(behind, HasSubstr("it needs 5 or more"));
  EXPECT_THAT(behind, HasSubstr("rank 1 (node), at 1.50 times the mean"));
}

TEST(Report, IsOnePageInWhichUsersTextStaysText) {
  const ToyRun toy({"stages.0.name=<script>&\"", "validation.every=10"});
  toy.train(1);
  const Outcome outcome = gourmet({"report", toy.folder()});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::string html = read_file(lines_of(outcome.out).at(0));
  EXPECT_THAT(html, HasSubstr("&lt;script&gt;&amp;&quot;"));
  for (const char* outside : {"<script", "src=", "href=", "url("}) EXPECT_THAT(html, Not(HasSubstr(outside)));
  EXPECT_EQ(occurrences(html, "<svg"), 6);
  const nlohmann::json direction = toy.metrics(true).back()["validation"]["directions"][0];
  EXPECT_THAT(html, HasSubstr(fmt::format("en → de: {:.2f}", direction["bleu"].get<double>())));
  EXPECT_THAT(html, HasSubstr(direction["example"]["reference"].get<std::string>()));
}

TEST(Report, AHubGetsTilesAndTheRestAMatrix) {
  std::vector<page::Cell> cells{{"l1", "l2", 1}, {"l2", "l1", 2}};
  for (int i = 0; i < 99; ++i) {
    cells.insert(cells.end(), {{"en", fmt::format("l{}", i), 5}, {fmt::format("l{}", i), "en", 7}});
  }
  const std::string html = page::heat_map(cells, 10);
  EXPECT_EQ(occurrences(html, "<span"), 198);
  EXPECT_EQ(occurrences(html, "<td"), 4);
}

TEST(TensorBoard, ReadsEachStepOnceAfterAResume) {
  const fs::path python = oracle_python();
  if (!fs::exists(python)) GTEST_SKIP() << "needs TensorBoard: make oracles";
  const ToyRun toy({"checkpoint.every=10", "validation.every=20"});
  toy.train(1);
  fs::remove_all(toy.folder() / "checkpoints/step-00000020");
  toy.train(1, {"train.learning_rate=0.03"});
  const Outcome outcome =
      run({python, source_folder() / "tests/launch/tensorboard_oracle.py", toy.folder() / "tensorboard"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const nlohmann::json curves = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(curves["train/loss"]["steps"].get<std::vector<double>>(), toy.column("step"));
  EXPECT_THAT(curves["train/loss"]["values"].get<std::vector<double>>(),
              ::testing::Pointwise(::testing::DoubleNear(1e-5), toy.column("loss")));
  EXPECT_EQ(curves["supervised/bleu"]["steps"].dump(), "[20]");
}

TEST(Submit, PrintsWithoutWritingAndRefusesWhatCannotWork) {
  const ToyRun toy;
  const auto submit = [&](const Arguments& more) {
    return run(toy.command({program("gourmet"), "submit", "--print"}, more));
  };
  const Outcome outcome = submit({"--nodes", "4", "--gpus-per-node", "8", "--pool", "1", "--pool-nodes", "2", "--time",
                                  "1:00:00", "--reservation=ml", "seed=2"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* part : {"#SBATCH --nodes=4\n", "#SBATCH --nodes=2\n", "ppr:7:node", "gpu = 7; gpu < 8", " seed=2"}) {
    EXPECT_THAT(outcome.out, HasSubstr(part));
  }
  EXPECT_EQ(occurrences(outcome.out, "#SBATCH --time=1:00:00\n#SBATCH --reservation=ml\n"), 2);
  EXPECT_EQ(run({"bash", "-n"}, outcome.out).status, 0);
  EXPECT_FALSE(fs::exists(toy.folder()));

  EXPECT_THAT(submit({"--gpus-per-node", "1", "--pool", "1"}).err, HasSubstr("need a GPU each"));
  EXPECT_THAT(submit({"stages.0.name=a\nb"}).err, HasSubstr("line break"));
  EXPECT_THAT(submit({"-x"}).err, HasSubstr("--NAME=VALUE"));
  EXPECT_THAT(submit({"model.heads=5"}).err, HasSubstr("model.heads"));
}

}  // namespace
}  // namespace gourmet::testing
