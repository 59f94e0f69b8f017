#include <fmt/core.h>
#include <gmock/gmock.h>
#include <xxhash.h>

#include <functional>
#include <thread>

#include "base/temporary_directory.h"
#include "base/wait.h"
#include "trail/fake_file_system.h"
#include "trail/file_trail.h"
#include "trail/inspector.h"
#include "trail/verifier.h"

namespace strait {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Survivors = FakeFileSystem::Survivors;

constexpr TrailOptions kFilePerBlock{.file_size = 1};

std::string file_name(uint64_t sequence) { return fmt::format("dirdat/aa{:09}", sequence); }
Position resume_after(int number) { return number == 0 ? "" : fmt::format("{:06}+", number); }

std::shared_ptr<const SchemaSet> one_table(const std::string& name) {
  const TableSchema schema{1, {"public", name}, {{1, "note", {LogicalType::text, "text"}}}, {}};
  return std::make_shared<const SchemaSet>(1, std::make_shared<const TableSchema>(schema));
}

/// Builds chunks of transactions that are numbered from 1.
class Script {
 public:
  Script& begin(int number) {
    const auto id = static_cast<uint64_t>(number);
    builder_.begin({fmt::format("{:06}", number), id, id});
    return *this;
  }
  Script& row(std::string_view note = "a note") {
    const Value value(note);
    builder_.change(RecordKind::insert, 0, {}, {&value, 1});
    return *this;
  }
  Script& commit(int number) {
    builder_.commit(resume_after(number));
    return *this;
  }
  Script& progress(int number) {
    builder_.progress(resume_after(number));
    return *this;
  }
  Script& transaction(int number) { return begin(number).row().commit(number); }

  Chunk take(std::shared_ptr<const SchemaSet> schemas = nullptr) {
    static const auto notes = one_table("notes");
    Chunk chunk = builder_.take();
    chunk.schemas = schemas ? std::move(schemas) : notes;
    return chunk;
  }

 private:
  ChunkBuilder builder_;
};

Chunk transaction(int number) { return Script().transaction(number).take(); }

std::string transactions(int first, int last) {
  std::string records;
  for (int number = first; number <= last; ++number) records += transaction(number).records;
  return records;
}

template <typename Reader>
std::string drain(Reader&& reader) {
  std::string records;
  while (const auto block = reader.next()) records += block->chunk.records;
  return records;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

auto is_damage_in(const std::string& path) {
  return AllOf(HasSubstr("damaged in " + path + " at offset "), HasSubstr("restore the file"));
}

class Trail : public testing::Test {
 protected:
  /// Syncs each transaction and returns the ends.
  std::vector<TrailPosition> write(int first, int last, TrailOptions options = {}) {
    const auto writer = trail.open_writer(options);
    std::vector<TrailPosition> ends;
    for (int number = first; number <= last; ++number) {
      writer->append(transaction(number));
      writer->sync();
      ends.push_back(writer->durable_end());
    }
    return ends;
  }

  std::string read_all() { return drain(*trail.open_reader()); }
  Position recover() { return trail.open_writer({})->durable_resume(); }
  std::string read_error() {
    return error_of([&] { read_all(); });
  }
  std::string recovery_error() {
    return error_of([&] { recover(); });
  }
  std::string seek_error(TrailPosition position) {
    return error_of([&] { trail.open_reader()->seek(position); });
  }

  void flip(const std::string& path, size_t offset) {
    std::string bytes = files.contents(path);
    bytes.at(offset) ^= static_cast<char>(1 << offset % 8);
    files.overwrite(path, bytes);
  }

  FakeFileSystem files;
  FileTrail trail{files, "dirdat/aa"};
};

TEST_F(Trail, StartsEmptyAndKeepsItsIdentity) {
  const std::string id = trail.open_writer({})->trail_id();
  files.cut_power(Survivors::none);
  EXPECT_EQ(trail.open_reader()->trail_id(), id);
  EXPECT_EQ(trail.open_writer({})->trail_id(), id);
  EXPECT_EQ(recover(), "");
  EXPECT_EQ(read_all(), "");
}

TEST_F(Trail, ShowsReadersOnlyWhatIsCommittedAndSynced) {
  const auto writer = trail.open_writer(kFilePerBlock);
  const auto reader = trail.open_reader();
  writer->append(Script().transaction(1).begin(2).row().take());
  EXPECT_EQ(drain(*reader), "");
  EXPECT_EQ(writer->durable_resume(), "");
  writer->sync();
  EXPECT_EQ(drain(*reader), transactions(1, 1));
  writer->append(Script().commit(2).take());
  writer->sync();
  EXPECT_FALSE(reader->next()->chunk.ends_between_transactions());
  const auto last = reader->next();
  EXPECT_EQ(last->chunk.resume, resume_after(2));
  EXPECT_EQ(last->end, writer->durable_end());
}

TEST_F(Trail, NeverServesReadAheadThatRecoveryReplaced) {
  auto writer = trail.open_writer({});
  writer->append(Script().transaction(1).begin(2).row("abandoned").take());
  writer->sync();
  const auto reader = trail.open_reader();
  EXPECT_EQ(drain(*reader), transactions(1, 1));
  writer.reset();
  write(2, 3);
  EXPECT_EQ(drain(*reader), transactions(2, 3));
}

TEST_F(Trail, SyncsAGroupOfCommitsWithOneWriteOneSyncAndOnePublication) {
  const auto writer = trail.open_writer({});
  const int syncs = files.syncs();
  const int writes = files.writes();
  for (int number = 1; number <= 50; ++number) writer->append(transaction(number));
  writer->sync();
  writer->sync();
  EXPECT_EQ(files.syncs() - syncs, 1);
  EXPECT_EQ(files.writes() - writes, 2);
}

TEST_F(Trail, CarriesLargeRecordsWithAndWithoutCompression) {
  std::string noise(200'000, '\0');
  std::ranges::generate(noise, std::mt19937(7));
  const Chunk tidy = Script().begin(1).row(std::string(300'000, 'x')).commit(1).take();
  const Chunk noisy = Script().begin(2).row(noise).commit(2).take();
  for (const bool compress : {false, true}) {
    trail.destroy();
    const auto writer = trail.open_writer({.compress = compress});
    for (const Chunk& chunk : {tidy, noisy, transaction(3)}) writer->append(chunk);
    writer->sync();
    EXPECT_TRUE(read_all() == tidy.records + noisy.records + transactions(3, 3));
    EXPECT_EQ(trail.disk_size() < 210'000, compress);
  }
}

TEST_F(Trail, SeeksToAnyBlockAndFindsTheSchemaThatItsSlotHadThere) {
  const std::vector<std::string> names{"first", "second", "first", "third", "fourth", "fifth"};
  const auto writer = trail.open_writer({.file_size = 600});
  for (int number = 1; const std::string& name : names) {
    writer->append(Script().transaction(number++).take(one_table(name)));
  }
  writer->sync();
  ASSERT_GT(writer->durable_end().sequence, 0);
  const auto walker = trail.open_reader();
  for (int number = 1; const std::string& name : names) {
    const auto block = walker->next();
    const auto seeker = trail.open_reader();
    seeker->seek(block->start);
    const auto again = seeker->next();
    EXPECT_EQ(again->chunk.records, block->chunk.records);
    EXPECT_EQ(again->chunk.schemas->at(0)->name.name, name);
    EXPECT_EQ(block->chunk.schemas->at(0)->name.name, name);
    seeker->seek(block->end);
    EXPECT_EQ(drain(*seeker), transactions(++number, 6));
  }
}

TEST_F(Trail, SharesOneSchemaSetAcrossFilesAndRestarts) {
  write(1, 2, kFilePerBlock);
  write(3, 3);
  const auto reader = trail.open_reader();
  const auto schemas = reader->next()->chunk.schemas;
  EXPECT_EQ(reader->next()->chunk.schemas, schemas);
  EXPECT_EQ(reader->next()->chunk.schemas, schemas);
}

TEST_F(Trail, RefusesToSeekInsideABlockOrPastTheEnd) {
  const auto ends = write(1, 2);
  EXPECT_THAT(seek_error({0, ends[0].offset + 1}), HasSubstr("no block starts there"));
  EXPECT_THAT(seek_error({0, ends[1].offset + 1}), HasSubstr("past the trail's end"));
  EXPECT_THAT(seek_error({1, 0}), is_damage_in(file_name(1)));
}

TEST_F(Trail, AsksAReaderToRetryUntilTheWriterHasRecoveredFromAPowerCut) {
  const auto ends = write(1, 2);
  files.cut_power(Survivors::none);
  const auto reader = trail.open_reader();
  EXPECT_THAT([&] { reader->seek(ends[0]); },
              testing::Throws<Error>(testing::Property(&Error::is_transient, true)));
  recover();
  reader->seek(ends[0]);
  EXPECT_EQ(drain(*reader), transactions(2, 2));
}

TEST_F(Trail, RefusesASecondWriterAndDestructionWhileItHasOne) {
  const auto writer = trail.open_writer({});
  EXPECT_THAT(recovery_error(), HasSubstr("another process is writing"));
  EXPECT_THROW(trail.destroy(), Error);
}

TEST_F(Trail, CutsAnOpenTransactionBackAcrossFiles) {
  const auto ends = write(1, 1);
  {
    const auto writer = trail.open_writer(kFilePerBlock);
    writer->append(Script().begin(2).take());
    for (int i = 0; i < 3; ++i) writer->append(Script().row().take());
  }
  ASSERT_TRUE(files.exists(file_name(4)));
  EXPECT_EQ(trail.open_writer({})->durable_end(), ends[0]);
  EXPECT_EQ(trail.disk_size(), ends[0].offset);
  write(2, 2);
  EXPECT_EQ(read_all(), transactions(1, 2));
}

TEST_F(Trail, CutsATornTailOfAnyLengthBackToTheLastWholeCommit) {
  const auto first = write(1, 1)[0];
  const std::string published = files.contents("dirdat/aa.end");
  write(2, 2);
  const std::string whole = files.contents(file_name(0));
  for (size_t size = first.offset; size < whole.size(); ++size) {
    for (const size_t zeros : {0, 500}) {
      files.overwrite(file_name(0), whole.substr(0, size) + std::string(zeros, '\0'));
      files.overwrite("dirdat/aa.end", published);
      ASSERT_EQ(recover(), resume_after(1)) << size;
      ASSERT_EQ(trail.disk_size(), first.offset);
    }
  }
}

TEST_F(Trail, AcknowledgesNothingWhenTheDiskFills) {
  write(1, 1);
  auto writer = trail.open_writer({});
  writer->append(transaction(2));
  files.fail_after(0);
  EXPECT_THAT(error_of([&] { writer->sync(); }), HasSubstr("free space"));
  EXPECT_EQ(writer->durable_resume(), resume_after(1));
  EXPECT_THROW(writer->sync(), std::logic_error);
  EXPECT_EQ(read_all(), transactions(1, 1));
}

TEST_F(Trail, WritesAgainWhatAFailedSyncDroppedBeforeShowingIt) {
  auto writer = trail.open_writer({});
  writer->append(transaction(1));
  files.fail_next_sync();
  EXPECT_THROW(writer->sync(), Error);
  EXPECT_EQ(read_all(), "");
  writer.reset();
  EXPECT_EQ(recover(), resume_after(1));
  files.cut_power(Survivors::none);
  EXPECT_EQ(read_all(), transactions(1, 1));
}

TEST_F(Trail, RebuildsALostOrTornEndFile) {
  write(1, 3, kFilePerBlock);
  files.remove("dirdat/aa.end");
  EXPECT_THAT(read_error(), HasSubstr("aa.end is missing"));
  EXPECT_EQ(recover(), resume_after(3));
  flip("dirdat/aa.end", 20);
  EXPECT_THAT(read_error(), HasSubstr("aa.end is not intact"));
  EXPECT_EQ(recover(), resume_after(3));
  EXPECT_EQ(read_all(), transactions(1, 3));
}

TEST_F(Trail, ReportsEveryFlippedByteAndEveryTruncation) {
  ASSERT_EQ(write(1, 4, {.file_size = 330}).back().sequence, 1);
  for (const std::string& path : {file_name(0), file_name(1)}) {
    const std::string whole = files.contents(path);
    const auto expect_damage = [&] {
      EXPECT_THAT(read_error(), is_damage_in(path));
      EXPECT_THAT(error_of([&] { drain(trail::Inspector(files, path)); }), is_damage_in(path));
      if (path == file_name(0)) return;
      const std::string before = files.contents(path);
      EXPECT_THAT(recovery_error(), is_damage_in(path));
      EXPECT_EQ(files.contents(path), before);
    };
    for (size_t offset = 0; offset < whole.size() && !HasFailure(); ++offset) {
      SCOPED_TRACE(offset);
      flip(path, offset);
      expect_damage();
      files.overwrite(path, whole.substr(0, offset));
      expect_damage();
      files.overwrite(path, whole);
    }
  }
  EXPECT_EQ(recover(), resume_after(4));
  EXPECT_EQ(read_all(), transactions(1, 4));
}

TEST_F(Trail, TellsDamageFromATornTailByALaterSyncWhenTheEndFileIsStale) {
  const auto ends = write(1, 3);
  files.cut_power(Survivors::none);
  flip(file_name(0), ends[0].offset + 5);
  EXPECT_THAT(recovery_error(), HasSubstr(trail::locate(file_name(0), ends[0].offset)));
}

TEST_F(Trail, TellsDamageFromATornTailByACheckpointWhenTheEndFileIsStale) {
  const auto ends = write(1, 2);
  trail.save_checkpoint("apply", ends[1]);
  files.cut_power(Survivors::none);
  flip(file_name(0), ends[1].offset - 1);
  EXPECT_THAT(recovery_error(), is_damage_in(file_name(0)));
}

TEST_F(Trail, ReportsAMissingFile) {
  write(1, 3, kFilePerBlock);
  for (const std::string& path : {file_name(1), file_name(2)}) {
    const std::string whole = files.contents(path);
    files.remove(path);
    EXPECT_THAT(read_error(), AllOf(is_damage_in(path), HasSubstr("missing")));
    EXPECT_THAT(recovery_error(), AllOf(is_damage_in(path), HasSubstr("missing")));
    files.overwrite(path, whole);
  }
  for (const int sequence : {0, 1, 2}) files.remove(file_name(sequence));
  EXPECT_THAT(recovery_error(), HasSubstr("missing"));
}

TEST_F(Trail, ReportsFilesAndBlocksThatAreIntactButMisplaced) {
  write(1, 3, kFilePerBlock);
  const std::string foreign = files.contents(file_name(1));
  files.overwrite(file_name(1), files.contents(file_name(0)));
  EXPECT_THAT(read_error(), HasSubstr("written as number 0"));

  trail.destroy();
  write(1, 3, kFilePerBlock);
  files.overwrite(file_name(1), foreign);
  EXPECT_THAT(read_error(), HasSubstr("belongs to trail"));

  trail.destroy();
  const auto ends = write(1, 3);
  const std::string whole = files.contents(file_name(0));
  files.overwrite(file_name(0), whole.substr(0, ends[1].offset) +
                                    whole.substr(ends[0].offset, ends[1].offset - ends[0].offset));
  EXPECT_THAT(read_error(), HasSubstr(trail::locate(file_name(0), ends[1].offset)));
}

TEST_F(Trail, RefusesANewerVersionAndAnUnknownCipher) {
  write(1, 1);
  std::string header = files.contents(file_name(0));
  header.resize(*trail::envelope_size(header) - sizeof(uint64_t));
  header[11] = 2;
  append_big_endian(header, XXH3_64bits(header.data(), header.size()));
  files.overwrite(file_name(0), header);
  EXPECT_THAT(read_error(), HasSubstr("format version 2"));
  EXPECT_THAT(recovery_error(), HasSubstr("format version 2"));

  std::string body;
  append_sized(body, "id");
  body.append(9, '\0');
  for (const char* field : {"aes", "key1", ""}) append_sized(body, field);
  files.overwrite(file_name(0), trail::seal("STRAITTR", body));
  EXPECT_THAT(read_error(), HasSubstr("unknown cipher \"aes\""));
}

TEST_F(Trail, NeitherCutsABlockOfAnUnknownKindNorAllocatesAnAbsurdLength) {
  const auto end = write(1, 1)[0];
  const std::string whole = files.contents(file_name(0));
  const auto append_header = [&](const trail::BlockHeader& header) {
    std::string bytes = whole;
    trail::BlockCodec(trail::decode_file_header(whole, ""))
        .append_header(bytes, end.offset, header);
    files.overwrite(file_name(0), bytes);
  };
  append_header({.kind = static_cast<trail::BlockKind>('Z')});
  EXPECT_THAT(recovery_error(), HasSubstr("unknown kind"));

  append_header({.stored_size = uint64_t{1} << 60});
  trail::write_end(*files.open("dirdat/aa.end", OpenMode::write),
                   {trail.open_reader()->trail_id(), {0, UINT64_MAX}});
  EXPECT_THAT(read_error(), HasSubstr("cut short"));
}

TEST_F(Trail, PurgesOnlyWhatEveryReaderHasPassed) {
  const auto ends = write(1, 5, kFilePerBlock);
  EXPECT_EQ(trail.purge(), 0);
  trail.save_checkpoint("fast", ends[4]);
  trail.save_checkpoint("slow", {});
  EXPECT_EQ(trail.purge(), 0);
  trail.save_checkpoint("slow", ends[2]);
  EXPECT_EQ(trail.purge(), 2);
  EXPECT_THAT(seek_error({0, 0}), AllOf(HasSubstr(file_name(0)), HasSubstr("purged")));

  const auto reader = trail.open_reader();
  reader->seek(*trail.checkpoint("slow"));
  EXPECT_EQ(reader->next()->chunk.schemas->at(0)->name.name, "notes");
  EXPECT_EQ(read_all(), transactions(3, 5));
}

TEST_F(Trail, PurgeKeepsTheCommitThatRecoveryReturnsTo) {
  const auto ends = write(1, 2, kFilePerBlock);
  trail.open_writer(kFilePerBlock)->append(Script().begin(3).row().take());
  trail.save_checkpoint("apply", ends[1]);
  EXPECT_EQ(trail.purge(), 1);
  files.cut_power(Survivors::none);
  EXPECT_EQ(recover(), resume_after(2));
}

TEST_F(Trail, StopsAtADamagedCheckpointInsteadOfPurgingPastIt) {
  const auto ends = write(1, 3, kFilePerBlock);
  EXPECT_EQ(trail.checkpoint("slow"), std::nullopt);
  trail.save_checkpoint("fast", ends[2]);
  trail.save_checkpoint("slow", ends[0]);
  flip("dirdat/aa.slow.checkpoint", 23);
  EXPECT_THAT(error_of([&] { trail.purge(); }), is_damage_in("dirdat/aa.slow.checkpoint"));
  EXPECT_TRUE(files.exists(file_name(0)));
}

TEST_F(Trail, DestroysItsOwnFilesAndNoOthers) {
  trail.save_checkpoint("apply", write(1, 2, kFilePerBlock)[0]);
  for (const char* name : {"aa.notes", "aa000000002.tmp", "ab000000000"}) {
    files.overwrite(std::string("dirdat/") + name, "");
  }
  trail.destroy();
  EXPECT_THAT(files.list("dirdat"), ElementsAre("aa.notes", "ab000000000"));
}

TEST_F(Trail, CanBeInspectedWhileLiveAndAsOneCopiedFile) {
  const auto writer = trail.open_writer(kFilePerBlock);
  writer->append(Script().transaction(1).begin(2).take());
  const Chunk rest = Script().row().commit(2).begin(3).take();
  writer->append(rest);
  writer->sync();
  EXPECT_EQ(drain(trail::Inspector(files, "dirdat/aa")), transactions(1, 2));
  EXPECT_EQ(drain(trail::Inspector(files, file_name(3))), "");

  files.overwrite("dirdat/copy", files.contents(file_name(2)));
  trail::Inspector copy(files, "dirdat/copy");
  trail::Verifier verifier(copy.first_file());
  EXPECT_TRUE(verifier.inside_transaction());
  verifier.check(copy.next()->chunk);
  EXPECT_EQ(verifier.resume(), resume_after(2));
  EXPECT_FALSE(copy.next());
  EXPECT_THAT(error_of([&] { trail::Inspector(files, "dirdat/zz"); }), HasSubstr("no trail file"));
}

TEST(Verifier, RefusesBrokenPairingOrderAndRows) {
  const auto verdict = [](Script& script) {
    return error_of([&] { trail::Verifier({}).check(script.take()); });
  };
  EXPECT_EQ(verdict(Script().transaction(1).progress(2).transaction(3)), "no error");
  EXPECT_THAT(verdict(Script().begin(1).transaction(2)), HasSubstr("no commit"));
  EXPECT_THAT(verdict(Script().row().commit(1)), HasSubstr("outside"));
  EXPECT_THAT(verdict(Script().transaction(1).transaction(1)), HasSubstr("repeated"));
  EXPECT_THAT(verdict(Script().begin(2).commit(1)), HasSubstr("resumes before"));
  EXPECT_THAT(verdict(Script().transaction(2).progress(1)), HasSubstr("backwards"));
  const auto no_columns = std::make_shared<const SchemaSet>(1, std::make_shared<TableSchema>());
  EXPECT_THROW(trail::Verifier({}).check(Script().transaction(1).take(no_columns)), MalformedBytes);
}

/// A source that resends from the trail's resume position, a writer that meets a fault in each
/// life, and a reader that checkpoints and purges.
class CrashRun {
 public:
  explicit CrashRun(uint64_t seed) : random_(seed), files_(seed) {}

  void live_and_crash() {
    files_.fail_after(static_cast<int>(random_() % 80));
    try {
      work();
    } catch (const Error& error) {
      ASSERT_THAT(error.failure(), testing::StartsWith("cannot ")) << error.what();
      ASSERT_THAT(error.cause(), testing::AnyOf(HasSubstr("No space"), HasSubstr("Input/output")));
    }
    files_.stop_failing();
    if (random_() % 2 == 0) files_.cut_power(random_() % 4 ? Survivors::some : Survivors::none);
  }

  void finish() {
    const auto writer = trail_.open_writer({});
    ASSERT_GE(writer->durable_resume(), acknowledged_);
    consume();
    std::string expected;
    for (int number = 1; number <= last_number(*writer); ++number) {
      Script script;
      for (int step = 0; step < steps(number); ++step) add_step(script, number, step);
      expected += script.take().records;
    }
    ASSERT_TRUE(consumed_ == expected);
  }

  [[nodiscard]] size_t consumed() const { return consumed_.size(); }

 private:
  static int steps(int number) { return 2 + number * 7 % 11; }

  static void add_step(Script& script, int number, int step) {
    if (step == 0) {
      script.begin(number);
    } else if (step + 1 < steps(number)) {
      script.row(std::string(static_cast<size_t>(number * step * 37 % 300), 'a' + number % 26));
    } else {
      script.commit(number);
    }
  }

  static int last_number(const TrailWriter& writer) {
    return writer.durable_resume().empty() ? 0 : std::stoi(writer.durable_resume());
  }

  void work() {
    const auto writer = trail_.open_writer({200 + random_() % 3000, random_() % 2 == 0});
    ASSERT_GE(writer->durable_resume(), acknowledged_);
    Script script;
    for (int number = last_number(*writer) + 1;; ++number) {
      for (int step = 0; step < steps(number); ++step) {
        acknowledged_ = writer->durable_resume();
        add_step(script, number, step);
        if (random_() % 3 == 0) writer->append(script.take());
        if (random_() % 6 == 0) writer->sync();
        if (random_() % 25 == 0) {
          consume();
          trail_.save_checkpoint("apply", position_);
          trail_.purge();
        }
      }
    }
  }

  void consume() {
    const auto reader = trail_.open_reader();
    reader->seek(position_);
    while (const auto block = reader->next()) {
      verifier_.check(block->chunk);
      consumed_ += block->chunk.records;
      position_ = block->end;
    }
    ASSERT_FALSE(verifier_.inside_transaction());
  }

  std::mt19937_64 random_;
  FakeFileSystem files_;
  FileTrail trail_{files_, "dirdat/aa"};
  trail::Verifier verifier_{{}};
  Position acknowledged_;
  TrailPosition position_;
  std::string consumed_;
};

TEST(TrailUnderFaults, NeverLosesRepeatsOrAltersWhatWasAcknowledgedOrRead) {
  size_t consumed = 0;
  for (uint64_t seed = 1; seed <= 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    CrashRun run(seed);
    for (int life = 0; life < 25 && !HasFailure(); ++life) run.live_and_crash();
    run.finish();
    consumed += run.consumed();
  }
  EXPECT_GT(consumed, 1'000'000);
}

TEST(TrailOnDisk, WakesManyReadersThatEachSeeEveryTransaction) {
  const TemporaryDirectory home;
  const FileTrail trail(local_file_system(), home / "dirdat/aa");
  const auto writer = trail.open_writer({.file_size = 2000});
  constexpr int kLast = 100;
  const std::string expected = transactions(1, kLast);
  std::vector<std::string> seen(4);
  std::vector<std::jthread> readers;
  for (std::string& records : seen) {
    readers.emplace_back([&](const std::stop_token& stop) {
      const auto reader = trail.open_reader();
      while (records.size() < expected.size()) {
        reader->wait(stop);
        records += reader->next().value().chunk.records;
      }
    });
  }
  for (int number = 1; number <= kLast; ++number) {
    writer->append(transaction(number));
    writer->sync();
  }
  for (std::jthread& reader : readers) reader.join();
  EXPECT_THAT(seen, testing::Each(expected));
}

TEST(TrailOnDisk, StopsAWaitingReaderOnRequest) {
  const TemporaryDirectory home;
  const FileTrail trail(local_file_system(), home / "aa");
  const auto writer = trail.open_writer({});
  const std::jthread waiting(
      [&](const std::stop_token& stop) { EXPECT_THROW(trail.open_reader()->wait(stop), Stopped); });
}

}  // namespace
}  // namespace strait
