#include "trial.h"

#include <algorithm>
#include <chrono>

#include "caller.h"
#include "kernel.h"

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

// On default settings the tables do not fit in shared buffers; the copy has left them in the kernel's cache.
void arrange_caches(pq::Connection &connection, const Case &c) {
    if (!c.default_settings) {
        connection.exec(
            "SELECT pg_prewarm(oid) FROM pg_class WHERE relkind IN ('r', 'i', 't') AND ($1 OR relname <> 'target') "
            "AND relnamespace IN ('public'::regnamespace, 'pg_toast'::regnamespace)",
            {c.cached ? "true" : "false"});
    }
    if (!c.cached) {
        evict_from_kernel_cache(
            connection.text("SELECT current_setting('data_directory') || '/' || pg_relation_filepath('target')"));
    }
}

}  // namespace

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Trial run_trial(const std::string &database, const Case &c, const Contender &contender, double limit) {
    const std::string sql = render(contender.script, with(c.variables, contender.variables));
    pq::Connection connection(database);
    arrange_caches(connection, c);
    connection.exec("SET statement_timeout = " + std::to_string(static_cast<long>(1000 * limit)));
    const std::string wal_start = connection.text("SELECT pg_current_wal_insert_lsn()");

    Measurement measured;
    Caller caller(connection, sql, c.prepared);
    std::vector<double> times;
    PeakMemory memory(connection.backend_pid(), c.default_settings);
    const auto now = [&] { return c.leader_cpu ? cpu_seconds(connection.backend_pid()) : seconds_since({}); };
    const auto start = Clock::now();
    for (int call = 1; call <= c.calls && !measured.cut_off; ++call) {
        const double call_start = now();
        const bool finished = caller.call(call);
        times.push_back(now() - call_start);
        measured.cut_off = !finished || (call < c.calls && seconds_since(start) > limit);
    }
    measured.seconds = measured.cut_off ? seconds_since(start) / c.calls : median(times);
    measured.peak_bytes = memory.finish();
    measured.wal_bytes = connection.number("SELECT pg_current_wal_insert_lsn() - $1::pg_lsn", {wal_start}) / c.calls;
    return {measured, caller.digest()};
}
