#include "capture/table_selector.h"

namespace strait {

void TableSelector::use_schemas(const std::shared_ptr<const SchemaSet>& schemas) {
  if (!schemas || schemas == input_) return;
  const auto name_of = [&](const TableSchema& schema) {
    const auto known = tables_.find(schema.id);
    return known == tables_.end() ? schema.name : known->second;
  };
  std::vector<TableName> siblings;
  for (const SchemaRef& schema : *schemas) {
    if (schema) siblings.push_back(name_of(*schema));
  }
  SchemaSet kept = *schemas;
  for (size_t slot = 0; slot < kept.size(); ++slot) {
    SchemaRef& schema = kept[slot];
    if (input_ && slot < input_->size() && (*input_)[slot] == schema) {
      schema = (*output_)[slot];
    } else if (schema && find_captures(rules_, name_of(*schema), siblings, trail_).empty()) {
      schema.reset();
    }
  }
  input_ = schemas;
  output_ = kept == *schemas ? schemas : std::make_shared<const SchemaSet>(std::move(kept));
}

Chunk TableSelector::select(Chunk chunk) {
  use_schemas(chunk.schemas);
  if (output_ == input_) return chunk;
  ChunkBuilder kept;
  for (RecordReader records(chunk); const Record* record = records.next();) {
    const std::string_view encoded = records.encoded();
    switch (record->kind) {
      case RecordKind::commit: kept.commit(record->position); break;
      case RecordKind::progress: kept.progress(record->position); break;
      case RecordKind::begin:
      case RecordKind::counter:
      case RecordKind::mark:
      case RecordKind::heartbeat: kept.append_encoded(encoded); break;
      case RecordKind::truncate: {
        std::vector<SchemaSlot> slots = record->slots;
        std::erase_if(slots, [&](SchemaSlot slot) { return !(*output_)[slot]; });
        if (!slots.empty()) kept.truncate(slots);
        break;
      }
      default:
        if ((*output_)[record->slot]) kept.append_encoded(encoded);
    }
  }
  Chunk selected = kept.take();
  selected.schemas = output_;
  return selected;
}

}  // namespace strait
