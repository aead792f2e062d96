// One timing of one contender.
#pragma once

#include <string>
#include <vector>

#include "cases.h"

struct Measurement {
    double seconds = 0;    // of the median call; if cut off, a lower bound
    bool cut_off = false;  // by statement_timeout
    long wal_bytes = 0;    // for each call
    long peak_bytes = 0;   // see PeakMemory
};

struct Trial {
    Measurement measured;
    std::string output;  // a digest of the rows returned, in whatever order
};

// Connects anew, warms the tables and makes the case's calls; it gives up after about `limit` seconds.
Trial run_trial(const std::string &database, const Case &c, const Contender &contender, double limit);

double median(std::vector<double> values);
