#include "capture/table_marker.h"

#include "base/error.h"
#include "base/text.h"

namespace strait {

void TableMarker::append_marked(ChunkBuilder& out, std::string_view records,
                                const SchemaSet* schemas) {
  for (RecordReader reader(records, schemas); const Record* record = reader.next();) {
    out.append(*record, reader.encoded());
    if (record->kind == RecordKind::begin && !mark_.empty()) out.mark(mark_);
  }
}

void TableMarker::release_held(const std::function<void(Chunk)>& sink) {
  uint64_t offset = 0;
  for (const Piece& piece : std::exchange(held_, {})) {
    std::string records(piece.size, '\0');
    ensure(file_->read_at(offset, records) == piece.size, "a scratch file keeps what it is given");
    offset += piece.size;
    ChunkBuilder out;
    append_marked(out, records, piece.schemas.get());
    Chunk chunk = out.take();
    chunk.schemas = piece.schemas;
    sink(std::move(chunk));
  }
  file_.reset();
  held_size_ = 0;
}

void TableMarker::take(const Chunk& chunk, const std::function<void(Chunk)>& sink) {
  ChunkBuilder out;
  std::string_view open = chunk.records;
  for (RecordReader records(chunk); const Record* record = records.next();) {
    if (is_row_change(record->kind) && mark_.empty()) {
      const TableName& table = (*chunk.schemas)[record->slot]->name;
      if (rules_.has_table(table)) mark_ = serialize_mark({.tables = {ascii_lower(table.name)}});
    }
    if (record->kind != RecordKind::commit && record->kind != RecordKind::progress) continue;
    release_held(sink);
    append_marked(out, open.substr(0, open.size() - records.rest().size()), chunk.schemas.get());
    open = records.rest();
    mark_.clear();
  }
  Chunk whole = out.take();
  whole.schemas = chunk.schemas;
  sink(std::move(whole));
  if (open.empty()) return;
  if (!file_) file_ = files_.open(directory_, OpenMode::scratch);
  file_->write_at(held_size_, open);
  held_size_ += open.size();
  held_.push_back({open.size(), chunk.schemas});
}

}  // namespace strait
