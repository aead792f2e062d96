#include "kernel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <stdexcept>

namespace {

std::string proc(long pid, const std::string &name) { return "/proc/" + std::to_string(pid) + "/" + name; }

// 0 if the process has gone.
long status_field(long pid, const std::string &label) {
    std::ifstream file(proc(pid, "status"));
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(label)) {
            return std::stol(line.substr(label.size()));
        }
    }
    return 0;
}

long private_bytes(long pid) { return 1024 * status_field(pid, "RssAnon:"); }

long worker_bytes(long leader) {
    const long postmaster = status_field(leader, "PPid:");
    std::ifstream children(proc(postmaster, "task/" + std::to_string(postmaster) + "/children"));
    long bytes = 0;
    for (long child = 0; children >> child;) {
        std::string title;
        std::getline(std::ifstream(proc(child, "cmdline")), title);
        bytes += title.contains("parallel worker") ? private_bytes(child) : 0;
    }
    return bytes;
}

long dynamic_shared_bytes(long pid) {
    std::ifstream maps(proc(pid, "maps"));
    long bytes = 0;
    for (std::string line; std::getline(maps, line);) {
        const auto path = line.find("/dev/shm/PostgreSQL.");
        struct stat segment{};
        if (path != std::string::npos && stat(line.substr(path).c_str(), &segment) == 0) {
            bytes += segment.st_size;
        }
    }
    return bytes;
}

}  // namespace

PeakMemory::PeakMemory(int pid, bool helpers)
    : sampler_([this, pid, helpers](const std::stop_token &stop) {
          do {
              peak_ =
                  std::max(peak_, private_bytes(pid) + (helpers ? worker_bytes(pid) + dynamic_shared_bytes(pid) : 0));
              std::this_thread::sleep_for(std::chrono::milliseconds(helpers ? 20 : 5));
          } while (!stop.stop_requested());
      }) {}

long PeakMemory::finish() {
    sampler_.request_stop();
    sampler_.join();
    return peak_;
}

double cpu_seconds(int pid) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        throw std::runtime_error("cannot read the CPU time of process " + std::to_string(pid));
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

// The kernel drops only pages that it has written.
void evict_from_kernel_cache(const std::string &file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    const bool evicted =
        descriptor >= 0 && fdatasync(descriptor) == 0 && posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED) == 0;
    close(descriptor);
    if (!evicted) {
        throw std::runtime_error("cannot evict " + file + " from the kernel's cache");
    }
}
