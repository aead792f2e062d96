// Eight clients load, undo, read and directly update one table, and no change is lost or doubled.
#include "harness.h"

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <set>

namespace {

constexpr int keys = 40;
constexpr int runs_per_loader = 40;

// Runs add one to `loaded`, and direct updates add one to `edited`, which runs must carry along. An undo takes back
// the additions of the runs undone, and the direct updates of the versions that they wrote.
struct Addition {
    long long run_id;
    std::string column;
    int key;
};

class Workload {
public:
    explicit Workload(Round &round) : round_(round), connection_(round.database.connect()) {
        const bool partitioned = round.random.percent(40);
        connection_.exec(
            "CREATE TABLE target (id integer, loaded integer DEFAULT 0, edited integer DEFAULT 0, valid_from "
            "timestamptz,"
            " valid_to timestamptz, is_current boolean, run_id bigint, closed_run_id bigint)" +
            std::string(partitioned ? " PARTITION BY LIST (is_current);"
                                      "CREATE TABLE present PARTITION OF target FOR VALUES IN (true);"
                                      "CREATE TABLE past PARTITION OF target DEFAULT;"
                                    : ";") +
            "SELECT merge_history.register('target', key => '{id}');"
            "CALL merge_history.load('target', 'SELECT generate_series(0, " +
            std::to_string(keys - 1) + ") AS id')");
    }

    void play() {
        std::vector<std::future<void>> loaders(4);
        std::vector<std::future<void>> others;
        for (auto &loader : loaders) {
            loader = start_client(&Workload::load, runs_per_loader);
        }
        for (const Action action : {&Workload::edit, &Workload::edit, &Workload::undo, &Workload::read}) {
            others.push_back(start_client(action, 1, true));
        }
        for (const auto &loader : loaders) {
            loader.wait();
        }
        loading_ = false;
        for (auto *clients : {&loaders, &others}) {
            for (auto &client : *clients) {
                client.get();
            }
        }
    }

    void expect_every_addition_once() {
        const Lines undone_ids = lines_of(
            connection_.exec("SELECT run_id FROM merge_history.runs WHERE target = 'target'::regclass AND undone"));
        const std::set<std::string> undone(undone_ids.begin(), undone_ids.end());
        std::map<std::pair<int, std::string>, int> sums;
        for (const Addition &addition : additions_) {
            sums[{addition.key, addition.column}] += undone.contains(std::to_string(addition.run_id)) ? 0 : 1;
        }
        Lines wanted;
        for (int key = 0; key < keys; ++key) {
            wanted.push_back(join(
                {std::to_string(key), std::to_string(sums[{key, "loaded"}]), std::to_string(sums[{key, "edited"}])},
                "|"));
        }
        expect_same_lines(lines_of(connection_.exec("SELECT id, loaded, edited FROM target WHERE is_current")), wanted,
                          "id, loaded, edited");
        expect_sound_history(connection_, "target");
        expect_sound_storage(connection_);
    }

private:
    // Returns what it has added, which counts once it is committed.
    using Action = std::vector<Addition> (*)(pq::Connection &, Random &);

    // The client goes on until it has committed so many times, and a `background` one until the loaders are done.
    std::future<void> start_client(Action action, int commits, bool background = false) {
        return std::async(std::launch::async, [=, this, random = Random(round_.random.next())]() mutable {
            pq::Connection connection = round_.database.connect();
            while (commits > 0 || (background && loading_)) {
                commits -= attempt(action, connection, random) ? 1 : 0;
                connection.exec("SELECT pg_sleep(" + std::to_string(random.below(background ? 8 : 3)) + " / 1000.0)");
            }
        });
    }

    bool attempt(Action action, pq::Connection &connection, Random &random) {
        try {
            connection.exec("BEGIN ISOLATION LEVEL " + random.pick<std::string>({"READ COMMITTED", "READ COMMITTED",
                                                                                 "REPEATABLE READ", "SERIALIZABLE"}));
            const std::vector<Addition> added = action(connection, random);
            const bool commit = random.percent(90);
            connection.exec(commit ? "COMMIT" : "ROLLBACK");
            if (commit) {
                const std::lock_guard lock(additions_mutex_);
                additions_.append_range(added);
            }
            return commit;
        } catch (const pq::Error &error) {
            if (error.sqlstate() != "40001") {
                throw;
            }
            connection.exec("ROLLBACK");
            return false;
        }
    }

    static std::vector<Addition> load(pq::Connection &connection, Random &random) {
        connection.exec("SET LOCAL merge_history.find_rows = " + random.pick<std::string>({"scan", "lookup"}) +
                        "; SET LOCAL merge_history.direct_writes = " + random.pick<std::string>({"on", "off"}));
        const int batch = 1 + random.below(8);
        const int first = random.below(keys - batch + 1);
        const pq::Result changes = connection.exec(
            "SELECT run_id, key ->> 'id' FROM merge_history.merge('target', 'SELECT id, loaded + 1 AS loaded FROM "
            "target"
            " WHERE is_current AND id BETWEEN " +
            std::to_string(first) + " AND " + std::to_string(first + batch - 1) + "', missing => 'keep')");
        expect_equal(changes.rows(), batch, "changes of a run");
        return additions_in(changes, "loaded");
    }

    // It finds no row if a run closes the version meanwhile.
    static std::vector<Addition> edit(pq::Connection &connection, Random &random) {
        return additions_in(
            connection.exec("UPDATE target SET edited = edited + 1 WHERE is_current AND id = $1 RETURNING run_id, id",
                            {std::to_string(random.below(keys))}),
            "edited");
    }

    // It leaves the first run, and mostly idles so that the history grows.
    static std::vector<Addition> undo(pq::Connection &connection, Random &random) {
        connection.exec(
            "SELECT merge_history.undo('target', max(run_id)) FROM merge_history.runs"
            " WHERE target = 'target'::regclass AND NOT undone HAVING max(run_id) > 1 AND $1",
            {random.percent(25) ? "true" : "false"});
        return {};
    }

    // In any one snapshot, the table is whole and agrees with the log.
    static std::vector<Addition> read(pq::Connection &connection, Random & /*random*/) {
        const pq::Result totals = connection.exec(
            "SELECT count(*), sum(loaded), (SELECT sum(updated) FROM merge_history.runs"
            " WHERE target = 'target'::regclass AND NOT undone)"
            " FROM target t WHERE merge_history.as_of(t, '2999-01-01')");
        expect_equal(totals.number(0, 0), keys, "current rows");
        expect_equal(totals.number(0, 1), totals.number(0, 2), "additions in the table, against the log");
        expect_sound_history(connection, "target");
        return {};
    }

    static std::vector<Addition> additions_in(const pq::Result &result, const std::string &column) {
        std::vector<Addition> additions;
        additions.reserve(result.rows());
        for (int row = 0; row < result.rows(); ++row) {
            additions.push_back({result.number(row, 0), column, static_cast<int>(result.number(row, 1))});
        }
        return additions;
    }

    Round &round_;
    pq::Connection connection_;
    std::atomic<bool> loading_ = true;
    std::mutex additions_mutex_;
    std::vector<Addition> additions_;
};

void one_table(Round &round) {
    Workload workload(round);
    workload.play();
    workload.expect_every_addition_once();
}

// One thread drives all eight open transactions, so a run that waited for another would hit its lock_timeout.
void different_tables(Round &round) {
    constexpr int clients = 8;
    std::vector<pq::Connection> connections;
    const auto table = [](int i) { return "target_" + std::to_string(i); };
    for (int i = 0; i < clients; ++i) {
        connections.push_back(round.database.connect());
        connections[i].exec("SET lock_timeout = '1min'; CREATE TABLE " + table(i) +
                            " (id integer, level text); SELECT merge_history.register('" + table(i) +
                            "', key => '{id}')");
    }
    const Lines levels{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"};
    for (const std::string &level : levels) {
        for (int i = 0; i < clients; ++i) {
            connections[i].exec("BEGIN ISOLATION LEVEL " + level);
            connections[i].exec("CALL merge_history.load($1, 'SELECT 1 AS id, $1 AS level', params => ARRAY[$2])",
                                {table(i), level});
        }
        for (pq::Connection &connection : connections) {
            connection.exec("COMMIT");
        }
    }
    for (int i = 0; i < clients; ++i) {
        expect_same_lines(lines_of(connections[i].exec("SELECT level FROM " + table(i))), levels, table(i));
    }
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(argc, argv, "concurrent_clients",
                     {{"one_table", one_table, 4}, {"different_tables", different_tables}});
}
