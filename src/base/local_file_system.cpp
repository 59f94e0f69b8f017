#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/file_system.h"
#include "base/wait.h"

namespace strait {
namespace {

constexpr mode_t kPrivateFile = 0600;
constexpr mode_t kPrivateDirectory = 0700;
constexpr mode_t kOrdinaryDirectory = 0777;

[[noreturn]] void fail(const char* action, const std::string& path) {
  const int error_number = errno;
  throw os_error(std::string("cannot ") + action + ' ' + path, error_number);
}

template <typename Call>
auto retry_interrupted(Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

class LocalFile final : public File {
 public:
  LocalFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  uint64_t size() override {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) < 0) fail("find the size of", path_);
    return static_cast<uint64_t>(status.st_size);
  }

  size_t read_at(uint64_t offset, std::span<char> out) override {
    size_t done = 0;
    while (done < out.size()) {
      const ssize_t count = retry_interrupted([&] {
        return pread(descriptor_.get(), out.data() + done, out.size() - done,
                     static_cast<off_t>(offset + done));
      });
      if (count < 0) fail("read", path_);
      if (count == 0) break;
      done += static_cast<size_t>(count);
    }
    return done;
  }

  void write_at(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = retry_interrupted([&] {
        return pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      });
      if (count == 0) errno = ENOSPC;
      if (count <= 0) fail("write", path_);
      bytes.remove_prefix(static_cast<size_t>(count));
      offset += static_cast<uint64_t>(count);
    }
  }

  void truncate(uint64_t size) override {
    if (retry_interrupted([&] { return ftruncate(descriptor_.get(), static_cast<off_t>(size)); })) {
      fail("truncate", path_);
    }
  }

  void start_writeback(uint64_t offset, uint64_t size) override {
    // Without a WAIT flag this leaves any write error for sync() to report.
    sync_file_range(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(size),
                    SYNC_FILE_RANGE_WRITE);
  }

  void sync() override {
    if (fdatasync(descriptor_.get()) < 0) fail("sync", path_);
  }

  // These locks belong to the open file, so they also exclude other threads of this process.
  bool try_lock() override {
    struct flock lock = whole_file();
    if (fcntl(descriptor_.get(), F_OFD_SETLK, &lock) == 0) return true;
    if (errno != EAGAIN && errno != EACCES) fail("lock", path_);
    return false;
  }

  bool is_locked() override {
    struct flock lock = whole_file();
    if (fcntl(descriptor_.get(), F_OFD_GETLK, &lock) < 0) fail("test the lock of", path_);
    return lock.l_type != F_UNLCK;
  }

 private:
  static struct flock whole_file() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

  Descriptor descriptor_;
  std::string path_;
};

class LocalFileWatch final : public FileWatch {
 public:
  explicit LocalFileWatch(std::string path)
      : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), path_(std::move(path)) {
    if (events_.get() >= 0 && inotify_add_watch(events_.get(), path_.c_str(), IN_MODIFY) >= 0) {
      return;
    }
    if (errno != EMFILE && errno != ENOSPC) fail("watch", path_);
    throw Error("cannot watch " + path_, "this user has too many open files or inotify watches",
                "raise ulimit -n, or fs.inotify.max_user_instances and max_user_watches with "
                "sysctl, then run the same command again");
  }

  void wait(Duration timeout, const std::stop_token& stop) override {
    if (wait_for_descriptor(events_.get(), POLLIN, timeout, stop) == 0) return;
    // The kernel merges equal events, so one read takes them all.
    alignas(inotify_event) std::array<char, 1024> discarded;
    if (read(events_.get(), discarded.data(), discarded.size()) < 0 && errno != EAGAIN) {
      fail("watch", path_);
    }
  }

 private:
  Descriptor events_;
  std::string path_;
};

int open_descriptor(const std::string& path, int flags) {
  return retry_interrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, kPrivateFile); });
}

std::unique_ptr<File> open_scratch(const std::string& directory) {
  const std::string description = "a temporary file in " + directory;
  int descriptor = open_descriptor(directory, O_RDWR | O_TMPFILE);
  if (descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
    std::string name = directory + "/scratch-XXXXXX";
    descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(name.c_str());
  }
  if (descriptor < 0) fail("create", description);
  return std::make_unique<LocalFile>(descriptor, description);
}

class LocalFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, OpenMode mode) override {
    if (mode == OpenMode::scratch) return open_scratch(path);
    const int descriptor =
        open_descriptor(path, mode == OpenMode::read ? O_RDONLY : O_RDWR | O_CREAT);
    if (descriptor < 0) fail("open", path);
    return std::make_unique<LocalFile>(descriptor, path);
  }

  std::unique_ptr<FileWatch> watch(const std::string& path) override {
    return std::make_unique<LocalFileWatch>(path);
  }

  bool exists(const std::string& path) override {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0) return true;
    if (errno != ENOENT && errno != ENOTDIR) fail("look for", path);
    return false;
  }

  std::vector<std::string> list(const std::string& directory) override {
    std::vector<std::string> names;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error) throw os_error("cannot list " + directory, error.value());
    std::ranges::sort(names);
    return names;
  }

  void create_directories(const std::string& directory) override {
    create_directory(directory, kPrivateDirectory);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (std::rename(from.c_str(), to.c_str()) < 0) fail("replace", to);
  }

  void remove(const std::string& path) override {
    if (std::remove(path.c_str()) < 0 && errno != ENOENT) fail("remove", path);
  }

  void sync_directory(const std::string& directory) override {
    const Descriptor descriptor(open_descriptor(directory, O_RDONLY | O_DIRECTORY));
    if (descriptor.get() < 0 || fsync(descriptor.get()) < 0) fail("sync the directory", directory);
  }

  uint64_t free_space(const std::string& directory) override {
    std::error_code error;
    const uint64_t available = std::filesystem::space(directory, error).available;
    if (error) throw os_error("cannot find the free space of " + directory, error.value());
    return available;
  }

 private:
  void create_directory(const std::string& directory, mode_t mode) {
    if (struct stat status{}; stat(directory.c_str(), &status) == 0) {
      if (S_ISDIR(status.st_mode)) return;
      throw os_error("cannot create the directory " + directory, ENOTDIR);
    }
    const std::string parent = parent_directory(directory);
    if (parent != directory) create_directory(parent, kOrdinaryDirectory);
    if (mkdir(directory.c_str(), mode) < 0 && errno != EEXIST) {
      fail("create the directory", directory);
    }
    sync_directory(parent);
  }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

}  // namespace strait
