#include "server.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "connection.h"

namespace {

// Everything fits in shared buffers, and no checkpoint or autovacuum falls into a timing. JIT makes no peer faster.
Variables tuned_settings(long rows) {
    const auto megabytes = [rows](long per_million, long most) {
        return std::to_string(std::min(64 + per_million * rows / 1'000'000, most)) + "MB";
    };
    return {{"shared_buffers", megabytes(1000, 6144)},
            {"min_dynamic_shared_memory", megabytes(400, 2048)},  // spares a parallel hash join its page faults
            {"work_mem", "1GB"},
            {"maintenance_work_mem", "1GB"},
            {"temp_buffers", "1GB"},
            {"random_page_cost", "1.1"},
            {"min_wal_size", "2GB"},
            {"max_wal_size", "100GB"},
            {"checkpoint_timeout", "1d"},
            {"autovacuum", "off"},
            {"jit", "off"},
            {"fsync", "off"}};
}

// The kernel provides shared memory on first use, which would slow whoever comes first.
void touch_shared_buffers() {
    pq::Connection().exec(
        "CREATE UNLOGGED TABLE filler (page char(1000)) WITH (fillfactor = 10);"
        "INSERT INTO filler SELECT '' FROM pg_settings, generate_series(1, setting::int) WHERE name = 'shared_buffers';"
        "DROP TABLE filler");
}

void drop_database(const std::string &database) {
    pq::Connection().exec("DROP DATABASE IF EXISTS " + database + " WITH (FORCE)");
}

void copy_database(const std::string &from, const std::string &to) {
    drop_database(to);
    pq::Connection().exec("CREATE DATABASE " + to + " TEMPLATE " + from + " STRATEGY file_copy");
}

void create_empty(const std::string &database) {
    copy_database("template0", database);
    pq::Connection(database).exec("CREATE EXTENSION merge_history; CREATE EXTENSION pg_prewarm");
}

}  // namespace

void configure_server(const Case &c, long rows) {
    static Variables current;
    // Turning off fsync is the one way in which the throwaway server departs from the defaults.
    const Variables wanted = c.default_settings ? Variables{{"fsync", "on"}} : tuned_settings(std::max(rows, c.rows));
    if (wanted == current) {
        return;
    }
    {
        pq::Connection server;
        server.exec("ALTER SYSTEM RESET ALL");
        for (const auto &[name, value] : wanted) {
            server.exec("ALTER SYSTEM SET " + name + " = " + pq::literal(value));
        }
    }
    if (std::system("pg_ctl restart --silent --timeout=600") != 0) {
        throw std::runtime_error("the server did not restart");
    }
    current = wanted;
    if (!c.default_settings) {
        touch_shared_buffers();
    }
}

void run_setup(const std::string &database, const std::string &sql) {
    pq::Connection connection(database);
    connection.exec("SET work_mem = '1GB'; SET maintenance_work_mem = '1GB'");
    connection.exec(sql);
    connection.exec("VACUUM (FREEZE, ANALYZE) " +
                    connection.text("SELECT string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relnamespace = "
                                    "'public'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition"));
    connection.exec("CHECKPOINT");
}

void run_recent_steps(const Case &c, const std::string &database) {
    for (const std::string &step : c.recent) {
        pq::Connection(database).exec(render(step, c.variables) + "; CHECKPOINT");
    }
}

void build_tables(const Case &c, const std::string &database) {
    create_empty(database);
    for (const std::string &step : c.setup) {
        run_setup(database, render(step, c.variables));
    }
    run_recent_steps(c, database);
}

// Steps run in `database` and are copied out of it, so that a template takes up no shared buffers.
void Templates::copy(const Case &c, const std::string &database) {
    std::string setup;
    std::string latest;
    bool building = false;
    for (const std::string &step : c.setup) {
        const std::string sql = render(step, c.variables);
        setup += sql;
        if (!by_setup_.contains(setup)) {
            if (!building) {
                latest.empty() ? create_empty(database) : copy_database(latest, database);
                building = true;
            }
            run_setup(database, sql);
            const std::string name = "bench_template_" + std::to_string(++built_);
            copy_database(database, name);
            by_setup_[setup] = name;
        }
        latest = by_setup_[setup];
    }
    copy_database(latest, database);
}

void Templates::keep_only_for(const std::vector<Case> &cases) {
    std::set<std::string> needed;
    for (const Case &c : cases) {
        std::string setup;
        for (const std::string &step : c.setup) {
            needed.insert(setup += render(step, c.variables));
        }
    }
    std::erase_if(by_setup_, [&needed](const auto &entry) {
        if (needed.contains(entry.first)) {
            return false;
        }
        drop_database(entry.second);
        return true;
    });
}
