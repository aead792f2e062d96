#include "trial.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string_view>
#include <thread>

#include "connection.h"

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// Samples, because the kernel's own high-water mark counts shared buffers too.
class PeakMemory {
public:
    explicit PeakMemory(int pid)
        : sampler_([this, status = "/proc/" + std::to_string(pid) + "/status"](const std::stop_token &stop) {
              do {
                  peak_ = std::max(peak_, private_bytes(status));
                  std::this_thread::sleep_for(std::chrono::milliseconds(5));
              } while (!stop.stop_requested());
          }) {}

    long finish() {
        sampler_.request_stop();
        sampler_.join();
        return peak_;
    }

private:
    static long private_bytes(const std::string &status) {
        constexpr std::string_view label = "RssAnon:";
        std::ifstream file(status);
        for (std::string line; std::getline(file, line);) {
            if (line.starts_with(label)) {
                return 1024 * std::stol(line.substr(label.size()));
            }
        }
        return 0;
    }

    long peak_ = 0;
    std::jthread sampler_;
};

struct Digest {
    long rows = 0;
    std::size_t sum = 0;

    void add(const PGresult *row) {
        std::size_t hash = 0;
        for (int column = 0; column < PQnfields(row); ++column) {
            const std::string_view value(PQgetvalue(row, 0, column), PQgetlength(row, 0, column));
            hash = 31 * hash + std::hash<std::string_view>()(value) + PQgetisnull(row, 0, column);
        }
        sum += hash;
        ++rows;
    }
};

// One round trip and one transaction. Rows are fetched singly, since there may be gigabytes of them. False on a
// timeout.
bool execute(pq::Connection &connection, const std::string &sql, Digest &digest) {
    connection.send(sql);
    PQsetSingleRowMode(connection.raw());
    std::string error;
    bool finished = true;
    while (PGresult *result = PQgetResult(connection.raw())) {
        const pq::Result owner(result);
        if (PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
            digest.add(result);
        } else if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
            const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
            if (sqlstate != nullptr && std::string_view(sqlstate) == "57014") {
                finished = false;
            } else {
                error += PQresultErrorMessage(result);
            }
        }
    }
    if (!error.empty()) {
        throw std::runtime_error(error);
    }
    return finished;
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Trial run_trial(const std::string &database, const Case &c, const Contender &contender, double limit) {
    const std::string sql = render(contender.script, with(c.variables, contender.variables));
    pq::Connection connection(database);
    // On default settings the tables do not fit; the copy has left them in the kernel's cache.
    if (!c.default_settings) {
        connection.exec(
            "SELECT pg_prewarm(oid) FROM pg_class WHERE relkind IN ('r', 'i', 't') "
            "AND relnamespace IN ('public'::regnamespace, 'pg_toast'::regnamespace)");
    }
    connection.exec("SET statement_timeout = " + std::to_string(static_cast<long>(1000 * limit)));
    const std::string wal_start = connection.text("SELECT pg_current_wal_insert_lsn()");

    Measurement measured;
    Digest digest;
    std::vector<double> times;
    PeakMemory memory(connection.backend_pid());
    const auto start = Clock::now();
    for (int call = 1; call <= c.calls && !measured.cut_off; ++call) {
        const std::string statement = for_call(sql, call);
        const auto call_start = Clock::now();
        const bool finished = execute(connection, statement, digest);
        times.push_back(seconds_since(call_start));
        measured.cut_off = !finished || (call < c.calls && seconds_since(start) > limit);
    }
    measured.seconds = measured.cut_off ? seconds_since(start) / c.calls : median(times);
    measured.peak_bytes = memory.finish();
    measured.wal_bytes = connection.number("SELECT pg_current_wal_insert_lsn() - $1::pg_lsn", {wal_start}) / c.calls;
    return {measured, std::to_string(digest.rows) + " rows returned, digest " + std::to_string(digest.sum)};
}
