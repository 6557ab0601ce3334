#include <absl/strings/str_replace.h>

#include <set>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/formats/text_stream.h"
#include "languages/tree.h"

namespace gourmet {
namespace {

constexpr std::string_view kNewickMarks = "()[]':;, ";

/// A bare underscore would be read as a space.
std::string newick_label(const std::string& name) {
  if (name.find_first_of(kNewickMarks) == std::string::npos && !name.contains('_')) return name;
  return fmt::format("'{}'", absl::StrReplaceAll(name, {{"'", "''"}}));
}

/// It keeps no call stack, so a tree may be of any depth.
class NewickParser {
 public:
  NewickParser(std::string_view text, const fs::path& path) : text_(text), path_(path) {}

  Tree parse() {
    std::vector<std::vector<int>> open{{}};
    std::vector<int> closed;
    while (true) {
      if (closed.empty()) {
        while (take('(')) open.emplace_back();
      }
      open.back().push_back(add_node(std::exchange(closed, {})));
      if (open.size() == 1) break;
      if (take(',')) continue;
      if (!take(')')) refuse("a comma or a closing bracket is missing");
      closed = std::move(open.back());
      open.pop_back();
    }
    if (!take(';') && at_ < text_.size()) refuse("there is more after the tree's last bracket");
    return std::move(tree_);
  }

 private:
  int add_node(std::vector<int> children) {
    std::string name = label();
    if (take(':')) label();
    if (children.empty() && !name.empty() && !leaves_.insert(name).second)
      refuse(fmt::format("'{}' comes twice", name));
    tree_.nodes.push_back({std::move(name), std::move(children)});
    return tree_.root();
  }

  /// After any spaces and comments.
  bool take(char mark) {
    while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '[')) pass(text_[at_] == ' ' ? ' ' : ']');
    const bool found = at_ < text_.size() && text_[at_] == mark;
    at_ += found;
    return found;
  }

  /// Returns the text before the next such mark.
  std::string_view pass(char mark) {
    const size_t end = text_.find(mark, at_);
    if (end == std::string_view::npos) refuse("a comment or a quotation is never closed");
    const size_t begin = std::exchange(at_, end + 1);
    return text_.substr(begin, end - begin);
  }

  std::string label() {
    if (!take('\'')) {
      const size_t begin = std::exchange(at_, std::min(text_.find_first_of(kNewickMarks, at_), text_.size()));
      return std::string(text_.substr(begin, at_ - begin));
    }
    std::string name(pass('\''));
    while (text_.substr(at_).starts_with('\'')) {
      ++at_;
      name.append("'").append(pass('\''));
    }
    return name;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw UserError("{} is no Newick tree: {}, near byte {}", path_, fault, at_ + 1);
  }

  std::string_view text_;
  const fs::path& path_;
  size_t at_ = 0;
  Tree tree_;
  std::set<std::string> leaves_;
};

}  // namespace

std::string to_newick(const Tree& tree) {
  std::vector<std::string> texts;
  for (const auto& [name, children, height] : tree.nodes) {
    std::string text;
    for (const int child : children)
      text += fmt::format("{}{}:{:.4f}", text.empty() ? '(' : ',', std::exchange(texts[child], {}),
                          height - tree.nodes[child].height);
    texts.push_back(children.empty() ? newick_label(name) : text + ')');
  }
  return texts.back() + ";\n";
}

Tree read_newick(const fs::path& path) {
  constexpr size_t kMostBytes = 16 << 20;
  std::string text;
  TextStream stream({path});
  for (std::string_view block = stream.next(); !block.empty(); block = stream.next()) {
    if (text.append(block).size() > kMostBytes) throw UserError("{} is over 16 MiB; give a smaller tree", path);
  }
  return NewickParser(clean_text(text), path).parse();
}

}  // namespace gourmet
