#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include "common/config.h"
#include "common/config_schema.h"

namespace gourmet {
namespace {

using schema::Field;
using schema::Message;

YAML::Node to_node(const Message& message) {
  YAML::Node node(YAML::NodeType::Map);
  const auto& values = *message.GetReflection();
  for (const Field* field : schema::fields_of(*message.GetDescriptor())) {
    const std::string name(field->name());
    if (field->is_repeated()) {
      for (int i = 0; i < values.FieldSize(message, field); ++i) {
        node[name].push_back(field->message_type() != nullptr
                                 ? to_node(values.GetRepeatedMessage(message, field, i))
                                 : YAML::Node(values.GetRepeatedString(message, field, i)));
      }
    } else if (field->message_type() != nullptr) {
      node[name] = to_node(values.GetMessage(message, field));
    } else if (values.HasField(message, field) ||
               (!field->options().HasExtension(derived) && field->cpp_type() != Field::CPPTYPE_STRING)) {
      node[name] = schema::value_text(message, *field);
    }
  }
  return node;
}

void describe(const google::protobuf::Descriptor& type, const std::string& prefix, std::string& page) {
  const Message& defaults = *google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type);
  for (const Field* field : schema::fields_of(type)) {
    const std::string key = prefix + std::string(field->name());
    if (field->message_type() != nullptr) {
      describe(*field->message_type(), key + (field->is_repeated() ? ".N." : "."), page);
      continue;
    }
    const auto& options = field->options();
    std::string default_text = options.GetExtension(derived);
    if (default_text.empty()) {
      const std::string value = field->is_repeated() ? "" : schema::value_text(defaults, *field);
      default_text = value.empty() ? "none" : fmt::format("`{}`", value);
    }
    const std::string choices =
        field->enum_type() != nullptr ? fmt::format("`{}`. ", fmt::join(schema::choices(*field), "`, `")) : "";
    page += fmt::format("| `{}` | {} | {}{} |\n", key, default_text, choices, options.GetExtension(help));
  }
}

}  // namespace

std::string to_yaml(const Config& config) { return YAML::Dump(to_node(config)) + "\n"; }

std::string options_reference() {
  std::string page =
      "# Options\n\nThe keys of `RUN.yaml`, as `gourmet options` prints them. Each can also follow the file's name as "
      "`KEY=VALUE`.\n`N` is a position in a list, counted from 0.\n\n| Key | Default | Meaning |\n| --- | --- | --- "
      "|\n";
  describe(*Config::descriptor(), "", page);
  return page;
}

}  // namespace gourmet
