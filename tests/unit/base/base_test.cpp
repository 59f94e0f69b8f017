#include <gmock/gmock.h>

#include <filesystem>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file_system.h"
#include "base/temporary_directory.h"
#include "base/wait.h"

namespace strait {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Bytes, VarintsRoundTripAtEveryWidth) {
  for (int bits = 0; bits < 64; ++bits) {
    for (const uint64_t number : {uint64_t{1} << bits, UINT64_MAX >> bits, uint64_t{0}}) {
      std::string bytes;
      append_varint(bytes, number);
      EXPECT_EQ(bytes.size(), varint_size(number));
      EXPECT_EQ(ByteReader(bytes).varint(), number);
    }
  }
}

TEST(Bytes, FieldsComeBackInOrder) {
  std::string bytes;
  append_big_endian(bytes, uint32_t{0x0102fffe});
  EXPECT_EQ(bytes, "\x01\x02\xff\xfe");
  append_sized(bytes, "a\0b"s);
  bytes += "name\0"s;
  ByteReader reader(bytes);
  EXPECT_EQ(reader.big_endian<uint32_t>(), 0x0102fffe);
  EXPECT_EQ(reader.sized(), "a\0b"s);
  EXPECT_EQ(reader.zero_terminated(), "name");
  EXPECT_TRUE(reader.empty());
}

TEST(Bytes, AFieldThatRunsPastTheEndIsRefused) {
  EXPECT_THROW(ByteReader("abc").big_endian<uint32_t>(), MalformedBytes);
  EXPECT_THROW(ByteReader("\x05xy").sized(), MalformedBytes);
  EXPECT_THROW(ByteReader("abc").zero_terminated(), MalformedBytes);
  EXPECT_THROW(ByteReader("\x80").varint(), MalformedBytes);
  EXPECT_THROW(ByteReader(std::string(10, '\x80') + '\x01').varint(), MalformedBytes);
}

class LocalFiles : public testing::Test {
 protected:
  TemporaryDirectory home;
  FileSystem& files = local_file_system();
};

TEST_F(LocalFiles, PublishReplacesTheWholeFileAndLeavesNoDraft) {
  EXPECT_EQ(read_file(files, home / "state"), std::nullopt);
  files.open(home / "state.tmp", OpenMode::write)->write_at(0, "a draft that a crash left");
  publish_file(files, home / "state", "the first");
  EXPECT_EQ(read_file(files, home / "state"), "the first");
  publish_file(files, home / "state", "second", Durability::deferred);
  EXPECT_EQ(read_file(files, home / "state"), "second");
  EXPECT_THAT(files.list(home.path()), ElementsAre("state"));
}

TEST_F(LocalFiles, AHugeFileIsNotReadWhole) {
  files.open(home / "huge", OpenMode::write)->truncate(uint64_t{1} << 30);
  EXPECT_THAT([&] { return read_file(files, home / "huge"); },
              ThrowsMessage<Error>(HasSubstr("256 MiB")));
}

TEST_F(LocalFiles, NewFilesAndDirectoriesArePrivate) {
  using std::filesystem::perms;
  files.create_directories(home / "a/b/");
  publish_file(files, home / "a/b/secret", "");
  EXPECT_EQ(std::filesystem::status(home / "a/b").permissions(), perms::owner_all);
  EXPECT_EQ(std::filesystem::status(home / "a/b/secret").permissions(),
            perms::owner_read | perms::owner_write);
  EXPECT_THROW(files.create_directories(home / "a/b/secret/c"), Error);
}

TEST_F(LocalFiles, AScratchFileHasNoName) {
  const auto file = files.open(home.path(), OpenMode::scratch);
  file->write_at(2, "abc");
  std::string bytes(10, '-');
  EXPECT_EQ(file->read_at(1, bytes), 4);
  EXPECT_EQ(bytes, "\0abc------"s);
  EXPECT_THAT(files.list(home.path()), ElementsAre());
}

TEST_F(LocalFiles, ALockExcludesOthersInTheSameProcessUntilItsFileCloses) {
  auto holder = files.open(home / "lock", OpenMode::write);
  const auto rival = files.open(home / "lock", OpenMode::write);
  EXPECT_FALSE(rival->is_locked());
  EXPECT_TRUE(holder->try_lock());
  EXPECT_TRUE(files.open(home / "lock", OpenMode::read)->is_locked());
  EXPECT_FALSE(rival->try_lock());
  holder.reset();
  EXPECT_TRUE(rival->try_lock());
}

TEST_F(LocalFiles, AWatchRemembersAnEarlierWriteAndHonoursAStop) {
  const auto file = files.open(home / "end", OpenMode::write);
  const auto watch = files.watch(home / "end");
  file->write_at(0, "x");
  std::stop_source source;
  watch->wait(std::chrono::hours(1), source.get_token());
  source.request_stop();
  EXPECT_THROW(watch->wait(std::chrono::hours(1), source.get_token()), Stopped);
}

TEST_F(LocalFiles, AnErrorNamesThePath) {
  EXPECT_THAT([&] { return files.open(home / "absent", OpenMode::read); },
              ThrowsMessage<Error>(HasSubstr(home / "absent")));
}

}  // namespace
}  // namespace strait
