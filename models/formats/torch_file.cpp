#include <caffe2/serialize/inline_container.h>

#include <deque>

#include "common/errors.h"
#include "models/formats/tensor_files.h"

// LibTorch's own unpickler reads neither the older format, which most OPUS-MT models have, nor a model's `state_dict`.
namespace gourmet {
namespace {

/// A number, a string, or a name; a tuple, a list, or a dictionary's keys and values in turn; or a call, which has its
/// function's name and its arguments.
struct Pickled {
  int64_t number = 0;
  std::string_view text;
  std::vector<const Pickled*> items;

  const Pickled& operator[](size_t index) const { return *items.at(index); }
  std::vector<int64_t> numbers() const {
    std::vector<int64_t> values;
    values.reserve(items.size());
    for (const Pickled* item : items) values.push_back(item->number);
    return values;
  }
};

/// The instructions of pickle's protocol 2 that `torch.save` uses. It throws standard exceptions.
class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_(bytes) {}

  const Pickled& next() {
    for (char code = 0; (code = take(1)[0]) != '.';) execute(code);
    return *pop();
  }
  std::string_view rest() const { return rest_; }

 private:
  void execute(char code) {
    switch (code) {
      case '\x80':
        return void(take(1));
      case 'K':
        return push({number<uint8_t>()});
      case 'M':
        return push({number<uint16_t>()});
      case 'J':
        return push({number<int32_t>()});
      case '\x8a':
        return push({low_bytes(take(number<uint8_t>()))});
      case 'U':
        return push({.text = take(number<uint8_t>())});
      case 'X':
      case 'T':
        return push({.text = take(number<uint32_t>())});
      case 'c':
        line();
        return push({.text = line()});
      case 'N':
      case '\x88':
      case '\x89':
      case ')':
      case ']':
      case '}':
        return push({});
      case '(':
        return marks_.push_back(stack_.size());
      case 't':
        return push({.items = pop_to_mark()});
      case '\x85':
      case '\x86':
      case '\x87':
        return push({.items = pop(code - '\x84')});
      case 'a':
        return extend(pop(1));
      case 's':
        return extend(pop(2));
      case 'e':
      case 'u':
        return extend(pop_to_mark());
      case 'q':
        return remember(number<uint8_t>());
      case 'r':
        return remember(number<uint32_t>());
      case 'h':
        return stack_.push_back(memo_.at(number<uint8_t>()));
      case 'j':
        return stack_.push_back(memo_.at(number<uint32_t>()));
      case 'R':
        return call();
      // A storage stays the tuple that names it, and an object does without its attributes.
      case 'Q':
        return;
      case 'b':
        return void(pop());
      default:
        throw std::invalid_argument("unknown instruction");
    }
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return taken;
  }
  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }
  static int64_t low_bytes(std::string_view bytes) {
    int64_t value = 0;
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  template <class Integer>
  Integer number() {
    return static_cast<Integer>(low_bytes(take(sizeof(Integer))));
  }

  void push(Pickled value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  Pickled* top() const { return stack_.at(stack_.size() - 1); }
  std::vector<const Pickled*> pop(size_t count) {
    if (count > stack_.size()) throw std::out_of_range("too few values");
    std::vector<const Pickled*> popped(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }
  const Pickled* pop() { return pop(1)[0]; }
  std::vector<const Pickled*> pop_to_mark() {
    const size_t mark = marks_.at(marks_.size() - 1);
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }
  void extend(const std::vector<const Pickled*>& items) { std::ranges::copy(items, std::back_inserter(top()->items)); }
  void remember(uint32_t key) { memo_[key] = top(); }
  void call() {
    constexpr size_t kMostArguments = 16;
    const std::vector<const Pickled*> parts = pop(2);
    if (parts[1]->items.size() > kMostArguments) throw std::invalid_argument("too many arguments");
    push({.text = parts[0]->text, .items = parts[1]->items});
  }

  std::string_view rest_;
  std::deque<Pickled> values_;
  std::vector<Pickled*> stack_;
  std::vector<size_t> marks_;
  std::map<uint32_t, Pickled*> memo_;
};

/// ("storage", its class, its key, its device, its size)
struct PickledStorage {
  explicit PickledStorage(const Pickled& tuple) : key(tuple[2].text), size(tuple[4].number) {
    static const std::map<std::string_view, at::ScalarType> types{{"FloatStorage", at::kFloat},
                                                                  {"HalfStorage", at::kHalf},
                                                                  {"BFloat16Storage", at::kBFloat16},
                                                                  {"LongStorage", at::kLong}};
    type = types.at(tuple[1].text);
  }

  std::string_view key;
  uint64_t size;
  at::ScalarType type;
};

/// Calls `visit` with the name of each tensor, and the arguments that rebuild it: storage, offset, sizes, strides.
void for_each_tensor(const Pickled& dictionary, const std::function<void(std::string_view, const Pickled&)>& visit) {
  for (size_t i = 0; i + 1 < dictionary.items.size(); i += 2) {
    const Pickled& value = dictionary[i + 1];
    const Pickled& tensor = value.text == "_rebuild_parameter" ? value[0] : value;
    if (tensor.text == "_rebuild_tensor_v2") visit(dictionary[i].text, tensor);
  }
}

NamedTensors rebuild_tensors(const Pickled& dictionary, const std::shared_ptr<MappedFile>& file,
                             const std::function<uint64_t(std::string_view)>& offset_of) {
  NamedTensors tensors;
  for_each_tensor(dictionary, [&](std::string_view name, const Pickled& call) {
    const PickledStorage storage(call[0]);
    if (storage.type == at::kLong) return;
    tensors[std::string(name)] = mapped_tensor(file, offset_of(storage.key), storage.size, storage.type)
                                     .as_strided(call[2].numbers(), call[3].numbers(), call[1].number);
  });
  return tensors;
}

NamedTensors read_zipped(const fs::path& path, const std::shared_ptr<MappedFile>& file) {
  caffe2::serialize::PyTorchStreamReader zip(path.string());
  const auto [bytes, size] = zip.getRecord("data.pkl");
  Unpickler unpickler({static_cast<const char*>(bytes.get()), size});
  return rebuild_tensors(unpickler.next(), file,
                         [&](std::string_view key) { return zip.getRecordOffset(fmt::format("data/{}", key)); });
}

/// Three pickles about the format, the dictionary, and the keys of the storages; then each storage's size and values.
NamedTensors read_unzipped(const std::shared_ptr<MappedFile>& file) {
  Unpickler unpickler(file->bytes());
  for (int i = 0; i < 3; ++i) unpickler.next();
  const Pickled& dictionary = unpickler.next();
  std::map<std::string_view, uint64_t> bytes;
  for_each_tensor(dictionary, [&](std::string_view, const Pickled& call) {
    const PickledStorage storage(call[0]);
    bytes[storage.key] = storage.size * c10::elementSize(storage.type);
  });
  const Pickled& keys = unpickler.next();
  std::map<std::string_view, uint64_t> offsets;
  uint64_t end = file->bytes().size() - unpickler.rest().size();
  for (const Pickled* key : keys.items) end = (offsets[key->text] = end + sizeof(int64_t)) + bytes.at(key->text);
  return rebuild_tensors(dictionary, file, [&](std::string_view key) { return offsets.at(key); });
}

}  // namespace

NamedTensors read_torch_file(const fs::path& path) {
  const auto file = std::make_shared<MappedFile>(path);
  try {
    return file->bytes().starts_with("PK") ? read_zipped(path, file) : read_unzipped(file);
  } catch (const std::exception&) {
    throw UserError("{} is truncated, or holds more than tensors; download it again (a Git clone needs `git lfs pull`)",
                    path);
  }
}

}  // namespace gourmet
