// What the benchmark asks of Linux about the server's processes and files.
#pragma once

#include <string>
#include <thread>

// A backend's private memory at its peak; with `helpers`, also that of its parallel workers and what it shares with
// them. It samples, because the kernel's own high-water mark counts shared buffers too.
class PeakMemory {
public:
    PeakMemory(int pid, bool helpers);
    long finish();

private:
    long peak_ = 0;
    std::jthread sampler_;
};

double cpu_seconds(int pid);
void evict_from_kernel_cache(const std::string &file);
