#include "connectors/postgresql/source/tuples.h"

namespace strait::postgresql {

void TupleDecoder::Image::read(const RelationPlan& plan, ByteReader& tuple, bool identity_only) {
  if (tuple.big_endian<uint16_t>() != plan.fields.size()) {
    throw MalformedBytes("a row does not have the columns of its table");
  }
  values.resize(plan.width);
  if (converted.size() < plan.width) converted.resize(plan.width);
  for (const RelationPlan::Field& field : plan.fields) {
    const uint8_t form = tuple.byte();
    std::string_view text;
    if (form == 't') {
      text = tuple.bytes(tuple.big_endian<uint32_t>());
    } else if (form != 'n' && form != 'u') {
      throw MalformedBytes("a value is of an unknown form");
    }
    if (field.column == RelationPlan::Field::kDropped) continue;
    Value& value = values[field.column];
    if (form == 'u' || (identity_only && !field.in_identity)) {
      value = Value::absent();
    } else if (form == 'n') {
      value = Value::null();
    } else if (field.conversion == Conversion::none) {
      value = Value(text);
    } else {
      value = Value(convert(field.conversion, text, converted[field.column]));
    }
  }
}

void TupleDecoder::decode(RecordKind kind, const RelationPlan& plan, ByteReader& tuples,
                          ChunkBuilder& out) {
  Row before;
  Row after;
  uint8_t image = tuples.byte();
  if (image == 'K' || image == 'O') {
    before_.read(plan, tuples, image == 'K');
    before = before_.values;
    if (kind == RecordKind::update) image = tuples.byte();
  }
  if (image == 'N') {
    after_.read(plan, tuples, false);
    after = after_.values;
    for (size_t i = 0; i < before.size(); ++i) {
      if (after[i].is_absent()) after_.values[i] = before[i];
    }
  }
  if ((kind == RecordKind::remove ? before : after).empty() && plan.width > 0) {
    throw MalformedBytes("a change lacks its row");
  }
  out.change(kind, plan.slot, before, after);
}

}  // namespace strait::postgresql
