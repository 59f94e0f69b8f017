#pragma once

#include <vector>

#include "connectors/postgresql/source/relations.h"

namespace strait::postgresql {

/// Turns the tuples of pgoutput's Insert, Update and Delete messages into change records.
class TupleDecoder {
 public:
  /// `tuples` is at what follows the relation's number.
  void decode(RecordKind kind, const RelationPlan& plan, ByteReader& tuples, ChunkBuilder& out);

 private:
  struct Image {
    std::vector<Value> values;
    std::vector<std::string> converted;

    void read(const RelationPlan& plan, ByteReader& tuple, bool identity_only);
  };

  Image before_;
  Image after_;
};

}  // namespace strait::postgresql
