#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/config.h"
#include "common/config_schema.h"
#include "common/errors.h"
#include "common/files.h"

namespace gourmet {
namespace {

using schema::Field;
using schema::Message;

/// Where a value was written, for messages and for relative paths.
struct Origin {
  std::string name;
  fs::path folder;
  bool has_lines;

  std::string at(const YAML::Node& node) const {
    return has_lines && !node.Mark().is_null() ? fmt::format("{}, line {}", name, node.Mark().line + 1) : name;
  }
};

std::string join_key(const std::string& parent, const std::string& name) {
  return parent.empty() ? name : parent + "." + name;
}

const Field& find_field(const Message& message, const std::string& parent, const std::string& name,
                        const std::string& place) {
  if (const Field* field = message.GetDescriptor()->FindFieldByName(name)) return *field;
  std::vector<std::string_view> known;
  for (const Field* field : schema::fields_of(*message.GetDescriptor())) known.emplace_back(field->name());
  throw UserError("{}: unknown key '{}'; {} takes: {}", place, join_key(parent, name),
                  parent.empty() ? "the top level" : parent, fmt::join(known, ", "));
}

double parse_number(const std::string& text, const Field& field, const std::string& subject) {
  const bool whole = field.cpp_type() != Field::CPPTYPE_DOUBLE;
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || (whole && value != std::floor(value))) {
    throw UserError("{} must be a {}number, not '{}'", subject, whole ? "whole " : "", text);
  }
  const auto& limits = field.options();
  const double largest = field.cpp_type() == Field::CPPTYPE_INT32 ? INT32_MAX : whole ? 0x1p53 : INFINITY;
  const double low = limits.HasExtension(least) ? limits.GetExtension(least) : -largest;
  const double high = limits.HasExtension(most) ? limits.GetExtension(most) : largest;
  if (value < low) throw UserError("{} must be at least {}, not {}", subject, low, text);
  if (value > high) throw UserError("{} must be at most {}, not {}", subject, high, text);
  return value;
}

int parse_choice(const std::string& text, const std::vector<std::string>& choices, const std::string& subject) {
  const auto found = std::ranges::find(choices, text);
  if (found == choices.end())
    throw UserError("{} must be one of {}, not '{}'", subject, fmt::join(choices, ", "), text);
  return static_cast<int>(found - choices.begin());
}

// The schema, not YAML, decides the type: `no` is Norwegian where a language is wanted.
void set_scalar(Message& message, const Field& field, const YAML::Node& node, const std::string& key,
                const Origin& origin) {
  const std::string subject = fmt::format("{}: {}", origin.at(node), key);
  if (!node.IsScalar() || node.Scalar().empty()) throw UserError("{} needs a single value", subject);
  const std::string& text = node.Scalar();
  const auto& values = *message.GetReflection();
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return values.SetInt32(&message, &field, static_cast<int32_t>(parse_number(text, field, subject)));
    case Field::CPPTYPE_INT64:
      return values.SetInt64(&message, &field, static_cast<int64_t>(parse_number(text, field, subject)));
    case Field::CPPTYPE_DOUBLE:
      return values.SetDouble(&message, &field, parse_number(text, field, subject));
    case Field::CPPTYPE_BOOL: {
      bool value = false;
      if (!YAML::convert<bool>::decode(node, value))
        throw UserError("{} must be true or false, not '{}'", subject, text);
      return values.SetBool(&message, &field, value);
    }
    case Field::CPPTYPE_ENUM:
      return values.SetEnumValue(&message, &field, parse_choice(text, schema::choices(field), subject));
    default:
      const std::string value =
          field.options().GetExtension(is_path) ? fs::weakly_canonical(origin.folder / text).string() : text;
      field.is_repeated() ? values.AddString(&message, &field, value) : values.SetString(&message, &field, value);
  }
}

void read_message(Message& message, const YAML::Node& node, const std::string& key, const Origin& origin);

void set_field(Message& message, const Field& field, const YAML::Node& node, const std::string& key,
               const Origin& origin) {
  const auto& values = *message.GetReflection();
  const auto set_one = [&](const YAML::Node& item, const std::string& item_key) {
    if (field.message_type() == nullptr) return set_scalar(message, field, item, item_key, origin);
    read_message(field.is_repeated() ? *values.AddMessage(&message, &field) : *values.MutableMessage(&message, &field),
                 item, item_key, origin);
  };
  if (!field.is_repeated()) return set_one(node, key);
  values.ClearField(&message, &field);
  if (!node.IsSequence()) return set_one(node, key);
  for (size_t i = 0; i < node.size(); ++i) set_one(node[i], join_key(key, std::to_string(i)));
}

void read_message(Message& message, const YAML::Node& node, const std::string& key, const Origin& origin) {
  if (node.IsNull()) return;
  // `init: PATH` is short for `init: {model: PATH}`.
  if (const Field& first = *message.GetDescriptor()->field(0);
      node.IsScalar() && !key.empty() && first.options().GetExtension(is_path))
    return set_scalar(message, first, node, key, origin);
  if (!node.IsMap()) {
    throw UserError("{}: {} must hold keys with values, such as {{{}: ...}}", origin.at(node),
                    key.empty() ? "the file" : key, std::string(message.GetDescriptor()->field(0)->name()));
  }
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string& name = entry.first.Scalar();
    const std::string place = origin.at(entry.first);
    if (!seen.insert(name).second) throw UserError("{}: '{}' is given twice; keep one", place, join_key(key, name));
    set_field(message, find_field(message, key, name, place), entry.second, join_key(key, name), origin);
  }
}

YAML::Node parse_yaml(const std::string& text, const Origin& origin) {
  try {
    return YAML::Load(text);
  } catch (const YAML::Exception& error) {
    throw UserError("{}, line {}: not valid YAML: {}", origin.name, error.mark.line + 1, error.msg);
  }
}

void apply_override(Config& config, const std::string& text) {
  const Origin origin{fmt::format("'{}'", text), fs::current_path(), false};
  const size_t equals = text.find('=');
  if (equals == std::string::npos) throw UserError("{} is not KEY=VALUE, such as train.batch_tokens=4000", origin.name);
  const std::vector<std::string> path = absl::StrSplit(text.substr(0, equals), '.');
  const std::string value = text.substr(equals + 1);
  // Only lists and maps are YAML, so that a path with `#` or `: ` in it stays whole.
  const YAML::Node node =
      value.starts_with('[') || value.starts_with('{') ? parse_yaml(value, origin) : YAML::Node(value);

  Message* message = &config;
  std::string key;
  for (size_t i = 0; i < path.size(); ++i) {
    const Field& field = find_field(*message, key, path[i], origin.name);
    key = join_key(key, path[i]);
    if (i + 1 == path.size()) return set_field(*message, field, node, key, origin);
    if (field.message_type() == nullptr) throw UserError("{}: {} has no keys below it", origin.name, key);
    const auto& values = *message->GetReflection();
    if (!field.is_repeated()) {
      message = values.MutableMessage(message, &field);
      continue;
    }
    const int size = values.FieldSize(*message, &field);
    int index = 0;
    if (!absl::SimpleAtoi(path[++i], &index) || index < 0 || index > size) {
      throw UserError("{}: {} is a list; follow it with a position from 0 to {} (which appends)", origin.name, key,
                      size);
    }
    message =
        index == size ? values.AddMessage(message, &field) : values.MutableRepeatedMessage(message, &field, index);
    key = join_key(key, path[i]);
  }
  read_message(*message, node, key, origin);
}

}  // namespace

void check_limits(const Message& config) {
  const auto& values = *config.GetReflection();
  std::vector<const Field*> fields;
  values.ListFields(config, &fields);
  for (const Field* field : fields) {
    if (field->options().HasExtension(least)) {
      parse_number(schema::value_text(config, *field), *field, std::string(field->name()));
    } else if (field->message_type() != nullptr && field->is_repeated()) {
      for (const Message& item : values.GetRepeatedFieldRef<Message>(config, field)) check_limits(item);
    } else if (field->message_type() != nullptr) {
      check_limits(values.GetMessage(config, field));
    }
  }
}

Config load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  const Origin origin{file.string(), fs::absolute(file).parent_path(), true};
  Config config;
  read_message(config, parse_yaml(read_file(file), origin), "", origin);
  for (const std::string& text : overrides) apply_override(config, text);

  if (!config.has_run()) throw UserError("{} has no 'run'; add the folder to write to, such as run: runs/first", file);
  if (!config.has_corpus()) throw UserError("{} has no 'corpus'; add the folder that `gourmet prepare` wrote", file);
  if (config.stages().empty()) throw UserError("{} has no 'stages'; add one, such as stages: [{{steps: 1000}}]", file);
  for (int i = 0; i < config.stages_size(); ++i) {
    if (!config.stages(i).has_steps()) throw UserError("{}: stages.{} has no 'steps'; say how long it trains", file, i);
    for (const ParentConfig& parent : config.stages(i).init()) {
      const bool moves_weights = !parent.related().empty() || parent.encoder_as_decoder();
      if (!parent.has_model() && (parent.has_adapter() || (moves_weights ? i == 0 : parent.vectors().empty())))
        throw UserError("{}: an init of stages.{} has no 'model'; say which to start from", file, i);
    }
  }
  if (config.has_init()) {
    if (!config.stages(0).init().empty()) throw UserError("{} has both 'init' and 'stages.0.init'; keep one", file);
    config.mutable_stages(0)->add_init()->set_model(config.init());
    config.clear_init();
  }
  return config;
}

}  // namespace gourmet
