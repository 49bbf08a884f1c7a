// An index of the fields and records of CSV text, in which a quoted field may hold commas, line
// breaks and doubled quotes. Every size stays on the device, so one graph indexes text of any
// length up to its capacity. Each record ends in a line feed.

#include <random>

#include <upsweep/upsweep.hpp>

#include "graph.cuh"

namespace {

constexpr int capacity = 1 << 23;

struct csv_index {
  /// For each field, the place in the text of the separator after it.
  int* field_ends;
  int* fields;
  /// For each record, the number of its last field.
  int* last_fields;
  int* records;
};

/// `quoted` is room for a flag for each byte.
void index_text(cudaStream_t stream, const char* text, const int* length, bool* quoted,
                csv_index index) {
  const upsweep::gpu gpu{stream};
  const auto bytes = upsweep::up_to(capacity, length);
  const auto numbers = upsweep::from_index([] __device__(std::int64_t i) { return i; });

  // A byte is quoted if an odd number of quotes precede it. A doubled quote changes nothing.
  upsweep::exclusive_scan(gpu, text, quoted, bytes, upsweep::bit_xor{},
                          upsweep::transform([] __device__(char byte) { return byte == '"'; }));
  const auto ends_field = [=] __device__(std::int64_t i) {
    return (text[i] == ',' || text[i] == '\n') && !quoted[i];
  };
  upsweep::compact(gpu, numbers, index.field_ends, bytes, upsweep::from_index(ends_field),
                   index.fields);
  const auto ends_record = [=] __device__(std::int64_t field) {
    return text[index.field_ends[field]] == '\n';
  };
  upsweep::compact(gpu, numbers, index.last_fields, upsweep::up_to(capacity, index.fields),
                   upsweep::from_index(ends_record), index.records);
}

/// Text, and the index that it must have.
struct random_table {
  random_table(int records, std::mt19937& random) {
    for (int record = 0; record < records; ++record) {
      for (unsigned left = random() % 8; left > 0; --left) add_field(',', random);
      last_fields.push_back(static_cast<int>(field_ends.size()));
      add_field('\n', random);
    }
  }

  void add_field(char separator, std::mt19937& random) {
    const bool is_quoted = random() % 3 == 0;
    if (is_quoted) text.push_back('"');
    for (unsigned left = random() % 12; left > 0; --left) {
      const char byte = "abc 1,\n\""[random() % (is_quoted ? 8 : 5)];
      text.insert(text.end(), byte == '"' ? 2 : 1, byte);
    }
    if (is_quoted) text.push_back('"');
    field_ends.push_back(static_cast<int>(text.size()));
    text.push_back(separator);
  }

  std::vector<char> text;
  std::vector<int> field_ends;
  std::vector<int> last_fields;
};

std::vector<int> read_list(const device_array<int>& items, const device_array<int>& count) {
  std::vector<int> list = items.read();
  list.resize(count.read()[0]);
  return list;
}

bool example() {
  const device_array<char> text(capacity);
  const device_array<int> length(1);
  const device_array<bool> quoted(capacity);
  const device_array<int> field_ends(capacity);
  const device_array<int> fields(1);
  const device_array<int> last_fields(capacity);
  const device_array<int> records(1);
  const captured_graph indexer([&](cudaStream_t stream) {
    index_text(stream, text.data(), length.data(), quoted.data(),
               {field_ends.data(), fields.data(), last_fields.data(), records.data()});
  });

  std::mt19937 random(1);
  bool is_right = true;
  for (const int size : {200000, 0, 1000}) {
    const random_table table(size, random);
    text.write(table.text);
    length.write({static_cast<int>(table.text.size())});
    indexer.replay();
    std::printf("%zu bytes hold %d fields in %d records.\n", table.text.size(), fields.read()[0],
                records.read()[0]);
    is_right = is_right && read_list(field_ends, fields) == table.field_ends &&
               read_list(last_fields, records) == table.last_fields;
  }
  return is_right;
}

}  // namespace

int main() { return run_example(example); }
